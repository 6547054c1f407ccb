// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What "perf script" prints, in the one shape that FlameGraph, Firefox Profiler and Perfetto all
 * take: no header, six decimals, and a blank line after every sample. Unlike the other exports it
 * holds stacks and tasks as they were sampled.
 */
#include <ctype.h>

#include "base/text.h"
#include "export/export.h"

/* Readers take a leading '#' for a comment, and a word that starts with a digit for the pid. */
static void print_task(FILE *out, const struct task *task)
{
	char *name __free = text_clean(xstrdup(*task->name ? task->name : "[unknown]"));

	for (char *at = name; *at; at++) {
		if (*at == ';')
			*at = ':';
		if ((at == name && strchr("# ", *at)) || (*at == ' ' && isdigit((u8)at[1])))
			*at = '_';
	}
	fprintf(out, "%-2s ", name);
	if (task->pid >= 0)
		fprintf(out, "%d/", task->pid);
	fprintf(out, "%d ", export_tid(task));
}

static const char *file_name(const struct image *image)
{
	if (!image || !*image->name)
		return "[unknown]";
	return *image->path ? image->path : image->name;
}

static void print_module(FILE *out, const struct frame *frame)
{
	const struct symbol *symbol = frame->symbol;
	const char *name = file_name(symbol->image);
	bool in_kernel = symbol->kind == SYMBOL_KERNEL || frame->address >> 63;
	bool bracket = in_kernel && *name != '[';

	if (in_kernel && !strcmp(name, KERNEL_IMAGE))
		name = "kernel.kallsyms";
	fputs(bracket ? " ([" : " (", out);
	for (; *name; name++)
		putc(strchr(" ()", *name) ? '_' : *name, out);
	fputs(bracket ? "])\n" : ")\n", out);
}

static void print_frame(FILE *out, const struct frame *frame, const struct task *task)
{
	const struct symbol *symbol = frame->symbol;
	bool is_program = image_is_program(symbol->image);

	if (symbol->kind == SYMBOL_ADDRESS) {
		fprintf(out, "\t%16" PRIx64 " [unknown]", frame->address ?: symbol->start);
	} else {
		/* perf demangles, and its readers do not. */
		fprintf(out, "\t%16" PRIx64 " %s", frame->address,
			is_program || symbol->is_inlined ? symbol->clone->plain_name :
							   symbol->name);
		if (symbol->start && frame->address >= symbol->start)
			fprintf(out, "+0x%" PRIx64, frame->address - symbol->start);
	}
	/* As perf has them. Readers would take "[jit]" for a kernel module. */
	if (symbol->is_inlined)
		fputs(" (inlined)\n", out);
	else if (is_program && !strcmp(symbol->image->name, JIT_IMAGE))
		fprintf(out, " (/tmp/perf-%d.map)\n", task->pid);
	else
		print_module(out, frame);
}

static void print_sample(struct exporter *exporter, const struct event *event)
{
	const struct sample *sample = &event->sample;
	struct stack stack = *sample->stack;
	FILE *out = exporter->out;
	struct frame markers[2];

	print_task(out, event->task);
	if (event->cpu != CPU_UNKNOWN)
		fprintf(out, "[%03u] ", event->cpu);
	fprintf(out, "%" PRIu64 ".%06" PRIu64 ": %" PRIu64 " %s: \n", event->time_ns / NSEC_PER_SEC,
		event->time_ns % NSEC_PER_SEC / NSEC_PER_USEC, sample->weight,
		unit_names[exporter->unit].perf_event);

	/* Readers drop a sample that has no frame. */
	if (!stack.depth)
		stack = charge_frames(&exporter->options.charge, sample, markers);
	for (u32 i = 0; i < stack.depth; i++)
		print_frame(out, &stack.frames[i], event->task);
	putc('\n', out);
}

static void perf_text_sample(struct exporter *exporter, const struct event *event)
{
	export_copies(exporter, event, print_sample);
}

const struct export_format perf_text_export = {
	.name = "perf",
	.size = sizeof(struct exporter),
	.sample = perf_text_sample,
};
