/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What kallsyms says of a kernel and its modules, in a file that is ready to search. Nearly all of
 * it stays there, and a function is read when it is first asked for. It is never mapped: its pages
 * would count as ours, and fault if it shrank.
 *
 * The file holds no address, only offsets from the bases of a layout, and is for this machine alone.
 */
#ifndef FPSTAT_SYMBOLS_KERNEL_INDEX_H
#define FPSTAT_SYMBOLS_KERNEL_INDEX_H

#include "symbols/kallsyms.h"

struct loaded_image {
	const char *name;
	u64 base; /* none of its code lies below this */
};

struct kernel_layout {
	char *identity; /* any text, which differs whenever the images or their functions may */
	VECTOR(struct loaded_image) images;
};

struct kernel_index;

/* Writes the images of @layout to the empty file @fd. Returns whether it could. */
bool kernel_index_write(int fd, struct kallsyms *kallsyms, const struct kernel_layout *layout);

/* NULL unless @fd is a whole index of @layout's identity. It keeps a descriptor of its own. */
struct kernel_index *kernel_index_create(int fd, const struct kernel_layout *layout);
void kernel_index_destroy(struct kernel_index *index);
DEFINE_SCOPED(struct kernel_index *, kernel_index_destroy)

/* As their namesakes in kallsyms.h. */
const struct symbol *kernel_index_find(struct kernel_index *index, u64 address);
void kernel_index_forget_image(struct kernel_index *index, const char *image_name);

#endif
