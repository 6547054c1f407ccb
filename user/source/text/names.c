// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/text/names.h"

#include <fnmatch.h>

#include "source/text/perf_frame.h"

/* For arm64, 32-bit Arm and x86-64. A name that a program may well use, such as main, is no clue. */
static const struct {
	const char *pattern;
	enum clue clue;
} clues[] = {
	{ "_start", CLUE_USER_START },
	{ "__libc_start_*main*", CLUE_USER_START },
	{ "libc_start_main_stage2", CLUE_USER_START },
	{ "__libc_init", CLUE_USER_START },
	{ "thread_start", CLUE_USER_START },
	{ "start_thread", CLUE_USER_START },
	{ "__start_thread", CLUE_USER_START },
	{ "__clone*", CLUE_USER_START },
	{ "__GI___clone*", CLUE_USER_START },
	{ "runtime.goexit*", CLUE_USER_START },
	{ "\\[Missed User Stack]", CLUE_USER_START },

	{ "el0t_*", CLUE_KERNEL_ENTRY },
	{ "el0_sync*", CLUE_KERNEL_ENTRY },
	{ "el0_irq*", CLUE_KERNEL_ENTRY },
	{ "ret_fast_syscall", CLUE_KERNEL_ENTRY },
	{ "__dabt_usr", CLUE_KERNEL_ENTRY },
	{ "__irq_usr", CLUE_KERNEL_ENTRY },
	{ "entry_SYS*", CLUE_KERNEL_ENTRY },
	{ "system_call_fastpath", CLUE_KERNEL_ENTRY },
	{ "tracesys", CLUE_KERNEL_ENTRY },

	{ "ret_from_fork*", CLUE_KERNEL_START },
	{ "__primary_switched", CLUE_KERNEL_START },
	{ "__secondary_switched", CLUE_KERNEL_START },
	{ "secondary_startup_64*", CLUE_KERNEL_START },
	{ "common_startup_64", CLUE_KERNEL_START },
	{ "\\" MARKER_USER, CLUE_KERNEL_START },
	{ "\\" MARKER_GUEST, CLUE_KERNEL_START },
	{ "\\" MARKER_UNEXPLAINED, CLUE_KERNEL_START },
	{ "\\" MARKER_HARDIRQ, CLUE_KERNEL_START },
	{ "\\" MARKER_NO_STACK, CLUE_KERNEL_START },
	{ "\\" MARKER_TRUNCATED "*", CLUE_KERNEL_START },

	{ "el0_*", CLUE_KERNEL },
	{ "el1h_*", CLUE_KERNEL },
	{ "el1_*", CLUE_KERNEL },
	{ "asm_exc_*", CLUE_KERNEL },
	{ "asm_sysvec_*", CLUE_KERNEL },
	{ "asm_common_interrupt", CLUE_KERNEL },
	{ "do_el0_*", CLUE_KERNEL },
	{ "do_syscall_64", CLUE_KERNEL },
	{ "invoke_syscall*", CLUE_KERNEL },
	{ "__arm64_*sys_*", CLUE_KERNEL },
	{ "__x64_sys_*", CLUE_KERNEL },
	{ "__se_sys_*", CLUE_KERNEL },
	{ "ksys_*", CLUE_KERNEL },
	{ "do_mem_abort", CLUE_KERNEL },
	{ "do_page_fault", CLUE_KERNEL },
	{ "handle_mm_fault", CLUE_KERNEL },
	{ "kthread", CLUE_KERNEL },
	{ "process_one_work", CLUE_KERNEL },
	{ "__schedule", CLUE_KERNEL },
	{ "_raw_spin_*", CLUE_KERNEL },
	{ "handle_softirqs", CLUE_KERNEL },
	{ "__do_softirq", CLUE_KERNEL },
	{ "__softirqentry_text_start", CLUE_KERNEL },
	{ "gic_handle_irq", CLUE_KERNEL },
	{ "handle_irq_event*", CLUE_KERNEL },
	{ "hrtimer_interrupt", CLUE_KERNEL },
	{ "cpu_startup_entry", CLUE_KERNEL },
	{ "do_idle", CLUE_KERNEL },
	{ "0xff??????????????", CLUE_KERNEL },
	{ "\\[Missed Kernel Stack]", CLUE_KERNEL },
};

