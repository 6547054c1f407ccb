/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a function's name alone tells about whether it, and the frames around it, are the kernel's. */
#ifndef FPSTAT_SOURCE_TEXT_CLUE_H
#define FPSTAT_SOURCE_TEXT_CLUE_H

enum clue {
	CLUE_NONE,
	CLUE_USER_START,   /* where a program or one of its threads begins */
	CLUE_KERNEL_ENTRY, /* where a program enters the kernel */
	CLUE_KERNEL_START, /* where a kernel thread, or a stack that fpstat cut off, begins */
	CLUE_KERNEL,	   /* no program has a function of this name */
};

enum clue clue_of(const char *name);

#endif
