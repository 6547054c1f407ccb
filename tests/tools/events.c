// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints a file's events as its source delivers them, one a line, with tabs between the fields:
 *
 *	events FILE [EVENT]
 */
#include <locale.h>
#include <stdio.h>

#include "base/error.h"
#include "cmd/formats.h"

static void print_sample(const struct event *event)
{
	const struct sample *sample = &event->sample;

	printf("\t%s\t%d\t%d\t%s\t%" PRIu64 "\t%u\t%u\t%u\t%s", event->task->name, event->task->pid,
	       event->task->tid, context_names[sample->context], sample->weight, sample->late_ns,
	       sample->missed, sample->flags, sample->irq_name ?: "");
	for (u32 i = 0; i < sample->stack->depth; i++) {
		const struct frame *frame = &sample->stack->frames[i];
		const struct function *function = frame->symbol->clone;

		printf("\t%" PRIx64 " %u %s|%s", frame->address, function->kind, function->module,
		       function->name);
	}
}

static int print_event(struct sink *sink, struct event *event)
{
	static const char *const types[] = { "sample", "wait",	"loss", "mark",
					     "binder", "slice", "sync", "delay" };

	printf("%s\t%" PRIu64 "\t%u", types[event->type], event->time_ns, event->cpu);
	if (event->type == EVENT_SAMPLE || event->type == EVENT_WAIT || event->type == EVENT_DELAY)
		print_sample(event);
	else if (event->type == EVENT_LOSS)
		printf("\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64, event->loss.full,
		       event->loss.missed, event->loss.throttled, event->loss.events);
	else if (event->type == EVENT_MARK)
		printf("\t%s", event->mark);
	putchar('\n');
	return 0;
}

int main(int argc, char **argv)
{
	struct file_options options = { .event = argc > 2 ? argv[2] : NULL };
	struct source *source __scoped(source_destroy) = NULL;
	struct sink sink = { print_event };
	int more = -1;

	setlocale(LC_CTYPE, "C.UTF-8");
	source = source_open_file(argv[1], &options);
	while (source && (more = source->read(source, &sink)) > 0)
		;
	if (more)
		notice("%s", error_message());
	return !!more;
}
