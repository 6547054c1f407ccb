// SPDX-License-Identifier: GPL-2.0-or-later
#include "coresight/ini_file.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <unistd.h>

#include "base/error.h"
#include "base/reader.h"
#include "base/text.h"
#include "symbols/files.h"

#define MAX_FILE_BYTES (16 << 20)

struct lines {
	FILE *file;
	int number;
	bool too_long, ends_in_cr;
};

static char *full_key(const char *section, const char *key)
{
	char *text = xasprintf("%s]%s", section, key);

	for (char *at = text; *at; at++)
		*at = tolower((u8)*at);
	return text;
}

static const char *keep(struct ini_file *file, const char *text)
{
	return arena_strndup(&file->values.arena, text, strlen(text));
}

static int add_entry(void *context, const char *section, const char *key, const char *value)
{
	struct ini_file *file = context;
	char *name __free = full_key(section, key);
	const char **slot = table_intern(&file->values, name, strlen(name), sizeof(*slot), NULL);
	size_t length = strlen(value);
	bool quoted = length >= 2 && value[0] == '"' && value[length - 1] == '"';

	*slot = arena_strndup(&file->values.arena, value + quoted, length - 2 * quoted);
	*vector_add(&file->entries) =
		(struct ini_entry){ keep(file, section), keep(file, key), *slot };
	return true;
}

static void cut_out(char *from, const char *to)
{
	memmove(from, to, strlen(to) + 1);
}

/* inih knows only ';' after a value. A '#' that touches a word may be part of a file's name. */
static void cut_off_comment(char *line)
{
	for (char *hash = line; (hash = strchr(hash, '#')); hash++) {
		if (hash > line && isblank((u8)hash[-1]) && isspace((u8)hash[1])) {
			*hash = '\0';
			return;
		}
	}
}

/*
 * inih would split a long line in two, take an indented one for part of the last value, and end
 * the key of "TRCIDR0(id:0x78)=1" at the colon.
 */
static char *next_line(char *line, int size, void *context)
{
	struct lines *lines = context;
	char *remark, *cr;

	if (!fgets(line, size, lines->file))
		return NULL;
	lines->number++;
	lines->too_long = !strchr(line, '\n') && !feof(lines->file);
	cr = strchr(line, '\r');
	lines->ends_in_cr = cr && cr[strspn(cr, "\r\n")];
	cut_off_comment(line);
	cut_out(line, line + strspn(line, " \t"));
	remark = line + strcspn(line, "(=[");
	if (*remark == '(' && strchr(remark, ')'))
		cut_out(remark, strchr(remark, ')') + 1);
	return lines->too_long || lines->ends_in_cr ? NULL : line;
}

static int parse(struct ini_file *file, FILE *stream)
{
	struct lines lines = { .file = stream };
	int bad_line = ini_parse_stream(next_line, &lines, add_entry, file);

	if (ferror(stream))
		return fail_errno("cannot read %s", file->path);
	if (lines.ends_in_cr)
		return fail_cr_line_ends(file->path);
	if (lines.too_long)
		return fail("%s:%d: the line is not UTF-8 text of under %d bytes; mend it",
			    file->path, lines.number, INI_MAX_LINE - 1);
	if (bad_line)
		return fail("%s:%d: expected '[section]' or 'key=value'", file->path, bad_line);
	return 0;
}

static int ini_file_load(struct ini_file *file, const char *folder, const char *name)
{
	u64 size;
	int fd = folder_open(folder, name, &size), status;
	FILE *stream;

	if (fd < 0)
		return fail_within("%s", file->path);
	stream = fdopen(fd, "r");
	if (!stream) {
		close(fd);
		return fail_errno("cannot read %s", file->path);
	}
	if (size > MAX_FILE_BYTES)
		status = fail("%s is larger than the limit of 16 MiB", file->path);
	else
		status = parse(file, stream);
	fclose(stream);
	return status;
}

struct ini_file *ini_file_read(const char *folder, const char *name)
{
	struct ini_file *file __scoped(ini_file_destroy) = xcalloc(1, sizeof(*file));

	file->path = xasprintf("%s/%s", folder, name);
	return ini_file_load(file, folder, name) ? NULL : take(file);
}

void ini_file_destroy(struct ini_file *file)
{
	table_clear(&file->values);
	free(file->entries.items);
	free(file->path);
	free(file);
}

const char *ini_file_get(const struct ini_file *file, const char *section, const char *key)
{
	char *name __free = full_key(section, key);
	const char **slot = table_find(&file->values, name, strlen(name));

	return slot ? *slot : NULL;
}

const char *ini_file_need(const struct ini_file *file, const char *section, const char *key)
{
	const char *value = ini_file_get(file, section, key);

	if (value && *value)
		return value;
	fail("%s: [%s] has no '%s'; add it", file->path, section, key);
	return NULL;
}

int ini_file_number(const struct ini_file *file, const char *section, const char *key,
		    bool required, u64 *number)
{
	const char *value = (required ? ini_file_need : ini_file_get)(file, section, key);
	char *end;

	if (!value)
		return required ? -1 : 0;
	errno = 0;
	*number = strtoull(value, &end, 0);
	if (errno || *end || !isdigit((u8)*value))
		return fail("%s: '%s' in [%s] is '%s'; write a number such as 0x1000", file->path,
			    key, section, value);
	return 0;
}