enum clue clue_of(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(clues); i++) {
		const char *pattern = clues[i].pattern;

		if (*name == pattern[*pattern == '\\'] && !fnmatch(pattern, name, 0))
			return clues[i].clue;
	}
	return name_is_marker(name) ? CLUE_KERNEL : CLUE_NONE;
}

/* A frame's text, read once. */
struct name {
	const char *bare; /* interned, without an offset or a mark */
	enum clue clue;
	enum symbol_kind kind; /* as far as the text itself tells */
	bool has_kernel_mark;
	struct text_frame frames[SYMBOL_KIND_COUNT]; /* made when they are first needed */
};

void names_deinit(struct names *names)
{
	free(names->stack.items);
	table_clear(&names->sides);
}

/* Tools mark kernel, just-in-time, inlined and a waker's frames, and Java's lower tiers. */
static char split_off_mark(char *text)
{
	size_t length = strlen(text);
	char *mark = text + length - min(length, strlen("_[k]"));

	if (mark == text || !text_starts_with(mark, "_[") || !strchr("kjiw01", mark[2]) ||
	    mark[3] != ']')
		return '\0';
	*mark = '\0';
	return mark[2];
}

/* "+32", "+0x20", or as the kernel prints it, "+0x20/0x100 [module]". */
static bool is_offset(const char *text)
{
	if (!text_starts_with(text, "+0x"))
		return consists_of(text + 1, DIGITS);
	text += 1 + strspn(text + 1, HEX_DIGITS "x/");
	return !*text || (text_starts_with(text, " [") && !text_starts_with(text, " [clone"));
}

static void split_off_offset(char *text)
{
	char *plus = strrchr(text, '+');

	if (plus && plus > text && is_offset(plus) && (plus[-1] != '+' || strstr(text, "operator")))
		*plus = '\0';
}

static bool split_off_module(char *text)
{
	char *tab = strstr(text, "\t[");

	if (tab && tab > text)
		*tab = '\0';
	return tab;
}

static struct name parse_name(const char *text)
{
	char *bare __free = xstrdup(text);
	char mark = split_off_mark(bare);
	struct name name = { .kind = SYMBOL_UNPLACED, .has_kernel_mark = mark == 'k' };

	if (split_off_module(bare))
		name.kind = SYMBOL_KERNEL;
	split_off_offset(bare);
	name.bare = text_intern(bare);
	name.clue = clue_of(bare);
	if (mark == 'k')
		name.kind = SYMBOL_KERNEL;
	else if (mark && strchr("j01", mark))
		name.kind = SYMBOL_USER;
	return name;
}

static int push(struct names *names, struct name *name)
{
	if (names->stack.count == STACK_MAX_DEPTH)
		return fail("the stack is deeper than the limit of %d frames", STACK_MAX_DEPTH);
	*vector_add(&names->stack) = (struct placed_name){ name, name->kind };
	return 0;
}

int names_add(struct names *names, const char *text)
{
	struct name *name;
	bool added;

	if (!*text)
		return 0;
	if (*text == '-' && (!text[1] || !strcmp(text, "--"))) {
		names->border = names->border ?: names->stack.count + 1;
		return 0;
	}
	name = table_intern(&names->importer.known_frames, text, strlen(text), sizeof(*name),
			    &added);
	if (added)
		*name = parse_name(text);
	return push(names, name);
}

