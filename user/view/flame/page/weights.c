// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes breakdowns as columns of small numbers, which pack well and are quick to read. */
#include "view/flame/page/parts.h"

#define NONE (-1)

enum column {
	/* For each row, which is a stack in a scene: */
	COLUMN_SIDE,
	COLUMN_SCENE,
	COLUMN_KNOWN_CALL,
	COLUMN_NEW_CALLS,
	COLUMN_CELLS,
	/* For each call: */
	COLUMN_FRAME,
	/* For each cell: */
	COLUMN_STEP,
	COLUMN_WEIGHT,
	COLUMN_SQUARES, /* empty but in a difference, which judges noise by it */
	COLUMN_COUNT
};

static const char *const column_names[COLUMN_COUNT] = {
	[COLUMN_SIDE] = "side",
	[COLUMN_SCENE] = "scene",
	[COLUMN_KNOWN_CALL] = "knownCall",
	[COLUMN_NEW_CALLS] = "newCalls",
	[COLUMN_CELLS] = "cells",
	[COLUMN_FRAME] = "frame",
	[COLUMN_STEP] = "step",
	[COLUMN_WEIGHT] = "weight",
	[COLUMN_SQUARES] = "squares",
};

/* All that is known of a sample besides its stack and its time, mostly as numbers of frames. */
struct scene {
	s32 cpu, is_drawn, marker;
	s32 aliases[3];
	s32 members[GROUP_COUNT];
};

struct writer {
	FILE *out;
	struct catalogue *catalogue;
	u32 groups;
	bool has_squares;
	struct table scenes;
	struct table calls; /* by path */
	VECTOR(const struct path *) new_calls;
	VECTOR(u64) columns[COLUMN_COUNT];
};

static void put(struct writer *writer, enum column column, u64 value)
{
	*vector_add(&writer->columns[column]) = value;
}

static s32 number_of_alias(struct writer *writer, enum group group, const struct value *value)
{
	return catalogue_number(writer->catalogue, subject_of_value(group, value));
}

static void print_scene(const struct writer *writer, const struct scene *scene)
{
	const char *comma = "";

	fprintf(writer->out,
		"{\"cpu\":%d,\"isDrawn\":%s,\"marker\":%d,\"aliases\":[%d,%d,%d],\"members\":[",
		scene->cpu, scene->is_drawn ? "true" : "false", scene->marker, scene->aliases[0],
		scene->aliases[1], scene->aliases[2]);
	for (enum group group = 0; group < GROUP_COUNT; group++) {
		if (writer->groups & GROUP_BIT(group)) {
			fprintf(writer->out, "%s%d", comma, scene->members[group]);
			comma = ",";
		}
	}
	fputs("]}", writer->out);
}

/* Prints it if it is new. */
static u32 number_of_scene(struct writer *writer, const struct cell_key *cell, bool is_drawn)
{
	const struct profile_key *key = cell->entry->key;
	const struct function *marker = chain_of(cell->entry, GROUP_FUNCTION).marker;
	struct scene scene = { .cpu = key->cpu == CPU_UNKNOWN ? NONE : key->cpu,
			       .is_drawn = is_drawn,
			       .marker = NONE };
	bool added;
	void *value;

	if (marker)
		scene.marker = catalogue_number(writer->catalogue, subject_of_function(marker));
	scene.aliases[0] = number_of_alias(writer, GROUP_TASK, cell->aliases->thread);
	scene.aliases[1] = number_of_alias(writer, GROUP_TASK, cell->aliases->interrupted);
	scene.aliases[2] =
		number_of_alias(writer, group_of_label(LABEL_PID), cell->aliases->process);
	for (enum group group = 0; group < GROUP_COUNT; group++)
		if (writer->groups & GROUP_BIT(group))
			scene.members[group] =
				catalogue_number(writer->catalogue, subject_of_key(group, key));

	value = table_intern(&writer->scenes, &scene, sizeof(scene), 0, &added);
	if (added) {
		fputs(writer->scenes.count > 1 ? "," : "", writer->out);
		print_scene(writer, &scene);
	}
	return table_item_of(value)->index;
}

