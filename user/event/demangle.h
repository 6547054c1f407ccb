/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names of C++ and Rust functions as their authors wrote them. Any name may be hostile. */
#ifndef FPSTAT_EVENT_DEMANGLE_H
#define FPSTAT_EVENT_DEMANGLE_H

/* The most that is shown of a program's name, and the most of a mangled one that is read. */
#define NAME_MAX_BYTES 1024
#define MANGLED_MAX_BYTES 4096

/*
 * For free(), without parameters or Rust's hash, and cut to NAME_MAX_BYTES. "@plt" and the like
 * stay. NULL if @name is not mangled, or would take too long. For one thread at a time.
 */
char *demangle(const char *name);

#endif
