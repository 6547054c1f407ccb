// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads folded stacks: "root;child;leaf COUNT". */
#include "source/text/names.h"

/* A line that was counted, but could be a title or a footer. */
struct doubt {
	u64 line_number; /* 0 for none */
	bool only_if_last;
	char stack[61];
};

struct folded {
	struct names names;
	bool root_is_task;
	size_t title_lines; /* that are still to come */
	struct table roots; /* of the head's stacks of two frames or more */
	bool has_counted;
	struct doubt doubt;
};

static struct folded *folded_of(struct importer *importer)
{
	return container_of(importer, struct folded, names.importer);
}

static bool is_comment(const char *line)
{
	return line[0] == '#' && (!line[1] || line[1] == '#' || is_blank(line[1]));
}

/* The last word of @line if it looks like a number, even like one that is no count. */
static char *find_count(char *line)
{
	char *end = line + strlen(line), *word = end;

	while (word > line && strchr(DIGITS ".,-+eE", word[-1]))
		word--;
	if (word == line || word == end || !is_blank(word[-1]) || !isdigit((u8)end[-1]))
		return NULL;
	return word;
}

/* Leaves only the stack in @line, and returns the count. */
static char *split_off_count(char *line)
{
	char *count = find_count(line);

	if (count)
		trim_end(line, count - line);
	return count;
}

/* The next line that is no comment, without the blanks around it. */
static char *next_line(char **rest)
{
	char *line;

	while ((line = head_next_line(rest)) && is_comment(line = skip_blanks(line)))
		;
	return line;
}

static bool folded_matches(const char *head, size_t size)
{
	char *copy __free = head_copy(head, size);
	char *rest = copy, *line;

	for (int seen = 0; seen < IMPORTER_TITLE_LINES && (line = next_line(&rest)); seen++) {
		bool unfinished = !rest && size == FORMAT_HEAD_BYTES;

		if (strchr(line, ';') ? unfinished || find_count(line) : !seen && find_count(line))
			return true;
	}
	return false;
}

static enum clue clue_of_first(const char *frames)
{
	char *name __free = xasprintf("%.*s", (int)strcspn(frames, ";+"), frames);
	char *mark = strstr(name, "_[");

	if (mark)
		*mark = '\0';
	return clue_of(name);
}

static bool enters_kernel(const char *stack)
{
	while ((stack = strchr(stack, ';')))
		if (clue_of_first(++stack) == CLUE_KERNEL_ENTRY)
			return true;
	return false;
}

/* The format does not say whether the root is a task, but what stands below a stack's start is. */
static bool shows_task(const char *stack)
{
	const char *second = strchr(stack, ';');
	enum clue clue = second ? clue_of_first(second + 1) : CLUE_NONE;

	if (text_starts_with(stack, MARKER_SOFTIRQ ";") ||
	    text_starts_with(stack, MARKER_HARDIRQ ";" MARKER_HARDIRQ) ||
	    text_starts_with(stack, MARKER_UNEXPLAINED ";") || text_starts_with(stack, "swapper"))
		return true;
	/* Only bcc marks the border so, and it always names the task. */
	if (strstr(stack, ";-;"))
		return true;
	/* On Linux only the C library calls main, and its names are known, or else missing. */
	if (second && text_starts_with(second, ";main;") && *stack != '[' &&
	    !text_starts_with(stack, "0x") && enters_kernel(second))
		clue = CLUE_USER_START;
	return clue && clue != CLUE_KERNEL && !clue_of_first(stack) &&
	       !text_starts_with(stack, MARKER_UNKNOWN);
}

/* In a sentence, a blank follows the semicolon. */
static bool has_callee(const char *stack)
{
	while ((stack = strchr(stack, ';')))
		if (!is_blank(*++stack))
			return true;
	return false;
}

/* "Profile taken 2026" has the form of a stack of one frame. */
static bool reads_as_prose(const char *stack, bool others_are_flat)
{
	if (has_callee(stack) || strstr(stack, "::") || name_is_marker(stack))
		return false;
	return strpbrk(stack, BLANKS) || (isupper((u8)*stack) && !others_are_flat);
}

static void learn_roots(struct folded *self, const char *head)
{
	char *copy __free = xstrdup(head);

	for (char *rest = copy, *line; (line = next_line(&rest));)
		if (has_callee(line))
			table_intern(&self->roots, line, strcspn(line, ";"), 0, NULL);
}

static bool is_root(const struct folded *self, const char *name)
{
	return table_find(&self->roots, name, strlen(name));
}

/* Counts the lines above the first that is surely a stack. If none is, all with a count are. */
static size_t count_title_lines(const struct folded *self, const char *head)
{
	char *copy __free = xstrdup(head);
	size_t lines = 0, titles = SIZE_MAX, flat = 0;
	char *rest = copy, *line;

	while ((line = next_line(&rest)))
		flat += !strchr(line, ';') && *line != '[' && !isupper((u8)*line) &&
			find_count(line);
	rest = strcpy(copy, head);
	for (; lines < IMPORTER_TITLE_LINES && (line = next_line(&rest)); lines++) {
		bool has_count = split_off_count(line);

		if (has_callee(line) ||
		    (has_count && (!reads_as_prose(line, flat) || is_root(self, line))))
			return lines;
		if (has_count)
			titles = min(titles, lines);
	}
	return min(titles, lines);
}

