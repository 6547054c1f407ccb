// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/text/importer.h"

#include "base/append.h"

#define LINES_PER_READ 65536
#define MAX_EVENTS_NAMED 8
/* The tables only save work, so one that outgrows this is emptied. */
#define CACHE_BYTES (8 << 20)

static const struct {
	const char *name;
	enum context context;
} telling_frames[] = {
	{ MARKER_USER, CONTEXT_USER },
	{ MARKER_GUEST, CONTEXT_GUEST },
	{ MARKER_UNEXPLAINED, CONTEXT_UNEXPLAINED },
	{ MARKER_HARDIRQ, CONTEXT_HARDIRQ },
	{ "gic_handle_irq", CONTEXT_HARDIRQ },
	{ "handle_irq_event", CONTEXT_HARDIRQ },
	{ "hrtimer_interrupt", CONTEXT_HARDIRQ },
	{ "do_idle", CONTEXT_IDLE },
	{ "cpu_startup_entry", CONTEXT_IDLE },
};

static bool is_address(const char *name)
{
	size_t digits = text_starts_with(name, "0x") ? strspn(name + 2, "0123456789abcdef") : 0;

	return digits && digits <= 16 && !name[2 + digits] && (name[2] != '0' || digits == 1);
}

static u16 split_off_twin(char *name)
{
	char *hash = strrchr(name, '#'), *end;
	unsigned long number;

	if (!hash || hash == name || hash[1] < '1' || hash[1] > '9')
		return 0;
	number = strtoul(hash + 1, &end, 10);
	if (*end || number < 2 || number > UINT16_MAX)
		return 0;
	*hash = '\0';
	return number - 1;
}

static enum context context_of_frame(const struct symbol *symbol, enum symbol_kind kind)
{
	const char *name = symbol->function->name;

	if (kind == SYMBOL_USER && symbol->kind != SYMBOL_MARKER)
		return CONTEXT_USER;
	if (kind == SYMBOL_UNPLACED && symbol->kind != SYMBOL_MARKER)
		return CONTEXT_UNKNOWN;
	if (symbol->function->role == ROLE_SOFTIRQ)
		return CONTEXT_SOFTIRQ;
	for (size_t i = 0; i < ARRAY_SIZE(telling_frames); i++)
		if (*name == *telling_frames[i].name && !strcmp(name, telling_frames[i].name))
			return telling_frames[i].context;
	return CONTEXT_TASK;
}

struct text_frame importer_frame(char *name, u64 address, struct symbol description)
{
	const struct symbol *symbol;

	if (name_is_marker(name)) {
		symbol = symbol_for_marker(name);
	} else if (is_address(name)) {
		symbol = symbol_for_address(strtoull(name, NULL, 16), description.image);
	} else {
		description.name = name;
		description.twin = split_off_twin(name);
		symbol = symbol_intern(&description);
	}
	return (struct text_frame){ { address, symbol },
				    context_of_frame(symbol, description.kind) };
}

const struct task *importer_task(struct importer *importer, const char *name, s32 pid, s32 tid)
{
	const char *interned = text_intern(name);
	u64 key[] = { (uintptr_t)interned, (u64)(u32)pid << 32 | (u32)tid };
	bool added;
	struct task *task = table_intern(&importer->tasks, key, sizeof(key), sizeof(*task), &added);

	if (added)
		*task = task_new(pid, tid, interned);
	return task;
}

static bool is_idle_task(const struct task *task)
{
	return task->tid < 0 ?
		       !strcmp(task->name, "swapper") || text_starts_with(task->name, "swapper/") :
		       !task->tid;
}

/* The innermost frame that proves something decides, so a softirq over idle is busy. */
static enum context infer_context(const struct importer *importer, const struct event *event)
{
	const struct task *task = event->task;
	enum context context = event->sample.context;

