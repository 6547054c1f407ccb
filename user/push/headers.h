/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The HTTP headers that a user adds to each request. They hold secrets, so no message quotes one. */
#ifndef FPSTAT_PUSH_HEADERS_H
#define FPSTAT_PUSH_HEADERS_H

#include "base/memory.h"

#define MAX_HEADERS 64

/* All zeroes is none. */
struct headers {
	VECTOR(char *) lines; /* "Name: value" */
};

/* A "Name: value" on each line. Blank lines and comments are passed over. */
int headers_read_file(struct headers *headers, const char *path);
/* "name=value,name=value", with %XX escapes, as OpenTelemetry's variables have them. */
int headers_read_list(struct headers *headers, const char *list);
void headers_clear(struct headers *headers);

#endif