static int learn_dialect(struct folded *self, const char *head)
{
	char *copy __free = xstrdup(head);
	size_t stacks = 0, with_two_counts = 0, titles = self->title_lines;

	for (char *rest = copy, *line; (line = next_line(&rest));) {
		if (titles) {
			titles--;
		} else if (split_off_count(line)) {
			stacks++;
			with_two_counts += !!find_count(line);
			self->root_is_task = self->root_is_task || shows_task(line);
		}
	}
	if (stacks && with_two_counts == stacks)
		return fail(
			"%s has two counts on each line, like a differential profile; give the two profiles themselves to 'fpstat diff'",
			self->names.importer.reader->name);
	return 0;
}

static int folded_learn(struct importer *importer, char *head, const struct file_options *options)
{
	struct folded *self = folded_of(importer);
	size_t title_lines;

	learn_roots(self, head);
	self->title_lines = title_lines = count_title_lines(self, head);
	if (learn_dialect(self, head))
		return -1;
	names_survey(&self->names, head, options);
	self->title_lines = title_lines;
	return 0;
}

static int put_loss(struct folded *self, u64 count)
{
	struct event event = { .type = EVENT_LOSS, .cpu = CPU_UNKNOWN, .loss.full = count };

	return self->names.is_surveying ? 0 : sink_put(self->names.importer.sink, &event);
}

static int put_stack(struct folded *self, char *stack, u64 count)
{
	char *end = stack + strlen(stack), *separator;

	while ((separator = memrchr(stack, ';', end - stack))) {
		if (names_add(&self->names, separator + 1))
			return -1;
		*(end = separator) = '\0';
	}
	if (!self->root_is_task && names_add(&self->names, stack))
		return -1;
	return names_put(&self->names, self->root_is_task ? stack : NULL, -1, count);
}

/* "Total samples: 30" */
static bool is_total(const char *line, const char *count)
{
	while (count > line && is_blank(count[-1]))
		count--;
	return count > line && strchr(":=", count[-1]) && !strchr(line, ';');
}

/* Among deeper stacks, a lone name that starts none is suspect if it is first, last or wordy. */
static void note_doubt(struct folded *self, const char *stack)
{
	struct doubt *doubt = &self->doubt;
	bool is_first = !self->has_counted;

	self->has_counted = true;
	if (doubt->line_number && !doubt->only_if_last)
		return;
	doubt->line_number = 0;
	if (has_callee(stack) || !self->roots.count || is_root(self, stack) || *stack == '[' ||
	    clue_of_first(stack) || text_starts_with(stack, "swapper"))
		return;
	doubt->line_number = self->names.importer.reader->line_number;
	doubt->only_if_last = !is_first && !reads_as_prose(stack, true);
	snprintf(doubt->stack, sizeof(doubt->stack), "%.*s", (int)sizeof(doubt->stack) - 1, stack);
}

static int folded_read_line(struct importer *importer, char *line, size_t length)
{
	struct folded *self = folded_of(importer);
	const char *text;
	u64 count;

	restore_tabs(line, length);
	if (importer_check_line(line, length))
		return -1;
	line = skip_blanks(line);
	text = find_count(line);
	if (is_comment(line)) {
		/* It may be a stack that was put aside, or a task with an odd name. */
		if (text && strchr(line, ';'))
			importer_skip(importer, line);
		return 0;
	}
	if (self->title_lines || (text && is_total(line, text))) {
		self->title_lines -= !!self->title_lines;
		importer_skip(importer, line);
		return 0;
	}
	if (!text)
		return fail("the line has no count; folded stacks look like 'main;work 12'");
	if (parse_count(text, &count))
		return -1;
	trim_end(line, text - line);
	if (!strcmp(line, "[lost]"))
		return put_loss(self, count);
	if (!self->names.is_surveying)
		note_doubt(self, line);
	return count ? put_stack(self, line, count) : 0;
}

static int folded_finish(struct importer *importer)
{
	const struct doubt *doubt = &folded_of(importer)->doubt;

	if (doubt->line_number)
		notice("%s:%" PRIu64
		       ": counted '%s' as a stack; if it is a title or a footer, start its line with '# '",
		       importer->reader->name, doubt->line_number, doubt->stack);
	return 0;
}

static void folded_release(struct importer *importer)
{
	names_deinit(&folded_of(importer)->names);
	table_clear(&folded_of(importer)->roots);
}

static const struct text_format folded = {
	.size = sizeof(struct folded),
	.learn = folded_learn,
	.read_line = folded_read_line,
	.finish = folded_finish,
	.release = folded_release,
};

DEFINE_TEXT_FORMAT(folded_format, folded_matches, folded);
