// SPDX-License-Identifier: GPL-2.0-or-later
/* What goes into a recording comes out, and damage costs no more than the chunk that it hits. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "recording/encoder.h"
#include "recording/frames.h"
#include "cmd/formats.h"

#include <cmocka.h>

#define STACKS 300
#define TASKS 20
#define DEEPEST 12

/* Each event as a line of text, which makes comparing them easy. */
struct transcript {
	struct sink sink;
	FILE *out;
	char *text;
	size_t size;
	u64 chunks_lost;
};

struct file {
	struct chunk_sink sink;
	struct buffer bytes;
	u32 chunks;
	size_t chunk_ends[8], text_ends[8];
	struct transcript written;
};

static const struct origin origin = {
	.features = ORIGIN_TIMES | ORIGIN_BINDER,
	.labels = 0x16,
	.hz = 997,
	.depth = 127,
	.min_wait_ns = 5,
	.start_ns = 6,
	.start_unix_ns = UINT64_C(1) << 60,
	.kernel_release = "6.12",
	.machine = "Pi",
};

static struct frame frames[STACKS][DEEPEST];
static struct stack stacks[STACKS];
static struct task tasks[TASKS];

static void transcribe_sample(FILE *out, const struct sample *sample)
{
	fprintf(out, " %" PRIu64 " %u %u %u %u %u %u %p", sample->weight, sample->late_ns,
		sample->missed, sample->context, sample->flags, sample->unmask_distance,
		sample->irq, sample->irq_name);
	/* Symbols are interned by all that they hold, so the same pointer is the same symbol. */
	for (u32 i = 0; i < sample->stack->depth; i++)
		fprintf(out, " %" PRIx64 "@%u", sample->stack->frames[i].address,
			sample->stack->frames[i].symbol->id);
}

static void transcribe_labels(FILE *out, const struct labels *labels)
{
	/* The tasks hold their values, so the same id is the same value. */
	for_each_label(label)
		fprintf(out, " %" PRIu64, labels->of[label] ? labels->of[label]->id : 0);
}

static int transcribe(struct sink *sink, struct event *event)
{
	struct transcript *self = container_of(sink, struct transcript, sink);
	const struct loss *loss = &event->loss;

	if (event->type == EVENT_LOSS && event->cpu == CPU_UNKNOWN) {
		self->chunks_lost += loss->events;
		return 0;
	}
	fprintf(self->out, "%d %u %" PRIu64, event->type, event->cpu, event->time_ns);
	if (event->type != EVENT_LOSS && event->type != EVENT_MARK) {
		fprintf(self->out, " %d %d %s", event->task->pid, event->task->tid,
			event->task->name);
		transcribe_labels(self->out, &event->task->labels);
	}
	if (event->type == EVENT_LOSS)
		fprintf(self->out,
			" %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64,
			loss->full, loss->missed, loss->throttled, loss->events, loss->storm,
			loss->filtered);
	else if (event->type == EVENT_MARK)
		fputs(event->mark, self->out);
	else if (event->type == EVENT_BINDER)
		for (int i = 0; i < 8; i++)
			fprintf(self->out, " %u:%" PRIu64, event->binder.kind,
				event->binder.args[i]);
	else
		transcribe_sample(self->out, &event->sample);
	fputc('\n', self->out);
	return 0;
}

static void transcript_init(struct transcript *self)
{
	*self = (struct transcript){ .sink.put = transcribe };
	self->out = open_memstream(&self->text, &self->size);
}

/* Of any length from 0 to 64 bits. */
static u64 any_number(void)
{
	return ((u64)random() << 33 ^ (u64)random() << 11 ^ random()) >> random() % 64;
}

static const struct image *any_image(int which)
{
	if (which % 5 == 1)
		return image_of_file(which % 2 ? "/opt/kernel" : "/usr/bin/kernel", "beef");
	return which % 7 ? image_intern(which % 3 ? "kernel" : "drv", "beef", which % 3) : NULL;
}

static struct frame any_frame(void)
{
	int which = random() % 40;
	char *name __free = xasprintf("function_%d", which / 2);
	const struct symbol *symbol = symbol_intern(&(struct symbol){
		.name = name,
		.image = any_image(which),
		.start = 0xffff800080000000 + which % 30 * 0x100,
		.size = which,
		.twin = which % 2,
		.kind = which % 4,
	});

	return (struct frame){
		symbol->start + (random() % 9 ? (u64)random() % 2 * 4 : any_number()), symbol
	};
}

static const struct value *any_value(void)
{
	char *text __free = xasprintf("\377/%ld", random() % 5);
	const struct value *process;

	if (random() % 2)
		return random() % 2 ? value_get_text(text) : NULL;
	process = value_get_process(random() % 2 ? random() % 3 : INT32_MAX, any_number());
	value_set_command(process, text);
	return process;
}

