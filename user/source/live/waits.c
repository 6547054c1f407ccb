// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/waits.h"

#include <string.h>

#include "base/id_hash.h"

#define PIECE_NS NSEC_PER_SEC

struct waiter {
	u32 host_tid;	  /* which every task has, also in a pid namespace */
	struct task task; /* holds references to its labels */
	char name[sizeof(((struct fpsample_task *)NULL)->comm) + 1];
	u64 left_ns;		/* when it left the CPU; 0 while it runs */
	u64 woken_ns;		/* 0 while it sleeps */
	u64 reported_ns;	/* up to when it has been reported */
	struct raw_stack stack; /* named only if the wait turns out long enough */
	VECTOR(__u64) words;	/* of that */
	u16 cpu;
	u8 context; /* until it is woken */
	UT_hash_handle hh;
};

static struct waiter *find_waiter(const struct waits *waits, u32 tid)
{
	struct waiter *waiter;

	HASH_FIND(hh, waits->waiters, &tid, sizeof(tid), waiter);
	return waiter;
}

static void remove_waiter(struct waits *waits, struct waiter *waiter)
{
	HASH_DEL(waits->waiters, waiter);
	labels_put(&waiter->task.labels);
	free(waiter->words.items);
	free(waiter);
}

/* Reports what is new of the phase from @from_ns to @to_ns. */
static int report_phase(struct waits *waits, struct waiter *waiter, struct event *event,
			enum context context, u64 from_ns, u64 to_ns, struct sink *sink)
{
	if (to_ns <= waiter->reported_ns)
		return 0;
	event->time_ns = to_ns;
	event->sample = (struct sample){
		.stack = stacks_find(waits->stacks, waiter->stack, waiter->task.pid, to_ns),
		.weight = to_ns - waiter->reported_ns,
		.context = context,
		.flags = waiter->reported_ns > from_ns ? SAMPLE_CONTINUED : 0,
	};
	waiter->reported_ns = to_ns;
	return sink_put(sink, event);
}

static __noinline int report(struct waits *waits, struct waiter *waiter, u64 now_ns,
			     struct sink *sink)
{
	struct event event = { .type = EVENT_WAIT, .cpu = waiter->cpu, .task = &waiter->task };
	u64 woken_ns = waiter->woken_ns ?: now_ns;

	if (report_phase(waits, waiter, &event, waiter->context, waiter->left_ns, woken_ns, sink))
		return -1;
	return report_phase(waits, waiter, &event, CONTEXT_RUNNABLE, woken_ns, now_ns, sink);
}

static void keep_task(struct waiter *waiter, const struct task *task)
{
	labels_get(&task->labels);
	labels_put(&waiter->task.labels);
	waiter->task = *task;
	waiter->task.name = strcpy(waiter->name, task->name);
}

static void begin_wait(struct waits *waits, const struct fpsample_switch *record,
		       const struct task *task)
{
	u32 host_tid = record->prev_tid ?: record->task.tid;
	struct waiter *waiter = find_waiter(waits, host_tid);
	u64 now_ns = record->record.time_ns;

	if (record->wait == FPSAMPLE_WAIT_DEAD || !record->stack.words) {
		if (waiter)
			remove_waiter(waits, waiter);
		return;
	}
	if (!waiter) {
		waiter = xcalloc(1, sizeof(*waiter));
		waiter->host_tid = host_tid;
		HASH_ADD(hh, waits->waiters, host_tid, sizeof(host_tid), waiter);
	}
	if (waiter->task.id != task->id)
		keep_task(waiter, task);
	waiter->left_ns = now_ns;
	waiter->reported_ns = now_ns;
	waiter->woken_ns = record->wait == FPSAMPLE_WAIT_RUNNABLE ? now_ns : 0;
	waiter->context = record->wait == FPSAMPLE_WAIT_UNINTERRUPTIBLE ? CONTEXT_UNINTERRUPTIBLE :
									  CONTEXT_SLEEPING;
	waiter->cpu = record->record.ring;
	waiter->stack = raw_stack_of(record, &record->stack, record->flags & FPSAMPLE_SWITCH_USER);
	vector_reserve(&waiter->words, waiter->stack.count);
	waiter->stack.words = memcpy(waiter->words.items, waiter->stack.words,
				     waiter->stack.count * sizeof(__u64));
}

int waits_switch(struct waits *waits, const struct fpsample_switch *record, const struct task *task,
		 struct sink *sink)
{
	struct waiter *next = find_waiter(waits, record->next_tid);
	u64 now_ns = record->record.time_ns;
	int err = 0;

	if (next && next->left_ns) {
		if (now_ns - next->left_ns >= waits->min_ns)
			err = report(waits, next, now_ns, sink);
		next->left_ns = 0;
	}
	begin_wait(waits, record, task);
	return err;
}

void waits_wakeup(struct waits *waits, const struct fpsample_wakeup *record)
{
	struct waiter *waiter = find_waiter(waits, record->tid);

	if (waiter && !waiter->woken_ns)
		waiter->woken_ns = record->record.time_ns;
}

int waits_sweep(struct waits *waits, u64 now_ns, bool final, struct sink *sink)
{
	u64 least_ns = final ? waits->min_ns : max(waits->min_ns, PIECE_NS);

	if (!final && now_ns < waits->next_sweep_ns)
		return 0;
	waits->next_sweep_ns = now_ns + PIECE_NS / 2;
	for (struct waiter *waiter = waits->waiters; waiter; waiter = waiter->hh.next)
		if (waiter->left_ns && now_ns >= waiter->left_ns + least_ns &&
		    report(waits, waiter, now_ns, sink))
			return -1;
	return 0;
}

void waits_forget(struct waits *waits)
{
	while (waits->waiters)
		remove_waiter(waits, waits->waiters);
}