	if (!strcmp(task->name, MARKER_SOFTIRQ))
		return CONTEXT_SOFTIRQ;
	if (!strcmp(task->name, MARKER_HARDIRQ))
		return CONTEXT_HARDIRQ;
	if (importer->frames.count)
		context = importer->frames.items->context;
	vector_for_each(frame, &importer->frames) {
		/* User frames further out only show who called the kernel. */
		if (frame->context == CONTEXT_USER)
			break;
		if (frame->context != CONTEXT_TASK && frame->context != CONTEXT_UNKNOWN)
			return frame->context;
		if (frame->context == CONTEXT_TASK && frame->frame.symbol->kind != SYMBOL_MARKER)
			context = CONTEXT_TASK;
	}
	return context != CONTEXT_USER && is_idle_task(task) ? CONTEXT_IDLE : context;
}

/* Exports show masked time as one more frame, the innermost. */
static bool take_masked_marker(struct importer *importer)
{
	struct text_frame *frames = importer->frames.items;

	if (importer->frames.count < 2 || strcmp(frames->frame.symbol->name, MARKER_MASKED))
		return false;
	memmove(frames, frames + 1, --importer->frames.count * sizeof(*frames));
	return true;
}

static const struct stack *intern_stack(struct importer *importer)
{
	size_t depth = importer->frames.count;
	struct stack *stack;
	bool added;

	/* Field by field, so that the padding of a 32-bit build stays zero. */
	vector_reserve(&importer->key, depth + 1);
	for (size_t i = 0; i < depth; i++) {
		importer->key.items[i].address = importer->frames.items[i].frame.address;
		importer->key.items[i].symbol = importer->frames.items[i].frame.symbol;
	}
	stack = table_intern(&importer->stacks, importer->key.items, depth * sizeof(struct frame),
			     sizeof(*stack), &added);
	if (added)
		*stack = stack_new(table_key(stack), depth);
	return stack;
}

static void limit_cache(struct table *table)
{
	if (table->arena.bytes > CACHE_BYTES)
		table_clear(table);
}

int importer_put(struct importer *importer, struct event *event)
{
	int status;

	if (event->sample.weight > INT64_MAX - importer->total)
		return fail("the counts add up to more than the limit of 2^63 - 1");
	importer->total += event->sample.weight;

	event->type = EVENT_SAMPLE;
	event->sample.flags = take_masked_marker(importer) ? SAMPLE_MASKED : 0;
	event->sample.context = infer_context(importer, event);
	event->sample.stack = intern_stack(importer);
	status = event->sample.weight ? sink_put(importer->sink, event) : 0;

	importer->frames.count = 0;
	limit_cache(&importer->known_frames);
	limit_cache(&importer->stacks);
	limit_cache(&importer->tasks);
	return status;
}

void choice_deinit(struct choice *choice)
{
	free(choice->left_out.items);
	free(choice->chosen);
}

/* "cycles" names "cycles:u" and "armv8_pmuv3/cycles/" too, and "io" names the map "@io". */
static bool is_wanted(const struct choice *choice, const char *event)
{
	const char *at = choice->wanted ? strstr(event, choice->wanted) : NULL;

	if (!at)
		return !choice->wanted;
	return (at == event || strchr(":/@", at[-1])) && strchr(":/,", at[strlen(choice->wanted)]);
}

/* Each kind of core counts on its own: "armv8_cortex_a55/cycles/" and "armv8_cortex_a76/cycles/". */
static const char *without_pmu(const char *event)
{
	static const char *const cores[] = { "armv", "apple_", "cpu_" };
	const char *slash = strchr(event, '/');

	/* What stands before the slash may also be an event, as in "cycles/period=1000/". */
	for (size_t i = 0; slash && i < ARRAY_SIZE(cores); i++)
		if (text_starts_with(event, cores[i]))
			return slash;
	return event;
}

static void leave_out(struct choice *choice, const char *event, u64 samples)
{
	vector_for_each(known, &choice->left_out) {
		if (!strcmp(known->event, event) ||
		    known == &choice->left_out.items[MAX_EVENTS_NAMED]) {
			known->samples += samples;
			return;
		}
	}
	if (choice->left_out.count == MAX_EVENTS_NAMED)
		event = "other events";
	*vector_add(&choice->left_out) = (struct left_out){ text_intern(event), samples };
}