static int invent_stacks_and_tasks(void **state)
{
	srandom(1);
	for (int i = 0; i < STACKS; i++) {
		u32 depth = random() % DEEPEST;
		const struct stack *like = &stacks[random() % (i + 1)];

		for (u32 outer = 1; outer <= depth; outer++)
			frames[i][depth - outer] = outer < like->depth ?
							   like->frames[like->depth - outer] :
							   any_frame();
		/* Ids that collide in the encoder's caches. */
		stacks[i] = (struct stack){ .id = 1 + (i % 5) + ((u64)i << 20),
					    .depth = depth,
					    .frames = frames[i] };
		/* Most tell the encoder which frames they share. */
		if (i % 4 && like->depth && like->depth <= depth + 1 && like != &stacks[i]) {
			stacks[i].outer_id = like->id + 5;
			stacks[i].outer_depth = like->depth - 1;
		}
	}
	for (int i = 0; i < TASKS; i++)
		tasks[i] = (struct task){ .id = 1 + (i % 3) + ((u64)i << 20),
					  .pid = i - 1,
					  .tid = i % 2 ? -1 : INT32_MAX,
					  .name = i % 3 ? "\377 x" : "" };
	for (int i = 0; i < TASKS; i++)
		for_each_label(label)
			tasks[i].labels.of[label] = any_value();
	return 0;
}

static struct sample any_sample(bool wait)
{
	struct sample sample = { .stack = &stacks[random() % (random() % 2 ? 3 : STACKS)],
				 .weight = 1 };

	if (wait || random() % 20 == 0)
		sample.weight = any_number();
	sample.late_ns = wait ? 0 : any_number();
	sample.missed = random() % 20 ? 0 : any_number();
	sample.context = random() % 9 ? CONTEXT_TASK : random() % CONTEXT_COUNT;
	sample.flags = random() % 9 ? 0 : random();
	sample.unmask_distance = random() % 9 ? 0 : random() % (MAX_UNMASK_DISTANCE + 1);
	if (random() % 20 == 0) {
		sample.irq = any_number();
		sample.irq_name = text_intern("eth0");
	}
	return sample;
}

static struct event any_event(void)
{
	struct event event = { .type = random() % 4 ? EVENT_SAMPLE :
						      random() % (EVENT_BINDER + 1) };

	event.cpu = random() % 9 ? 0 : random() % MAX_CPUS;
	event.time_ns = any_number();
	event.task = &tasks[random() % (random() % 4 ? 2 : TASKS)];
	if (event.type == EVENT_LOSS)
		event.loss = (struct loss){ any_number(), any_number(), any_number(),
					    any_number(), any_number(), any_number() };
	else if (event.type == EVENT_MARK)
		event.mark = "a reason";
	else if (event.type == EVENT_BINDER)
		event.binder = (struct binder_event){ 3, { any_number(), [7] = any_number() } };
	else
		event.sample = any_sample(event.type == EVENT_WAIT);
	return event;
}

static void add_chunk(struct file *file, enum chunk_kind kind, const void *sections, size_t size)
{
	size_t start = buffer_size(&file->bytes);

	assert_int_equal(chunk_build(&file->bytes, kind, file->chunks, &origin, sections, size), 0);
	size = buffer_size(&file->bytes) - start;
	fflush(file->written.out);
	if (file->chunks < ARRAY_SIZE(file->chunk_ends)) {
		file->chunk_ends[file->chunks] = start + size;
		file->text_ends[file->chunks] = file->written.size;
	}
	file->chunks++;
}

static int file_put(struct chunk_sink *sink, const void *sections, size_t size)
{
	add_chunk(container_of(sink, struct file, sink), CHUNK_EVENTS, sections, size);
	return 0;
}

static struct file *file_create(int syncs, int events_each)
{
	struct file *file = xcalloc(1, sizeof(*file));
	struct encoder *encoder __scoped(encoder_destroy) =
		encoder_create(&file->sink, ENCODE_QUICKLY);

	file->sink.put = file_put;
	transcript_init(&file->written);
	while (syncs--) {
		for (int i = 0; i < events_each; i++) {
			struct event event = any_event();

			transcribe(&file->written.sink, &event);
			assert_int_equal(sink_put(&encoder->sink, &event), 0);
		}
		assert_int_equal(sink_put(&encoder->sink, &(struct event){ .type = EVENT_SYNC }),
				 0);
	}
	return file;
}

