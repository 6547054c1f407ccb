// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/late.h"

#include "base/id_hash.h"
#include "base/text.h"

/* A recording does not tell which process made it. */
#define OWN_NAME "fpstat"

struct late_entry {
	struct late_thread thread;
	u32 key;     /* its tid, until another thread has that */
	u64 task_id; /* that it was last described by */
	UT_hash_handle hh;
};

static void free_worst(const struct worst *worst)
{
	actor_free(&worst->waiter);
	delay_free(&worst->delay);
}

static void forget_delays(struct late_thread *thread)
{
	vector_for_each(worst, &thread->worst)
		free_worst(worst);
	thread->worst.count = 0;
	histogram_clear(&thread->lengths);
}

static void remove_entry(struct late *late, struct late_entry *entry)
{
	HASH_DEL(late->entries, entry);
	forget_delays(&entry->thread);
	labels_put(&entry->thread.labels);
	free(entry->thread.worst.items);
	free(entry->thread.name);
	free(entry);
}

/* On an idle machine ours may be the only program that wakes, and nobody asked about it. */
static int standing_of(const struct late_thread *thread)
{
	if (!thread->lengths.count)
		return 0;
	if (!strcmp(thread->name, OWN_NAME))
		return 1;
	return thread->is_kernel ? 2 : 3 + (thread->priority > 0) + 2 * thread->is_favoured;
}

static int by_standing(const void *first, const void *second)
{
	const struct late_thread *a = *(void *const *)first, *b = *(void *const *)second;

	return compare(standing_of(b), standing_of(a))	       ?:
		       compare(late_max_ns(b), late_max_ns(a)) ?:
								 compare(a->tid, b->tid);
}

struct late_threads late_rank(const struct late *late)
{
	struct late_threads ranked = {};

	for (const struct late_entry *entry = late->entries; entry; entry = entry->hh.next)
		*vector_add(&ranked.list) = &entry->thread;
	vector_sort(&ranked.list, by_standing);
	return ranked;
}

static void drop_half(struct late *late)
{
	struct late_threads ranked = late_rank(late);

	for (size_t i = ranked.list.count / 2; i < ranked.list.count; i++) {
		remove_entry(late, container_of(ranked.list.items[i], struct late_entry, thread));
		late->dropped_threads++;
	}
	free(ranked.list.items);
}

static bool is_another_thread(const struct late_thread *thread, const struct task *task)
{
	const struct value *was = thread->labels.of[LABEL_PID], *is = task->labels.of[LABEL_PID];

	return thread->pid != task->pid || (was && is && was != is);
}

static struct late_entry *find_entry(struct late *late, const struct task *task)
{
	const u32 key = task->tid;
	struct late_entry *entry;

	HASH_FIND(hh, late->entries, &key, sizeof(key), entry);
	if (entry && !is_another_thread(&entry->thread, task))
		return entry;
	if (entry) {
		/* No tid has the top bit. */
		HASH_DEL(late->entries, entry);
		entry->key |= 1U << 31;
		HASH_ADD(hh, late->entries, key, sizeof(key), entry);
	}
	if (HASH_COUNT(late->entries) >= LATE_MAX_THREADS)
		drop_half(late);
	entry = xcalloc(1, sizeof(*entry));
	entry->key = key;
	entry->thread = (struct late_thread){ .pid = task->pid,
					      .tid = task->tid,
					      .priority = PRIORITY_NONE };
	HASH_ADD(hh, late->entries, key, sizeof(key), entry);
	return entry;
}

static __noinline void describe(const struct late *late, struct late_thread *thread,
				const struct task *task)
{
	const struct value *process = task->labels.of[LABEL_PID];

	free(thread->name);
	thread->name = text_clean(xstrdup(task->name));
	if (!process)
		return;
	labels_get(&task->labels);
	labels_put(&thread->labels);
	thread->labels = task->labels;
	thread->is_favoured = late->favoured_parent &&
			      value_descends_from(process->creator, late->favoured_parent);
}

