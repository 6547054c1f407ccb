// SPDX-License-Identifier: GPL-2.0-or-later
/* The shared library of graph.c. */
#include "program.h"

__whole long library_leaf(long value)
{
	barrier();
	return value + 3;
}

/* Its call goes through the library's own PLT. */
__whole long library_entry(long value)
{
	return library_leaf(value) * 5;
}