static void file_destroy(struct file *file)
{
	fclose(file->written.out);
	free(file->written.text);
	free(file->bytes.start);
	free(file);
}
DEFINE_SCOPED(struct file *, file_destroy)

/* Returns the transcript, or NULL if the bytes do not open. */
static char *read_back(const void *bytes, size_t size, u64 *chunks_lost)
{
	int fd = memfd_create("recording", 0), more;
	char *path __free = xasprintf("/proc/self/fd/%d", fd);
	struct source *source __scoped(source_destroy) = NULL;
	struct transcript read;

	assert_int_equal(write(fd, bytes, size), size);
	source = source_open_file(path, &(struct file_options){});
	close(fd);
	if (!source)
		return NULL;
	assert_int_equal(source->origin.start_unix_ns, origin.start_unix_ns);
	assert_string_equal(source->origin.machine, origin.machine);
	assert_null(source->origin.kernel_version);
	assert_int_equal(source->origin.labels, origin.labels);
	transcript_init(&read);
	while ((more = source->read(source, &read.sink)) > 0)
		;
	assert_int_equal(more, 0);
	fclose(read.out);
	*chunks_lost = read.chunks_lost;
	return read.text;
}

static void assert_reads(const struct file *file, size_t size, const char *text, u64 chunks_lost)
{
	u64 lost = 0;
	char *read __free = read_back(file->bytes.start, size, &lost);

	assert_non_null(read);
	assert_int_equal(strcmp(read, text), 0);
	assert_int_equal(lost, chunks_lost);
}

static char *text_without_chunk(const struct file *file, u32 chunk)
{
	return xasprintf("%.*s%s", chunk ? (int)file->text_ends[chunk - 1] : 0, file->written.text,
			 file->written.text + file->text_ends[chunk]);
}

static void every_event_comes_back(void **state)
{
	struct file *many_chunks __scoped(file_destroy) = file_create(300, 30);
	struct file *full_chunks __scoped(file_destroy) = file_create(1, 50000);

	assert_reads(many_chunks, buffer_size(&many_chunks->bytes), many_chunks->written.text, 0);
	assert_true(full_chunks->chunks > 1);
	assert_reads(full_chunks, buffer_size(&full_chunks->bytes), full_chunks->written.text, 0);
}

static void a_cut_at_any_byte_keeps_the_chunks_before_it(void **state)
{
	struct file *file __scoped(file_destroy) = file_create(3, 5);
	u32 whole = 0;
	u64 lost;

	for (size_t size = 0; size < file->chunk_ends[0]; size++)
		assert_null(read_back(file->bytes.start, size, &lost));
	for (size_t size = file->chunk_ends[0]; size < buffer_size(&file->bytes); size++) {
		char *text __free = NULL;

		whole += size == file->chunk_ends[whole + 1];
		text = xasprintf("%.*s", (int)file->text_ends[whole], file->written.text);
		assert_reads(file, size, text, size != file->chunk_ends[whole]);
	}
}

/* The other chunks keep even the names that the damaged one was the first to use. */
static void damage_to_any_byte_costs_only_its_chunk(void **state)
{
	struct file *file __scoped(file_destroy) = file_create(4, 4);
	u32 chunk = 0;

	for (size_t at = 0; at < buffer_size(&file->bytes); at++) {
		char *text __free =
			text_without_chunk(file, chunk += at == file->chunk_ends[chunk]);

		file->bytes.start[at] ^= 1 << at % 8;
		assert_reads(file, buffer_size(&file->bytes), text, 1);
		file->bytes.start[at] ^= 1 << at % 8;
	}
}

static void bytes_that_vanish_cost_only_their_chunk(void **state)
{
	for (size_t kept = 0; kept < 100; kept += 10) {
		struct file *file __scoped(file_destroy) = file_create(4, 20);
		char *text __free = text_without_chunk(file, 1);
		size_t rest = buffer_size(&file->bytes) - file->chunk_ends[1];

		memmove(file->bytes.start + file->chunk_ends[0] + kept,
			file->bytes.start + file->chunk_ends[1], rest);
		assert_reads(file, file->chunk_ends[0] + kept + rest, text, 1);
	}
}

static void put_record(struct buffer *out, u32 kind, const char *fields, size_t size)
{
	size_t record = buffer_begin_record(out, kind);

	buffer_put_bytes(out, fields, size);
	buffer_end_record(out, record);
}

