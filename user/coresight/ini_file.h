/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One of a snapshot's .ini files, read whole. Sections and keys match in either case. */
#ifndef FPSTAT_CORESIGHT_INI_FILE_H
#define FPSTAT_CORESIGHT_INI_FILE_H

#include "base/memory.h"
#include "base/table.h"

struct ini_entry {
	const char *section, *key, *value;
};

struct ini_file {
	char *path; /* for messages */
	VECTOR(struct ini_entry) entries;
	struct table values;
};

struct ini_file *ini_file_read(const char *folder, const char *name);
void ini_file_destroy(struct ini_file *file);
DEFINE_SCOPED(struct ini_file *, ini_file_destroy)

/* NULL if there is none. A key's remark, as in "TRCIDR0(0x078)", is no part of it. */
const char *ini_file_get(const struct ini_file *file, const char *section, const char *key);
/* The same, but NULL comes after a fail(). */
const char *ini_file_need(const struct ini_file *file, const char *section, const char *key);
/* Leaves @number as it is if an optional key is absent. */
int ini_file_number(const struct ini_file *file, const char *section, const char *key,
		    bool required, u64 *number);

#endif