/* As the last call that an earlier stack had too, and those after it. Calls count from 1. */
static void put_stack(struct writer *writer, const struct path *path)
{
	const void *known = NULL;

	for (; path && !(known = table_find(&writer->calls, &path, sizeof(path)));
	     path = path->caller)
		*vector_add(&writer->new_calls) = path;
	put(writer, COLUMN_KNOWN_CALL, known ? table_item_of(known)->index + 1 : 0);
	put(writer, COLUMN_NEW_CALLS, writer->new_calls.count);
	while (writer->new_calls.count) {
		path = writer->new_calls.items[--writer->new_calls.count];
		table_intern(&writer->calls, &path, sizeof(path), 0, NULL);
		put(writer, COLUMN_FRAME,
		    catalogue_number(writer->catalogue, subject_of_function(path->function)));
	}
}

static const struct cell_key *key_of(const struct cell *cell)
{
	return table_key(cell);
}

/* By appearance, and never by address, so that the same input always gives the same page. */
static int by_row(const struct cell *first, const struct cell *second)
{
	const struct cell_key *a = key_of(first), *b = key_of(second);
	bool a_is_idle = a->entry->key->context == CONTEXT_IDLE;
	bool b_is_idle = b->entry->key->context == CONTEXT_IDLE;

	if (a_is_idle != b_is_idle)
		return compare(a_is_idle, b_is_idle);
	return compare(table_item_of(a->entry)->index, table_item_of(b->entry)->index) ?:
		       compare(table_item_of(a->aliases)->index, table_item_of(b->aliases)->index);
}

static int by_row_and_slot(const void *first, const void *second)
{
	const struct cell *a = *(void *const *)first, *b = *(void *const *)second;

	return by_row(a, b) ?: compare(key_of(a)->slot, key_of(b)->slot);
}

static void put_row(struct writer *writer, const struct breakdown *breakdown,
		    const struct cell *const *cells, size_t count)
{
	const struct cell_key *row = key_of(*cells);
	bool is_drawn = charge_shows(&breakdown->profile->options, row->entry->key->context);
	u64 slot = breakdown->first_slot;

	put(writer, COLUMN_SCENE, number_of_scene(writer, row, is_drawn));
	put_stack(writer, is_drawn ? row->entry->key->path : NULL);
	put(writer, COLUMN_CELLS, count);
	for (size_t i = 0; i < count; i++) {
		put(writer, COLUMN_STEP, key_of(cells[i])->slot - slot);
		put(writer, COLUMN_WEIGHT, cells[i]->weight);
		if (writer->has_squares)
			put(writer, COLUMN_SQUARES, cells[i]->squares);
		slot = key_of(cells[i])->slot;
	}
}

static void put_side(struct writer *writer, const struct breakdown *breakdown, enum when when)
{
	VECTOR(const struct cell *) cells = {};
	const struct cell *cell;

	table_for_each(cell, &breakdown->cells)
		*vector_add(&cells) = cell;
	vector_sort(&cells, by_row_and_slot);
	for (size_t first = 0, end = 0; first < cells.count; first = end) {
		while (end < cells.count && !by_row(cells.items[first], cells.items[end]))
			end++;
		put(writer, COLUMN_SIDE, when);
		put_row(writer, breakdown, cells.items + first, end - first);
	}
	free(cells.items);
}

static void print_column(const struct writer *writer, enum column column)
{
	fprintf(writer->out, "%s\"%s\":[", column ? "," : "", column_names[column]);
	for (size_t i = 0; i < writer->columns[column].count; i++)
		fprintf(writer->out, "%s%" PRIu64, i ? "," : "", writer->columns[column].items[i]);
	putc(']', writer->out);
}

void page_print_weights(FILE *out, const struct flame *flame, struct catalogue *catalogue)
{
	struct writer writer = { .out = out,
				 .catalogue = catalogue,
				 .groups = flame->groups,
				 .has_squares = flame->comparison };

	fputs("\"scenes\":[", out);
	put_side(&writer, flame->breakdown, AFTER);
	if (flame->comparison)
		put_side(&writer, flame->comparison->sides[BEFORE]->breakdown, BEFORE);
	fputs("],\"columns\":{", out);
	for (enum column column = 0; column < COLUMN_COUNT; column++) {
		print_column(&writer, column);
		free(writer.columns[column].items);
	}
	putc('}', out);

	table_clear(&writer.scenes);
	table_clear(&writer.calls);
	free(writer.new_calls.items);
}
