// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/delays/lives.h"

/* A sleep, the waking, and the wait for a CPU. */
#define SPELLS_OF_A_WAIT 3
/* The bits of a time in nanoseconds that are below about a second. */
#define EPOCH_SHIFT 30

struct life *lives_add(struct lives *lives, u32 host_tid, const struct fpsample_task *raw)
{
	struct life *life = xcalloc(1, sizeof(*life));

	life->host_tid = host_tid;
	life->raw = *raw;
	life->nr_spells = 1;
	HASH_ADD(hh, lives->all, host_tid, sizeof(host_tid), life);
	return life;
}

static void lives_remove(struct lives *lives, struct life *life)
{
	life_end_wait(life);
	HASH_DEL(lives->all, life);
	labels_put(&life->task.labels);
	free(life);
}

void lives_bury(struct lives *lives, struct life *life)
{
	u32 *grave = &lives->dead[lives->nr_dead++ % LIVES_DEAD];
	struct life *oldest = lives_find(lives, *grave);

	life_end_wait(life);
	life->task.id = 0;
	/* Its id may be in use again. */
	if (oldest && oldest != life && life_now(oldest)->state == STATE_DEAD)
		lives_remove(lives, oldest);
	*grave = life->host_tid;
}

void lives_clear(struct lives *lives)
{
	while (lives->all)
		lives_remove(lives, lives->all);
}

void lives_renew_stacks(struct lives *lives, struct history *history)
{
	lives_for_each(life, lives) {
		struct kept_stack *stack = &life_now(life)->stack;
		u64 old_position = stack->position;

		if (life_now(life)->state == STATE_DEAD)
			continue;
		history_renew(history, stack);
		for (u64 back = 2; back <= min(life->nr_spells, (u64)SPELLS_OF_A_WAIT); back++)
			if (life_spell(life, life->nr_spells - back)->stack.position ==
			    old_position)
				life_spell(life, life->nr_spells - back)->stack = *stack;
		if (life->wait.from_ns) {
			history_renew(history, &life->wait.stack);
			history_renew(history, &life->wait.waker.stack);
		}
	}
}

void life_describe(struct life *life, const struct fpsample_task *raw, const struct thread *thread)
{
	labels_get(&thread->task.labels);
	labels_put(&life->task.labels);
	life->raw = *raw;
	life->task = thread->task;
	life->task.name = strcpy(life->name, thread->name);
	life->is_kernel = thread->flags & FPSAMPLE_PROCESS_KERNEL;
}

void life_end_wait(struct life *life)
{
	struct wait *wait = &life->wait;

	if (wait->lock)
		LIST_REMOVE(life, lock_link);
	wait->from_ns = wait->to_ns = wait->lock = wait->waker.time_ns = 0;
	wait->lock_type = LOCK_NONE;
}

static void age_lengths(struct life *life, u64 now_ns)
{
	u64 epoch = now_ns >> EPOCH_SHIFT;

	if (epoch <= life->longest_epoch)
		return;
	for (size_t i = 0; i < LIFE_LONGEST; i++)
		life->longest_ns[i] >>= min(epoch - life->longest_epoch, (u64)63);
	life->longest_epoch = epoch;
}

bool life_note_length(struct life *life, u64 length_ns, u64 now_ns)
{
	u64 *longest_ns = life->longest_ns;
	size_t at = LIFE_LONGEST - 1;

	age_lengths(life, now_ns);
	/* From now on it is judged only as such, and what came before was mostly far longer. */
	if (life->own_priority > 0 && !life->was_real_time) {
		life->was_real_time = true;
		memset(life->longest_ns, 0, sizeof(life->longest_ns));
	}
	if (length_ns <= longest_ns[at])
		return false;
	for (; at && longest_ns[at - 1] < length_ns; at--)
		longest_ns[at] = longest_ns[at - 1];
	longest_ns[at] = length_ns;
	return true;
}
