/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs a format over bytes, and checks that its events keep the promises of event.h. */
#ifndef FPSTAT_FUZZ_FORMAT_H
#define FPSTAT_FUZZ_FORMAT_H

#include <assert.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cmd/formats.h"
#include "event/delay.h"

static void check_delay(const struct delay *delay)
{
	struct delay copy = delay_copy(delay);

	assert(copy.start < START_COUNT && copy.lock_type < LOCK_TYPE_COUNT);
	for (u32 i = 0; i < copy.nr_parts; i++) {
		assert(copy.parts[i].cause < CAUSE_COUNT);
		assert(copy.parts[i].chain_length && copy.parts[i].chain_length <= DELAY_MAX_CHAIN);
		assert(copy.parts[i].chain->doing < DOING_COUNT);
	}
	delay_free(&copy);
}

static int check_event(struct sink *sink, struct event *event)
{
	const struct stack *stack = event->sample.stack;

	assert(event->cpu < MAX_CPUS || event->cpu == CPU_UNKNOWN);
	if (event->type == EVENT_LOSS || event->type == EVENT_MARK)
		return 0;
	assert(event->task->id && strlen(event->task->name) < SIZE_MAX / 2);
	for_each_label(label) {
		const struct value *value = event->task->labels.of[label];

		if (value) {
			assert(*value->name && !strchr(value->name, '\033'));
			label_matches(label, value, "*.service");
			free(label_brief(label, value));
		}
	}
	if (event->type == EVENT_BINDER)
		return 0;
	if (event->type == EVENT_DELAY)
		check_delay(event->delay);
	assert(event->sample.context < CONTEXT_COUNT);
	assert(stack->id && stack->depth <= STACK_MAX_DEPTH);
	for (u32 i = 0; i < stack->depth; i++)
		assert(stack->frames[i].symbol->function->kind < SYMBOL_KIND_COUNT);
	return 0;
}

/* Without a @format, it is found from the content. */
static inline void read_as(const struct format *format, const void *bytes, size_t size)
{
	int fd = memfd_create("input", 0);
	char *path __free = xasprintf("/proc/self/fd/%d", fd);
	struct source *source __scoped(source_destroy) = NULL;
	struct sink sink = { check_event };

	if (write(fd, bytes, size) != (ssize_t)size)
		abort();
	if (!format) {
		source = source_open_file(path, &(struct file_options){});
	} else if (size) {
		format->matches(bytes, min(size, (size_t)FORMAT_HEAD_BYTES));
		source = format->open(reader_create(path), path, &(struct file_options){});
	}
	close(fd);
	/* Half of the inputs are read as --since and --until would. */
	if (source && source->narrow && size % 2 &&
	    source->narrow(source, (struct period){ (u64)size << 28, (u64)size << 32 }))
		return;
	while (source && source->read(source, &sink) > 0)
		;
}

#endif
