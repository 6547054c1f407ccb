/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The code symbols of a kallsyms listing: /proc/kallsyms, or a copy of it. */
#ifndef FPSTAT_SYMBOLS_KALLSYMS_H
#define FPSTAT_SYMBOLS_KALLSYMS_H

#include "symbols/symtab.h"

#define RUNNING_KALLSYMS "/proc/kallsyms"

struct kallsyms;

/* Fails, saying how to mend it, if the addresses are hidden. */
struct kallsyms *kallsyms_read(const char *path);
/* An empty one, for what the running kernel is yet to load. */
struct kallsyms *kallsyms_create_running(void);
void kallsyms_destroy(struct kallsyms *kallsyms);
DEFINE_SCOPED(struct kallsyms *, kallsyms_destroy)

/* The function that holds @address, or NULL. */
const struct symbol *kallsyms_find(struct kallsyms *kallsyms, u64 address);

/* The table of one image, whose offsets are addresses; or NULL. */
struct symtab *kallsyms_image(const struct kallsyms *kallsyms, const char *name);

/* @entry's offset is its address, as a module's parts are loaded apart and have no one base. */
void kallsyms_add(struct kallsyms *kallsyms, const char *image_name, const char *name,
		  struct symtab_entry entry);
void kallsyms_drop_init(struct kallsyms *kallsyms, const char *image_name);
void kallsyms_forget_image(struct kallsyms *kallsyms, const char *image_name);

#endif
