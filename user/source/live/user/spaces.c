// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/user/spaces.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>

#include "base/error.h"
#include "base/units.h"
#include "event/event.h"
#include "source/live/user/lookout.h"
#include "symbols/untrusted.h"

#include "base/id_hash.h"

/* Each holds two descriptors at most. Further processes' generated code has no names. */
#define MAX_PERF_MAPS 64

enum life {
	LIFE_RUNNING,
	LIFE_EXITED, /* its first thread has */
	LIFE_GONE,   /* but its last samples may still be on their way */
};

struct address_space {
	struct mapper mapper;
	struct spaces *spaces;
	u64 id;
	u64 known_ns; /* when it was read from /proc. Earlier reports are in it already */
	enum life life;
	bool sought_perf_map;
	struct perf_map *perf_map;
	u32 batch;		       /* in which that was last read */
	VECTOR(struct region) regions; /* in order, and without overlaps */
	UT_hash_handle hh;
};

struct spaces {
	struct address_space *by_pid;
	struct lookout *lookout;
	struct sightings pending; /* in order of time */
	size_t applied;
	u64 scanned_ns, restarted_ns;
	u32 batch;
	u32 nr_perf_maps;
	struct binaries binaries;
};

static struct address_space *find_space(const struct spaces *spaces, s32 pid)
{
	struct address_space *space;

	HASH_FIND(hh, spaces->by_pid, &pid, sizeof(pid), space);
	return space;
}

static struct address_space *get_space(struct spaces *spaces, s32 pid)
{
	struct address_space *space = find_space(spaces, pid);

	if (space)
		return space;
	space = xmalloc(sizeof(*space));
	*space =
		(struct address_space){ .mapper.pid = pid, .spaces = spaces, .id = event_new_id() };
	HASH_ADD(hh, spaces->by_pid, mapper.pid, sizeof(pid), space);
	return space;
}

static void empty_space(struct address_space *space)
{
	vector_for_each(region, &space->regions)
		binary_put(region->binary);
	space->regions.count = 0;
	if (space->perf_map) {
		perf_map_destroy(take(space->perf_map));
		space->spaces->nr_perf_maps--;
	}
	space->sought_perf_map = false;
	space->life = LIFE_RUNNING;
	space->id = event_new_id();
}

static void remove_space(struct spaces *spaces, struct address_space *space)
{
	empty_space(space);
	HASH_DEL(spaces->by_pid, space);
	free(space->regions.items);
	free(space);
}

/* What is left of @region from @start to @end, with a reference of its own. */
static struct region part_of(const struct region *region, u64 start, u64 end)
{
	return (struct region){ start, end, region->offset + (start - region->start),
				binary_get(region->binary) };
}

/* Takes over the reference of @added, which covers whatever was there. */
static void add_region(struct address_space *space, const struct region *added)
{
	size_t first = vector_partition(old, &space->regions, old->end <= added->start);
	size_t end = vector_partition(old, &space->regions, old->start < added->end);
	const struct region *old = space->regions.items;
	struct region pieces[3];
	size_t count = 0;

	if (first < end && old[first].start < added->start)
		pieces[count++] = part_of(&old[first], old[first].start, added->start);
	pieces[count++] = *added;
	if (first < end && old[end - 1].end > added->end)
		pieces[count++] = part_of(&old[end - 1], added->end, old[end - 1].end);
	for (size_t i = first; i < end; i++)
		binary_put(old[i].binary);
	memcpy(vector_splice(&space->regions, first, end - first, count), pieces,
	       count * sizeof(*pieces));
	space->id = event_new_id();
}

static void add_code(struct address_space *space, const struct code_range *range, u64 time_ns,
		     struct pin *pin)
{
	const struct region region = { range->start, range->end, range->offset,
				       binaries_get(&space->spaces->binaries, range, time_ns,
						    pin) };

	add_region(space, &region);
}