int names_add_perf_frame(struct names *names, char *line)
{
	struct name *name;
	bool added;

	name = table_intern(&names->importer.known_frames, line, strlen(line), sizeof(*name),
			    &added);
	if (added) {
		struct text_frame frame = perf_parse_frame(line).frame;

		name->bare = frame.frame.symbol->name;
		name->kind = frame.context == CONTEXT_USER    ? SYMBOL_USER :
			     frame.context == CONTEXT_UNKNOWN ? SYMBOL_UNPLACED :
								SYMBOL_KERNEL;
		name->frames[name->kind] = frame;
	}
	return push(names, name);
}

static bool has_kernel_clue(const struct placed_name *frames, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (frames[i].name->clue >= CLUE_KERNEL_ENTRY || frames[i].kind == SYMBOL_KERNEL)
			return true;
	return false;
}

enum symbol_kind names_kind_of_first(const struct names *names, size_t first_depth)
{
	const struct placed_name *frames = names->stack.items;

	if (has_kernel_clue(frames, first_depth))
		return SYMBOL_KERNEL;
	if (has_kernel_clue(frames + first_depth, names->stack.count - first_depth))
		return SYMBOL_USER;
	return SYMBOL_UNPLACED;
}

void names_join(struct names *names, size_t first_depth, enum symbol_kind first_kind)
{
	struct placed_name *frames = names->stack.items, *first __free = NULL;
	size_t second_depth = names->stack.count - first_depth;

	if (first_kind == SYMBOL_KERNEL) {
		names->border = first_depth + 1;
		return;
	}
	first = xduplicate(frames, first_depth * sizeof(*frames));
	memmove(frames, frames + first_depth, second_depth * sizeof(*frames));
	memcpy(frames + second_depth, first, first_depth * sizeof(*frames));
	names->border = second_depth + 1;
}

/* Gives @kind to the frames from @from up to @to that have none yet. */
static void place(struct names *names, size_t from, size_t to, enum symbol_kind kind)
{
	for (size_t i = from; i < to; i++)
		if (names->stack.items[i].kind == SYMBOL_UNPLACED)
			names->stack.items[i].kind = kind;
}

void names_place(struct names *names, enum symbol_kind kind)
{
	place(names, 0, names->stack.count, kind);
}

/* The kernel never calls user code, so all that a kernel frame calls is the kernel's too. */
static void place_by_clues(struct names *names)
{
	size_t depth = names->stack.count;
	bool in_program = false;

	for (size_t i = depth; i--;) {
		const struct placed_name *frame = &names->stack.items[i];
		enum clue clue = frame->name->clue;

		if (frame->kind == SYMBOL_KERNEL || clue >= CLUE_KERNEL_ENTRY) {
			place(names, 0, i + 1, SYMBOL_KERNEL);
			in_program |= clue == CLUE_KERNEL_ENTRY;
			break;
		}
		in_program |= frame->kind == SYMBOL_USER || clue == CLUE_USER_START;
	}
	if (in_program)
		place(names, 0, depth, SYMBOL_USER);
}

/* A collapser may mark only the kernel's own functions, and not those of the modules that it calls. */
static void place_by_marks(struct names *names)
{
	size_t inside = names->stack.count;

	while (inside && names->stack.items[inside - 1].kind != SYMBOL_KERNEL)
		inside--;
	place(names, 0, inside, SYMBOL_KERNEL);
	names_place(names, SYMBOL_USER);
}

static u8 *sides_of(struct names *names, const struct name *name)
{
	if (names->is_surveying)
		return table_intern(&names->sides, &name->bare, sizeof(name->bare), 1, NULL);
	return table_find(&names->sides, &name->bare, sizeof(name->bare));
}

/* What is left is of one kind: that of its outermost name which other stacks have shown. */
static enum symbol_kind kind_of_rest(struct names *names)
{
	for (size_t i = names->stack.count; i--;) {
		const struct placed_name *frame = &names->stack.items[i];
		const u8 *sides =
			frame->kind == SYMBOL_UNPLACED ? sides_of(names, frame->name) : NULL;

		if (sides && *sides == 1 << SYMBOL_USER)
			return SYMBOL_USER;
		if (sides && *sides == 1 << SYMBOL_KERNEL)
			return SYMBOL_KERNEL;
	}
	return names->usual;
}