bool choice_takes(struct choice *choice, const char *event, u64 samples)
{
	if (is_wanted(choice, event)) {
		if (!choice->chosen)
			choice->chosen = xstrdup(event);
		if (!strcmp(event, choice->chosen) ||
		    !strcmp(without_pmu(event), without_pmu(choice->chosen)))
			return true;
	}
	leave_out(choice, event, samples);
	return false;
}

/* Tells what was left out of @file, and fails if that is everything. */
static int choice_report(const struct choice *choice, const char *file)
{
	char *list __free = NULL;

	vector_for_each(other, &choice->left_out)
		append(&list, "%s%" PRIu64 " of '%s'", list ? ", " : "", other->samples,
		       other->event);
	if (list && !choice->chosen)
		return fail("%s has no samples of '%s', but %s; name one of those with --event",
			    file, choice->wanted, list);
	if (list)
		notice("%s: read the samples of '%s', and left out %s; choose with --event", file,
		       choice->chosen, list);
	return 0;
}

int importer_check_line(const char *line, size_t length)
{
	return strlen(line) == length ? 0 : fail("the line holds a NUL byte; copy the file again");
}

void importer_tell_cut_stack(const struct importer *importer)
{
	notice("%s ends in the middle of a stack; left that one out", importer->reader->name);
}

void importer_skip(struct importer *importer, const char *line)
{
	/* There is no sink while only the head is looked at. */
	if (importer->sink)
		skipped_add(&importer->skipped, importer->reader, line);
}

static int finish(struct importer *importer)
{
	if (importer->format->finish && importer->format->finish(importer))
		return -1;
	if (choice_report(&importer->choice, importer->reader->name))
		return -1;
	skipped_report(&importer->skipped, importer->reader, "a sample");
	return 0;
}

static int importer_read(struct source *source, struct sink *sink)
{
	struct importer *importer = container_of(source, struct importer, source);
	struct reader *reader = importer->reader;

	importer->sink = sink;
	for (int i = 0; i < LINES_PER_READ; i++) {
		size_t length;
		char *line;
		int more = reader_line(reader, &line, &length);

		if (more < 0)
			return -1;
		if (!more)
			return finish(importer);
		length = trim_end(line, length);
		if (length && importer->format->read_line(importer, line, length))
			return fail_within("%s:%" PRIu64, reader->name, reader->line_number);
	}
	return 1;
}

static void importer_destroy(struct source *source)
{
	struct importer *importer = container_of(source, struct importer, source);

	importer->format->release(importer);
	reader_destroy(importer->reader);
	choice_deinit(&importer->choice);
	table_clear(&importer->known_frames);
	table_clear(&importer->stacks);
	table_clear(&importer->tasks);
	free(importer->frames.items);
	free(importer->key.items);
	free(importer);
}

static char *read_head(struct reader *reader)
{
	const char *bytes;
	ssize_t size = reader_peek(reader, FORMAT_HEAD_BYTES, &bytes);
	char *head __free = NULL, *last_end;

	if (size < 0)
		return NULL;
	head = head_copy(bytes, min(size, FORMAT_HEAD_BYTES));
	last_end = strrchr(head, '\n');
	if (!last_end && strchr(head, '\r') && strchr(head, '\r')[1]) {
		fail_cr_line_ends(reader->name);
		return NULL;
	}
	if (last_end && size >= FORMAT_HEAD_BYTES)
		*last_end = '\0';
	return take(head);
}

struct source *importer_open(const struct text_format *format, struct reader *reader,
			     const struct file_options *options)
{
	struct importer *importer = xcalloc(1, format->size);
	struct source *source __scoped(source_destroy) = &importer->source;
	char *head __free = read_head(reader);

	importer->format = format;
	importer->reader = reader;
	importer->choice.wanted = options->event;
	source->read = importer_read;
	source->destroy = importer_destroy;
	if (!head || format->learn(importer, head, options))
		return NULL;
	return take(source);
}
