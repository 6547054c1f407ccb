// SPDX-License-Identifier: GPL-2.0-or-later
/* "task;root;leaf COUNT". The format has no escapes, so what would mislead a reader is replaced. */
#include <string.h>

#include "export/export.h"

struct folded {
	struct exporter exporter;
	struct table weights; /* of each line */
	VECTOR(char) line;
};

static struct folded *folded_of(struct exporter *exporter)
{
	return container_of(exporter, struct folded, exporter);
}

static void append(struct folded *self, const char *text, char for_space)
{
	vector_reserve(&self->line, self->line.count + strlen(text) + 1);
	for (; *text; text++)
		self->line.items[self->line.count++] = *text == ';' ? ':' :
						       *text == ' ' ? for_space :
								      *text;
	self->line.items[self->line.count] = '\0';
}

static void append_frame(struct folded *self, const char *name, char for_space)
{
	if (self->line.count)
		*vector_add(&self->line) = ';';
	append(self, name, for_space);
}

/* "a;b 2 5" would be read as a pair of counts. */
static void hide_final_number(char *line)
{
	char *space = strrchr(line, ' ');

	if (space && !space[1 + strspn(space + 1, "0123456789.")])
		*space = '_';
}

static void add_line(struct folded *self, const char *line, u64 weight)
{
	*(u64 *)table_intern(&self->weights, line, strlen(line), sizeof(u64), NULL) += weight;
}

static void folded_sample(struct exporter *exporter, const struct event *event)
{
	const struct export_options *options = &exporter->options;
	struct stack stack = export_frames(exporter, &event->sample);
	const struct value *task __scoped(value_put) =
		charge_label(&options->charge, event, LABEL_TASK);
	struct folded *self = folded_of(exporter);

	self->line.count = 0;
	append_frame(self, task ? task->name : "", '_');
	for (u32 i = stack.depth; i--;) {
		const struct symbol *symbol = stack.frames[i].symbol;

		append_frame(self, charge_function(&options->charge, symbol)->plain_name, ' ');
		if (symbol->is_inlined)
			append(self, "_[i]", ' ');
		else if (options->mark_kernel && symbol->kind == SYMBOL_KERNEL)
			append(self, "_[k]", ' ');
	}
	hide_final_number(self->line.items);
	add_line(self, self->line.items, event->sample.weight);
}

static int by_line(const void *a, const void *b)
{
	return strcmp(table_key(*(u64 *const *)a), table_key(*(u64 *const *)b));
}

/* Viewers show it as a share of the other lines, so under a filter it shrinks as they have. */
static u64 lost_beside_lines(const struct exporter *exporter)
{
	u64 lost = lost_ticks(&exporter->loss), filtered = exporter->loss.filtered;
	double kept = exporter->weight;

	if (!filtered)
		return lost;
	return lost * kept / (kept + filtered) + 0.5;
}

static int folded_end(struct exporter *exporter)
{
	struct folded *self = folded_of(exporter);
	VECTOR(u64 *) sorted = {};
	u64 lost = lost_beside_lines(exporter), *weight;

	/* Ticks cannot stand beside weights of another unit. */
	if (exporter->unit == UNIT_SAMPLES && lost)
		add_line(self, "[lost]", lost);

	table_for_each(weight, &self->weights)
		*vector_add(&sorted) = weight;
	vector_sort(&sorted, by_line);
	vector_for_each(item, &sorted)
		fprintf(exporter->out, "%s %" PRIu64 "\n", (const char *)table_key(*item), **item);
	free(sorted.items);
	return 0;
}

static void folded_release(struct exporter *exporter)
{
	table_clear(&folded_of(exporter)->weights);
	free(folded_of(exporter)->line.items);
}

const struct export_format folded_export = {
	.name = "folded",
	.size = sizeof(struct folded),
	.sample = folded_sample,
	.end = folded_end,
	.release = folded_release,
};
