/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Large libraries that one command needs. Loaded on demand, they cost a process that samples nothing. */
#ifndef FPSTAT_BASE_LIBRARY_H
#define FPSTAT_BASE_LIBRARY_H

#include "base/types.h"

struct library_function {
	const char *name;
	void *pointer; /* to the pointer that gets it */
};

/* For a struct of pointers that are named as the functions are, less @prefix. */
#define LIBRARY_POINTER(prefix, name) typeof(prefix##name) *name
#define LIBRARY_FUNCTION(pointers, prefix, name) \
	{                                        \
#prefix #name, &(pointers).name  \
	}

/* @package is Debian's, for the message. The library stays for good. */
int library_load(const char *file, const char *package, const struct library_function *functions,
		 size_t count);

#endif