static void what_a_later_release_adds_is_skipped(void **state)
{
	struct file *file __scoped(file_destroy) = file_create(0, 0);
	struct buffer chunk = {}, records = {};

	add_chunk(file, 99, "\0\0", 2);
	put_record(&records, 99, "abc", 3);
	put_record(&records, RECORD_MARK, "\x0f\x03\x05hi and a new field", 21);
	put_record(&chunk, 99, "\xff", 1);
	put_record(&chunk, SECTION_EVENTS, "\0\1\1", 3);
	chunk_put_section(&chunk, SECTION_RECORDS, &records, NULL);
	add_chunk(file, CHUNK_EVENTS, chunk.start, buffer_size(&chunk));
	assert_reads(file, buffer_size(&file->bytes), "3 1 7hi\n", 0);
	free(chunk.start);
	free(records.start);
}

/* Whether @stack comes back from a chunk of its own. */
static bool comes_back(struct stack_encoder *encoder, struct stack_decoder *decoder,
		       const struct stack *stack)
{
	struct sections sections = {};
	ssize_t node;

	stack_encoder_next_chunk(encoder);
	stack_encoder_put(encoder, stack);
	for (int kind = 0; kind < SECTION_COUNT; kind++) {
		struct buffer *written = &encoder->sections[kind];

		sections.of[kind] = (struct cursor){ .at = written->start, .end = written->at };
		written->at = written->start;
	}
	if (!stack_decoder_begin_chunk(decoder, &sections))
		return false;
	node = stack_decoder_read(decoder, &sections);
	return node >= 0 && !memcmp(stack_decoder_stack(decoder, node)->frames, stack->frames,
				    stack->depth * sizeof(*stack->frames));
}

static void more_symbols_than_there_are_numbers_come_back(void **state)
{
	struct stack_decoder *decoder __free = xcalloc(1, sizeof(*decoder));
	struct buffer sections[SECTION_COUNT] = {};
	struct stack_encoder encoder = {};

	stack_encoder_init(&encoder, sections, false, NULL);
	for (int i = 0; i < STACKS; i++) {
		assert_true(comes_back(&encoder, decoder, &stacks[i]));
		/* In place of the chunks that would use so many others. */
		if (i % 7 == 0)
			encoder.last_number += MAX_SYMBOL_NUMBER / 16;
		if (i == 0)
			encoder.last_number += MAX_SYMBOL_NUMBER;
	}
	stack_decoder_deinit(decoder);
	stack_encoder_deinit(&encoder);
	for (int kind = 0; kind < SECTION_COUNT; kind++)
		free(sections[kind].start);
}

/* Letters that hardly compress. The caller frees them. */
static char *any_text(size_t length)
{
	char *text = xcalloc(length + 1, 1);

	while (length--)
		text[length] = '0' + random() % 75;
	return text;
}

static void stacks_whose_names_outgrow_a_chunk_come_back(void **state)
{
	struct frame *deep __free = xcalloc(STACK_MAX_DEPTH, sizeof(*deep));
	char *paths[] = { any_text(4095), any_text(4095) };

	for (int i = 0; i < STACK_MAX_DEPTH; i++) {
		char *name __free = any_text(1024);

		deep[i].symbol = symbol_intern(&(struct symbol){
			.name = name, .image = image_of_file(paths[i % 2], "beef"), .start = i });
	}
	for (int standalone = 0; standalone < 2; standalone++) {
		struct file *file __scoped(file_destroy) = file_create(0, 0);
		struct encoder *encoder __scoped(encoder_destroy) = encoder_create(
			&file->sink, standalone ? ENCODE_STANDALONE : ENCODE_QUICKLY);

		/* Among others, and in three chunks, of which the last need define nothing. */
		for (int i = 0; i < 30; i++) {
			struct stack stack = stack_new(deep + i, STACK_MAX_DEPTH - i);
			struct event event = any_event();

			if (i % 10 == 5)
				event = (struct event){ .task = tasks, .sample.stack = &stack };
			transcribe(&file->written.sink, &event);
			assert_int_equal(sink_put(&encoder->sink, &event), 0);
			if (i % 10 == 9)
				assert_int_equal(encoder_flush(encoder), 0);
		}
		add_chunk(file, CHUNK_END, NULL, 0);
		assert_reads(file, buffer_size(&file->bytes), file->written.text, 0);
	}
	free(paths[0]);
	free(paths[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_event_comes_back),
		cmocka_unit_test(a_cut_at_any_byte_keeps_the_chunks_before_it),
		cmocka_unit_test(damage_to_any_byte_costs_only_its_chunk),
		cmocka_unit_test(bytes_that_vanish_cost_only_their_chunk),
		cmocka_unit_test(what_a_later_release_adds_is_skipped),
		cmocka_unit_test(stacks_whose_names_outgrow_a_chunk_come_back),
		cmocka_unit_test(more_symbols_than_there_are_numbers_come_back),
	};

	return cmocka_run_group_tests(tests, invent_stacks_and_tasks, NULL);
}