static bool add_listed_code(void *context, const struct code_range *range)
{
	struct address_space *space = context;
	struct pin none = NO_PIN;

	add_code(space, range, space->known_ns, &none);
	return space->regions.count < MAX_REGIONS / 2;
}

static void read_space(struct address_space *space)
{
	empty_space(space);
	space->known_ns = monotonic_ns();
	procfs_read_code(space->mapper.pid, add_listed_code, space);
	/* A kernel thread, or a process whose exit has been reported already. */
	if (!space->regions.count)
		remove_space(space->spaces, space);
}

static void read_all_spaces(struct spaces *spaces)
{
	DIR *processes = opendir("/proc");
	const struct dirent *entry;

	while (spaces->by_pid)
		remove_space(spaces, spaces->by_pid);
	spaces->scanned_ns = monotonic_ns();
	while (processes && (entry = readdir(processes)))
		if (atoi(entry->d_name) > 0)
			read_space(get_space(spaces, atoi(entry->d_name)));
	if (processes)
		closedir(processes);
}

static void open_perf_map(struct address_space *space, struct perf_map_owner *owner)
{
	if (owner->root < 0 || space->perf_map || space->spaces->nr_perf_maps == MAX_PERF_MAPS)
		return;
	space->perf_map = perf_map_create(owner);
	space->spaces->nr_perf_maps++;
	owner->root = -1;
}

/* The same id lets a child use the stacks that were named for its parent. */
static void fork_space(struct address_space *child, const struct address_space *parent)
{
	empty_space(child);
	if (!parent)
		return;
	child->mapper.parent_pid = parent->mapper.pid;
	child->known_ns = parent->known_ns;
	vector_for_each(region, &parent->regions)
		*vector_add(&child->regions) = part_of(region, region->start, region->end);
	if (!parent->sought_perf_map)
		child->id = parent->id;
}

static void apply(struct spaces *spaces, struct sighting *sighting)
{
	const struct report *report = &sighting->report;
	struct address_space *space;

	if (report->kind == REPORT_LOSS) {
		if (report->time_ns >= spaces->scanned_ns)
			read_all_spaces(spaces);
		return;
	}
	space = get_space(spaces, report->pid);
	if (report->kind == REPORT_EXIT)
		space->life = LIFE_EXITED;
	if (report->time_ns < max(space->known_ns, spaces->scanned_ns))
		return;
	if (report->kind == REPORT_FORK)
		fork_space(space, find_space(spaces, report->parent_pid));
	if (report->kind == REPORT_EXEC)
		empty_space(space);
	if (report->kind == REPORT_CODE) {
		add_code(space, &report->range, report->time_ns, &sighting->pin);
		open_perf_map(space, &sighting->owner);
	}
	if (space->regions.count > MAX_REGIONS)
		read_space(space);
}

static inline void advance(struct spaces *spaces, u64 time_ns)
{
	for (; spaces->applied < spaces->pending.all.count; spaces->applied++) {
		struct sighting *sighting = &spaces->pending.all.items[spaces->applied];

		if (likely(sighting->report.time_ns > time_ns))
			return;
		apply(spaces, sighting);
		sighting_deinit(sighting);
	}
}

/* A clock may give two reports the same time. Then they come in the order of a process's life. */
static int by_time(const void *first, const void *second)
{
	const struct report *a = first, *b = second;

	return compare(a->time_ns, b->time_ns) ?: compare(a->kind, b->kind);
}

void spaces_collect(struct spaces *spaces)
{
	size_t known = spaces->pending.all.count;

	lookout_take(spaces->lookout, &spaces->pending);
	if (spaces->pending.all.count == known)
		return;
	(void)vector_splice(&spaces->pending.all, 0, spaces->applied, 0);
	spaces->applied = 0;
	vector_sort(&spaces->pending.all, by_time);
}

