/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the code and the debug information of the images in a profile, below a folder that stands
 * for the recorded machine's root, and then on this machine. Only a file with the image's build id
 * counts. Paths and files are untrusted.
 */
#ifndef FPSTAT_SYMBOLS_FINDER_H
#define FPSTAT_SYMBOLS_FINDER_H

#include "event/symbol.h"
#include "symbols/dwarf_file.h"

struct finder {
	int root; /* the folder, as untrusted_find() takes it */
	/* private */
	const char *folder, *release;
	u64 room;		/* for copies and uncompressed sections */
	VECTOR(char *) modules; /* the paths of their files */
	bool has_listed_modules;
};

/* @folder and the kernel's @release may be NULL, and must outlive the finder. */
struct finder *finder_create(const char *folder, const char *release);
void finder_destroy(struct finder *finder);
DEFINE_SCOPED(struct finder *, finder_destroy)

/* A descriptor of the program's file, for pread() alone; or -1. */
int finder_open_program(const struct finder *finder, const struct image *image);

/* These give a loaded file, or NULL, and leave no message that counts. */
struct dwarf_file *finder_load(struct finder *finder, const struct image *image);
/* From the file that is open as @fd, which stays the caller's, or from its separate debug file. */
struct dwarf_file *finder_load_for_file(struct finder *finder, int fd, const char *path);

#endif