static u32 worst_wanted(const struct late *late)
{
	if (late->nr_worst)
		return late->nr_worst;
	return HASH_COUNT(late->entries) == 1 ? LATE_FEW_WORST : 1;
}

static bool is_among_worst(const struct late *late, const struct late_thread *thread, u64 length_ns)
{
	u32 wanted = worst_wanted(late);

	return thread->worst.count < wanted ||
	       length_ns > thread->worst.items[wanted - 1].length_ns;
}

static __noinline void keep_worst(struct late *late, struct late_thread *thread,
				  const struct event *event)
{
	const struct frame marker = { .symbol = symbol_for_marker(MARKER_NOT_SPLIT) };
	const struct actor nobody = { .task = { .pid = -1, .tid = -1, .name = "" },
				      .stack = { .depth = 1, .frames = &marker },
				      .priority = PRIORITY_NONE };
	const struct delay_part whole = { .ns = event->sample.weight,
					  .chain = &nobody,
					  .chain_length = 1,
					  .cause = CAUSE_UNEXPLAINED,
					  .cpu = CPU_UNKNOWN };
	const struct actor waiter = { .task.name = "", .stack = *event->sample.stack };
	struct delay delay = *event->delay;
	size_t at;

	if (!delay.nr_parts) {
		delay.parts = &whole;
		delay.nr_parts = 1;
	}
	while (thread->worst.count >= worst_wanted(late))
		free_worst(&thread->worst.items[--thread->worst.count]);
	at = vector_partition(worst, &thread->worst, worst->length_ns >= whole.ns);
	*vector_splice(&thread->worst, at, 0, 1) = (struct worst){
		.end = coverage_occasion(&late->coverage, event->time_ns),
		.length_ns = whole.ns,
		.cpu = event->cpu,
		.waiter = actor_copy(&waiter),
		.delay = delay_copy(&delay),
	};
}

/* A real-time thread mostly starts and ends as an ordinary one, and then has no deadline to meet. */
static bool heed_priority(struct late_thread *thread, s8 priority)
{
	if (thread->priority > 0 && priority <= 0) {
		thread->as_ordinary++;
		return false;
	}
	if (thread->priority <= 0 && priority > 0) {
		thread->as_ordinary += thread->lengths.count;
		forget_delays(thread);
	}
	thread->priority = priority;
	return true;
}

static int late_put(struct sink *sink, struct event *event)
{
	struct late *late = container_of(sink, struct late, sink);
	struct late_thread *thread;
	struct late_entry *entry;

	/* Those outside our pid namespace cannot be told apart. */
	if (!coverage_take(&late->coverage, event) || event->delay->flags & DELAY_NOT_LATE ||
	    event->task->tid <= 0)
		return 0;
	entry = find_entry(late, event->task);
	thread = &entry->thread;
	if (entry->task_id != event->task->id)
		describe(late, thread, event->task);
	entry->task_id = event->task->id;
	thread->is_kernel |= !!(event->delay->flags & DELAY_OF_KERNEL);
	if (!heed_priority(thread, event->delay->priority))
		return 0;
	if (event->delay->flags & DELAY_VOID) {
		thread->voided++;
		return 0;
	}
	histogram_add(&thread->lengths, event->sample.weight);
	if (is_among_worst(late, thread, event->sample.weight)) {
		delay_ask(event, DETAIL_ALL);
		keep_worst(late, thread, event);
	}
	return 0;
}

void late_init(struct late *late, u32 nr_worst, s32 favoured_parent)
{
	*late = (struct late){ .sink.put = late_put,
			       .nr_worst = nr_worst,
			       .favoured_parent = favoured_parent };
}

void late_deinit(struct late *late)
{
	while (late->entries)
		remove_entry(late, late->entries);
	coverage_clear(&late->coverage);
}
