// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads what bcc's profile, offcputime and stackcount print by default. The innermost frame comes first:
 *
 *     vfs_read
 *     ksys_read
 *     -                reader (410)
 *         3
 *
 * stackcount has no line for the task, or with -P one such as "reader [410]".
 */
#include "source/text/names.h"

#define MIN_ADDRESS_DIGITS 5

struct bcc {
	struct names names;
	u64 count_ns; /* what a count of 1 stands for, if it is a time; else 0 */
	enum symbol_kind only;
	bool has_title, is_stackcount;
	u64 stacks, switches; /* in the head, and those of them that end in the scheduler */
	/* Of the stack being read: */
	char *task; /* NULL until its line comes */
	s32 pid;
	u64 lines;
	bool has_switch;
};

static struct bcc *bcc_of(struct importer *importer)
{
	return container_of(importer, struct bcc, names.importer);
}

/* Under Python 3, some releases print each name as b'name'. */
static char *without_quotes(char *name)
{
	size_t length = strlen(name);

	if (length < 3 || !text_starts_with(name, "b'") || name[length - 1] != '\'')
		return name;
	name[length - 1] = '\0';
	return name + 2;
}

/* If @line ends in a pid between the two @brackets, cuts that off. */
static bool split_off_pid(char *line, const char *brackets, s32 *pid)
{
	char *opening = strrchr(line, brackets[0]), *end;
	long number;

	if (!opening || !is_blank(opening[-1]))
		return false;
	number = strtol(opening + 1, &end, 10);
	if (end == opening + 1 || strcmp(end, brackets + 1) || number < 0 || number > INT32_MAX)
		return false;
	*pid = number;
	*opening = '\0';
	trim_end(line, opening - line);
	return true;
}

/* If @line is "- COMM (PID)", cuts it off after the comm and returns that. */
static char *split_task(char *line, s32 *pid)
{
	struct word dash = word_at(line);

	if (!word_is(dash, "-") || !split_off_pid(line, "()", pid))
		return NULL;
	return without_quotes(skip_blanks(dash.end));
}

/* The same for "COMM [PID]". */
static char *split_stackcount_task(char *line, s32 *pid)
{
	return split_off_pid(line, "[]", pid) ? without_quotes(skip_blanks(line)) : NULL;
}

static bool is_stackcount_title(const char *line)
{
	return text_starts_with(line, "Tracing ") && strstr(line, " functions for \"");
}

static bool bcc_matches(const char *head, size_t size)
{
	char *copy __free = head_copy(head, size);
	bool after_task = false;
	s32 pid;

	for (char *rest = copy, *line; (line = head_next_line(&rest));) {
		if (is_stackcount_title(line) ||
		    (after_task && consists_of(skip_blanks(line), DIGITS)))
			return true;
		after_task = split_task(line, &pid);
	}
	return false;
}

static void end_stack(struct bcc *self)
{
	free(take(self->task));
	self->lines = 0;
	self->has_switch = false;
	names_drop(&self->names);
}

/* "Sampling at 49 Hertz of all threads by user + kernel stack for 5 secs." */
static bool read_title(struct bcc *self, const char *line)
{
	if (text_starts_with(line, "Tracing off-CPU time (us)"))
		self->count_ns = NSEC_PER_USEC;
	else if (is_stackcount_title(line))
		self->is_stackcount = true;
	else if (!text_starts_with(line, "Sampling"))
		return false;
	if (strstr(line, " by kernel stack"))
		self->only = SYMBOL_KERNEL;
	else if (strstr(line, " by user stack"))
		self->only = SYMBOL_USER;
	self->has_title = true;
	return true;
}

/* A terminal echoes the key that ends the run. */
static bool is_chatter(const char *line)
{
	return !strcmp(line, "^C") || !strcmp(line, "Detaching...");
}

static int read_count(struct bcc *self, const char *text)
{
	u64 count;
	int status;

	if (parse_count(text, &count))
		return -1;
	if (self->count_ns && __builtin_mul_overflow(count, self->count_ns, &count))
		count = UINT64_MAX;
	self->stacks++;
	self->switches += self->has_switch;
	status = names_put(&self->names, self->task, self->task ? self->pid : -1, count);
	end_stack(self);
	return status;
}

static int read_frame(struct bcc *self, char *text)
{
	struct word first = word_at(text), second = word_at(first.end);

	self->has_switch =
		self->has_switch || (self->names.is_surveying && strstr(text, "__schedule"));
	/* The -v of libbpf-tools numbers the frames, and then prints them much as perf does. */
	if (*text == '#' && text_starts_with(second.start, "0x"))
		return names_add_perf_frame(&self->names, second.start);
	/* Old releases, and stackcount -v, print "ADDRESS NAME". */
	if (word_length(second) && word_length(first) >= MIN_ADDRESS_DIGITS &&
	    word_is_number(first, 16))
		text = second.start;
	return names_add(&self->names, without_quotes(text));
}

static int bcc_read_line(struct importer *importer, char *line, size_t length)
{
	struct bcc *self = bcc_of(importer);
	char *text = skip_blanks(line), *task;

	if (importer_check_line(line, length))
		return -1;
	if (self->task || (self->is_stackcount && consists_of(text, DIGITS)))
		return read_count(self, text);
	if (*line == '#' || is_chatter(text) || (!self->lines && read_title(self, text)))
		return 0;
	if (!is_blank(*line)) {
		if (self->lines)
			return fail(
				"'%.60s' stands in the middle of a stack; save bcc's output without its messages",
				line);
		importer_skip(importer, line);
		return 0;
	}
	self->lines++;
	task = self->is_stackcount ? split_stackcount_task(line, &self->pid) :
				     split_task(line, &self->pid);
	if (!task)
		return read_frame(self, text);
	self->task = xstrdup(task);
	return 0;
}

static int bcc_learn(struct importer *importer, char *head, const struct file_options *options)
{
	struct bcc *self = bcc_of(importer);
	struct origin *origin = &importer->source.origin;

	self->only = SYMBOL_UNPLACED;
	names_survey(&self->names, head, options);
	end_stack(self);
	self->names.usual = self->only;
	/* The offcputime of libbpf-tools has no title. A few of its stacks miss their kernel part. */
	if (!self->has_title && self->switches > self->stacks * 3 / 4) {
		notice("%s has no title, and its stacks are of waits; took its counts for offcputime's microseconds",
		       importer->reader->name);
		self->count_ns = NSEC_PER_USEC;
	}
	/* Whatever their size, profile's counts are of samples, and offcputime's are sums. */
	origin->unit = self->count_ns ? UNIT_NANOSECONDS : UNIT_SAMPLES;
	origin->sums_periods = self->count_ns;
	origin->period = options->period * self->count_ns;
	return 0;
}

static int bcc_finish(struct importer *importer)
{
	if (bcc_of(importer)->lines)
		importer_tell_cut_stack(importer);
	return 0;
}

static void bcc_release(struct importer *importer)
{
	names_deinit(&bcc_of(importer)->names);
	free(bcc_of(importer)->task);
}

static const struct text_format bcc = {
	.size = sizeof(struct bcc),
	.learn = bcc_learn,
	.read_line = bcc_read_line,
	.finish = bcc_finish,
	.release = bcc_release,
};

DEFINE_TEXT_FORMAT(bcc_format, bcc_matches, bcc);
