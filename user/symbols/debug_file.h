/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The separate file that holds what was stripped from a user program. */
#ifndef FPSTAT_SYMBOLS_DEBUG_FILE_H
#define FPSTAT_SYMBOLS_DEBUG_FILE_H

/*
 * A descriptor that reads the debug file of the program open as @fd, or -1. @path is the program's
 * name below @root, as untrusted_find() takes them; the search is there, and then below our own
 * root. The file has the program's build id or, if that has none, the CRC in its .gnu_debuglink.
 * It is one that everyone may read, or has the program's owner. It is as untrusted as the program.
 */
int debug_file_open(int fd, const char *path, int root);

#endif
