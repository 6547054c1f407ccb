// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads the maps that bpftrace prints, where a key holds a stack. Commas divide the key's parts,
 * and each frame has a line, the innermost first. For "@[kstack, ustack, comm] = count()":
 *
 *   @[
 *       vfs_read+32
 *   ,
 *       read+12
 *   , reader]: 3
 */
#include "source/text/names.h"
#include "source/text/perf_frame.h"

#define NAME_LETTERS DIGITS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Where a map's key has two stacks: which of its parts is the first, and of what kind. */
struct key_layout {
	size_t first_part;
	enum symbol_kind first_kind;
};

struct bpftrace {
	struct names names;
	char *first_map;      /* of those that count stacks */
	struct table layouts; /* by the map's name */
	/* Of the entry being read: */
	char *map;		 /* NULL between entries */
	char *task;		 /* the first part of the key that is text */
	size_t depth;		 /* of its stacks together */
	size_t first_depth;	 /* of its first stack, once that has ended */
	size_t part, first_part; /* of the key: the one being read, and that of the first stack */
};

static struct bpftrace *bpftrace_of(struct importer *importer)
{
	return container_of(importer, struct bpftrace, names.importer);
}

/* The length of "@name" if @line starts an entry of that map, or 0. */
static size_t map_name_length(const char *line)
{
	size_t length = *line == '@' ? 1 + strspn(line + 1, NAME_LETTERS) : 0;

	return line[length] == '[' ? length : 0;
}

static char *find_key_end(const char *line)
{
	const char *end = NULL;

	for (const char *at = line; (at = strstr(at, "]:")); at++)
		end = at;
	return (char *)end;
}

static bool bpftrace_matches(const char *head, size_t size)
{
	char *copy __free = head_copy(head, size);

	for (char *rest = copy, *line; (line = head_next_line(&rest));) {
		line = skip_blanks(line);
		if (map_name_length(line) && strchr("[,", line[strlen(line) - 1]))
			return true;
	}
	return false;
}

static void end_entry(struct bpftrace *self)
{
	free(take(self->map));
	free(take(self->task));
	self->depth = self->first_depth = self->part = 0;
	names_drop(&self->names);
}

static bool takes_entry(struct bpftrace *self, bool is_count, u64 count)
{
	if (!self->names.is_surveying)
		return choice_takes(&self->names.importer.choice, self->map, count);
	if (!self->depth || !is_count)
		return false;
	self->first_map = self->first_map ?: xstrdup(self->map);
	return true;
}

/* One entry with a clue shows which stack is which in all of its map's. */
static void place_stacks(struct bpftrace *self)
{
	bool has_both = self->first_depth && self->first_depth < self->depth;
	size_t length = strlen(self->map);
	struct key_layout *layout = table_find(&self->layouts, self->map, length);

	if (!layout) {
		struct key_layout found = { self->first_part, SYMBOL_UNPLACED };

		if (has_both)
			found.first_kind = names_kind_of_first(&self->names, self->first_depth);
		if (found.first_kind == SYMBOL_UNPLACED)
			return;
		layout = table_intern(&self->layouts, self->map, length, sizeof(*layout), NULL);
		*layout = found;
	}
	if (has_both)
		names_join(&self->names, self->first_depth, layout->first_kind);
	else if ((self->first_part == layout->first_part) == (layout->first_kind == SYMBOL_KERNEL))
		names_place(&self->names, SYMBOL_KERNEL);
	else
		names_place(&self->names, SYMBOL_USER);
}

static int put_entry(struct bpftrace *self, const char *value)
{
	bool is_count = consists_of(value, DIGITS);
	u64 count = is_count ? strtoull(value, NULL, 10) : 1;

	if (!takes_entry(self, is_count, count))
		return 0;
	if (!is_count)
		return fail(
			"the values of %s are not counts; fill it with count() or sum(), or name another map with --event",
			self->map);
	place_stacks(self);
	return names_put(&self->names, self->task, -1, count);
}

/* Reads the parts of a key that are not frames, and the value if the key ends here. */
static int read_key(struct bpftrace *self, char *text)
{
	char *end = find_key_end(text);
	int status;

	if (end)
		*end = '\0';
	if (*text == ',' && !self->first_depth)
		self->first_depth = self->depth;
	for (char *part; (part = strsep(&text, ","));) {
		self->part += !!text;
		part = skip_blanks(part);
		if (*part && !self->task && !consists_of(part, DIGITS))
			self->task = xstrdup(part);
	}
	if (!end)
		return 0;
	status = put_entry(self, skip_blanks(end + 2));
	end_entry(self);
	return status;
}

static int read_frame(struct bpftrace *self, char *text)
{
	if (!self->depth++)
		self->first_part = self->part;
	/* kstack(perf) and kstack(raw) start with the address. */
	if (word_length(word_at(text)) >= 4 && perf_is_frame(text) &&
	    (strpbrk(text, BLANKS) || strpbrk(text, DIGITS)))
		return names_add_perf_frame(&self->names, text);
	return names_add(&self->names, text);
}

static int bpftrace_read_line(struct importer *importer, char *line, size_t length)
{
	struct bpftrace *self = bpftrace_of(importer);
	char *text = skip_blanks(line);
	size_t name_length = map_name_length(text);

	if (importer_check_line(line, length))
		return -1;
	if (self->map && (*text == ',' || text_starts_with(text, "]:")))
		return read_key(self, text);
	if (self->map && is_blank(*line) && !name_length)
		return read_frame(self, text);
	if (self->map)
		return fail(
			"'%.60s' stands in the middle of a stack; save bpftrace's output with -o",
			line);
	if (name_length) {
		self->map = xasprintf("%.*s", (int)name_length, text);
		return read_key(self, text + name_length + 1);
	}
	if (*line != '#' && strcmp(text, "^C") && !text_starts_with(text, "Attaching ") &&
	    !text_starts_with(text, "Attached "))
		importer_skip(importer, line);
	return 0;
}

static int bpftrace_learn(struct importer *importer, char *head, const struct file_options *options)
{
	struct bpftrace *self = bpftrace_of(importer);

	names_survey(&self->names, head, options);
	end_entry(self);
	importer->choice.wanted = options->event ?: self->first_map;
	return 0;
}

static int bpftrace_finish(struct importer *importer)
{
	if (bpftrace_of(importer)->map)
		importer_tell_cut_stack(importer);
	return 0;
}

static void bpftrace_release(struct importer *importer)
{
	struct bpftrace *self = bpftrace_of(importer);

	end_entry(self);
	names_deinit(&self->names);
	table_clear(&self->layouts);
	free(self->first_map);
}

static const struct text_format bpftrace = {
	.size = sizeof(struct bpftrace),
	.learn = bpftrace_learn,
	.read_line = bpftrace_read_line,
	.finish = bpftrace_finish,
	.release = bpftrace_release,
};

DEFINE_TEXT_FORMAT(bpftrace_format, bpftrace_matches, bpftrace);
