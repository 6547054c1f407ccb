// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/world.h"

#include "base/memory.h"
#include "base/text.h"

struct space *world_space(struct world *world, s32 pid)
{
	return table_intern(&world->spaces, &pid, sizeof(pid), sizeof(struct space), NULL);
}

static struct task *get_task(struct world *world, s32 tid)
{
	bool added;
	struct task *task = table_intern(&world->tasks, &tid, sizeof(tid), sizeof(*task), &added);

	if (added) {
		char *name __free = xasprintf(":%d", tid);

		*task = task_new(tid, tid, text_intern(name));
	}
	return task;
}

const struct task *world_task(struct world *world, s32 tid)
{
	return get_task(world, tid);
}

static size_t first_ending_after(const struct space *space, u64 address)
{
	return vector_partition(mapping, &space->mappings, mapping->end <= address);
}

const struct mapping *space_find(const struct space *space, u64 address)
{
	size_t at = first_ending_after(space, address);

	if (at == space->mappings.count || space->mappings.items[at].start > address)
		return NULL;
	return &space->mappings.items[at];
}

static void space_map(struct space *space, const struct mapping *mapping)
{
	size_t first = first_ending_after(space, mapping->start);
	size_t end = vector_partition(old, &space->mappings, old->start < mapping->end);
	const struct mapping *old = space->mappings.items;
	struct mapping pieces[3];
	size_t count = 0;

	if (mapping->start == mapping->end)
		return;
	if (first < end && old[first].start < mapping->start) {
		pieces[count] = old[first];
		pieces[count++].end = mapping->start;
	}
	pieces[count++] = *mapping;
	if (first < end && old[end - 1].end > mapping->end) {
		pieces[count] = old[end - 1];
		pieces[count++].start = mapping->end;
	}
	memcpy(vector_splice(&space->mappings, first, end - first, count), pieces,
	       count * sizeof(*pieces));
}

static void name_task(struct world *world, const struct change *change, const char *name)
{
	struct task *task = get_task(world, change->tid);

	*task = task_new(change->pid, change->tid, name ?: task->name);
}

static void fork_task(struct world *world, const struct change *change)
{
	struct space *space = world_space(world, change->pid);
	const struct space *parent = world_space(world, change->parent_pid);

	name_task(world, change, get_task(world, change->parent_tid)->name);
	if (space == parent)
		return;
	space->mappings.count = 0;
	vector_for_each(mapping, &parent->mappings)
		*vector_add(&space->mappings) = *mapping;
}

static int by_moment(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return compare(a->time_ns, b->time_ns) ?: compare(a->position, b->position);
}

void world_advance(struct world *world, u64 time_ns, u64 position)
{
	const struct change now = { .time_ns = time_ns, .position = position };

	for (; world->applied < world->changes.count; world->applied++) {
		const struct change *change = &world->changes.items[world->applied];

		if (by_moment(change, &now) > 0)
			break;
		if (change->kind == CHANGE_MAP)
			space_map(world_space(world, change->pid), &change->mapping);
		else if (change->kind == CHANGE_NAME)
			name_task(world, change, change->name);
		else
			fork_task(world, change);
	}
}

static void forget_state(struct world *world)
{
	struct space *space;

	table_for_each(space, &world->spaces)
		free(space->mappings.items);
	table_clear(&world->spaces);
	table_clear(&world->tasks);
	world->applied = 0;
}

void world_rewind(struct world *world)
{
	forget_state(world);
	vector_sort(&world->changes, by_moment);
}

void world_clear(struct world *world)
{
	forget_state(world);
	free(world->changes.items);
}
