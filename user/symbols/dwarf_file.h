/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An ELF file's debug information, at its link-time addresses. A kernel module's sections are laid
 * out one after another. Left to itself, libdw would open whatever files the information names, and
 * ask servers; here it opens none.
 */
#ifndef FPSTAT_SYMBOLS_DWARF_FILE_H
#define FPSTAT_SYMBOLS_DWARF_FILE_H

#include <elfutils/libdwfl.h>

#include "base/memory.h"

struct dwarf_range {
	u64 start, end;
	Dwarf_Die die;
};

/* All zeroes is an empty set. */
struct dwarf_ranges {
	VECTOR(struct dwarf_range) list;
};

struct dwarf_file {
	Elf *elf;
	bool relocatable;
	uid_t owner; /* of the file on disk; its creator sets it */
	/* private */
	Dwfl *session;
	Dwfl_Module *module;
	Dwarf *dwarf, *shared;
	int shared_fd;
	u32 ranges_read;
	struct dwarf_ranges units;
};

/* Of any ELF file. @fd stays the caller's. It is mapped, so the file must not shrink. */
struct dwarf_file *dwarf_file_create(int fd, const char *name);
void dwarf_file_destroy(struct dwarf_file *file);
DEFINE_SCOPED(struct dwarf_file *, dwarf_file_destroy)

/* Returns a descriptor, on the same terms, of the file that dwz has moved shared parts to; or -1. */
typedef int open_shared_fn(void *context, const char *path, const char *build_id);

/* Returns false if there is no debug information, or not all of it. Call it once. */
bool dwarf_file_load(struct dwarf_file *file, open_shared_fn *open_shared, void *context);

/* The compilation unit that holds @address, or NULL. */
Dwarf_Die *dwarf_file_unit(const struct dwarf_file *file, u64 address);

/* Adds the code of @die, which is of @file. Sort the ranges before the first search. */
void dwarf_ranges_add(struct dwarf_ranges *ranges, struct dwarf_file *file, Dwarf_Die *die);
void dwarf_ranges_sort(struct dwarf_ranges *ranges);
Dwarf_Die *dwarf_ranges_find(const struct dwarf_ranges *ranges, u64 address);

#endif