static void place_stack(struct names *names)
{
	size_t depth = names->stack.count;

	if (names->border) {
		place(names, 0, names->border - 1, SYMBOL_KERNEL);
		place(names, 0, depth, SYMBOL_USER);
	} else if (names->marks_kernel) {
		place_by_marks(names);
	} else {
		place_by_clues(names);
	}
}

static u64 greatest_common_divisor(u64 a, u64 b)
{
	while (b) {
		u64 rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

static void survey_stack(struct names *names, u64 count)
{
	vector_for_each(frame, &names->stack) {
		if (frame->kind != SYMBOL_UNPLACED && strcmp(frame->name->bare, MARKER_UNKNOWN))
			*sides_of(names, frame->name) |= 1 << frame->kind;
		names->marks_kernel |= frame->name->has_kernel_mark;
		/* Only fpstat writes markers, and it has one for user code. */
		if (name_is_marker(frame->name->bare))
			names->usual = SYMBOL_KERNEL;
	}
	names->counts.all++;
	names->counts.large += count >= 10000;
	names->counts.huge += count > 100000;
	names->counts.divisor = greatest_common_divisor(names->counts.divisor, count);
}

static const struct text_frame *frame_of(const struct names *names,
					 const struct placed_name *placed)
{
	struct text_frame *frame = &placed->name->frames[placed->kind];
	char *bare __free = NULL;

	if (frame->frame.symbol)
		return frame;
	bare = xstrdup(placed->name->bare);
	*frame = importer_frame(
		bare, 0, (struct symbol){ .kind = placed->kind, .by_name = !names->marks_kernel });
	return frame;
}

void names_drop(struct names *names)
{
	names->stack.count = 0;
	names->border = 0;
}

int names_put(struct names *names, const char *task, s32 pid, u64 count)
{
	struct event event = {
		.cpu = CPU_UNKNOWN,
		.sample = { .weight = count, .context = CONTEXT_UNKNOWN },
	};

	place_stack(names);
	if (names->is_surveying) {
		survey_stack(names, count);
		names_drop(names);
		return 0;
	}
	names_place(names, kind_of_rest(names));
	vector_for_each(frame, &names->stack)
		if (importer_add_frame(&names->importer, frame_of(names, frame)))
			return -1;
	names_drop(names);
	event.task = importer_task(&names->importer, task ?: "", pid, pid);
	return importer_put(&names->importer, &event);
}

/*
 * Some collapsers add up periods where others count samples. Most stacks of a profile are rare, so
 * if most counts are large they are such sums. Even periods then show as their common divisor.
 */
static void judge_counts(const struct names *names, struct origin *origin)
{
	u64 half = names->counts.all / 2;
	bool are_many = names->counts.all >= 20,
	     have_period = are_many && names->counts.divisor >= 1000;

	origin->sums_periods = have_period || names->counts.huge > half ||
			       (are_many && names->counts.large > half);
	origin->period = have_period ? names->counts.divisor : 0;
}

void names_survey(struct names *names, char *head, const struct file_options *options)
{
	struct importer *importer = &names->importer;
	struct origin *origin = &importer->source.origin;

	names->usual = SYMBOL_UNPLACED;
	names->is_surveying = true;
	/* A bad line fails again when it is read, and is then told with its number. */
	for (char *line; (line = head_next_line(&head));)
		if (importer->format->read_line(importer, line, strlen(line)))
			break;
	names->is_surveying = false;
	names_drop(names);
	if (options->period) {
		origin->sums_periods = options->period > 1;
		origin->period = origin->sums_periods ? options->period : 0;
	} else {
		judge_counts(names, origin);
	}
}

int parse_count(const char *text, u64 *count)
{
	if (!consists_of(text, DIGITS))
		return fail(
			"'%.40s' is not a count; write a whole number, with no sign or separator",
			text);
	*count = strtoull(text, NULL, 10);
	return 0;
}