void spaces_end_batch(struct spaces *spaces, u64 now_ns)
{
	advance(spaces, now_ns);
	for (struct address_space *space = spaces->by_pid, *next; space; space = next) {
		next = space->hh.next;
		if (space->life == LIFE_GONE)
			remove_space(spaces, space);
		else if (space->life == LIFE_EXITED && kill(space->mapper.pid, 0) && errno == ESRCH)
			space->life = LIFE_GONE;
	}
	binaries_sweep(&spaces->binaries, now_ns);
	spaces->batch++;
}

int spaces_restart(struct spaces *spaces, u64 time_ns)
{
	if (time_ns < spaces->restarted_ns)
		return 0;
	spaces->restarted_ns = monotonic_ns();
	if (lookout_restart(spaces->lookout))
		return -1;
	read_all_spaces(spaces);
	return 0;
}

/* Once in a batch, and only for a process that runs. */
static void refresh_perf_map(struct address_space *space)
{
	space->batch = space->spaces->batch;
	if (perf_map_refresh(space->perf_map))
		space->id = event_new_id();
}

struct address_space *spaces_find(struct spaces *spaces, s32 pid, u64 time_ns)
{
	struct address_space *space;

	advance(spaces, time_ns);
	space = find_space(spaces, pid);
	if (!space || time_ns < space->known_ns)
		return NULL;
	if (unlikely(space->sought_perf_map) && space->perf_map && space->batch != spaces->batch)
		refresh_perf_map(space);
	return space;
}

u64 address_space_id(const struct address_space *space)
{
	return space->id;
}

static const struct symbol *find_generated(struct address_space *space, u64 address)
{
	struct perf_map_owner owner = { .root = -1 };

	if (!space->sought_perf_map) {
		space->sought_perf_map = true;
		space->id = event_new_id();
		if (!space->perf_map && procfs_find_owner(space->mapper.pid, &owner))
			open_perf_map(space, &owner);
		close_scoped(&owner.root);
		if (space->perf_map)
			refresh_perf_map(space);
	}
	return space->perf_map ? perf_map_find(space->perf_map, address) : NULL;
}

static const struct symbol *unnamed_generated_code(void)
{
	const struct symbol unnamed = { .name = JIT_IMAGE,
					.image = image_intern(JIT_IMAGE, "", 0),
					.kind = SYMBOL_USER };

	return symbol_intern(&unnamed);
}

bool address_space_find(struct address_space *space, u64 address, enum site_use use,
			struct site *site)
{
	size_t at = vector_partition(region, &space->regions, region->end <= address);
	const struct region *region = &space->regions.items[at];
	const struct symbol *generated;

	if (at == space->regions.count || region->start > address)
		return false;
	if (region->binary) {
		*site = *binaries_find(&space->spaces->binaries, region, &space->mapper, address,
				       use);
		if (likely(site->is_read))
			return true;
	}
	/* Some compilers put their code in a file that is no program. */
	generated = find_generated(space, address);
	if (generated)
		*site = (struct site){ .symbol = generated, .address = address };
	else if (!region->binary)
		*site = (struct site){ .symbol = unnamed_generated_code() };
	return true;
}

struct spaces *spaces_create(void)
{
	struct lookout *lookout;
	struct spaces *spaces;

	if (!procfs_is_ours()) {
		fail("user stacks need the /proc of fpstat's own pid namespace; mount it, as 'unshare --mount-proc' does");
		return NULL;
	}
	lookout = lookout_create();
	if (!lookout)
		return NULL;
	spaces = xcalloc(1, sizeof(*spaces));
	spaces->lookout = lookout;
	read_all_spaces(spaces);
	return spaces;
}

void spaces_destroy(struct spaces *spaces)
{
	lookout_destroy(spaces->lookout);
	while (spaces->applied < spaces->pending.all.count)
		sighting_deinit(&spaces->pending.all.items[spaces->applied++]);
	free(spaces->pending.all.items);
	while (spaces->by_pid)
		remove_space(spaces, spaces->by_pid);
	binaries_clear(&spaces->binaries);
	free(spaces);
}
