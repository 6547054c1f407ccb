// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/delays/contention.h"

_Static_assert(LOCK_SPINLOCK == FPSAMPLE_LOCK_SPINLOCK + 1 &&
		       LOCK_SEMAPHORE == FPSAMPLE_LOCK_SEMAPHORE + 1,
	       "types of lock are copied");

/* The kernel tells each waiter who holds the lock only as it begins to wait. */
static void pass_on(struct tracker *self, u64 lock, u32 holder)
{
	for (struct life *life = LIST_FIRST(&self->lives.locked_out); life;
	     life = LIST_NEXT(life, lock_link)) {
		if (life->wait.lock != lock || life->wait.holder == holder)
			continue;
		life->wait.holder = holder;
		if (life_now(life)->state == STATE_RUNNING || life_now(life)->state == STATE_ASLEEP)
			life_enter(life, life_now(life)->state, self->now_ns);
	}
}

void contention_wait(struct tracker *self, const struct fpsample_step *step)
{
	const struct fpsample_step_lock *lock = (const void *)(step + 1);
	u32 holder = lock->holder.host_tid;
	struct moment moment;
	struct life *life;

	history_observe(&self->history, step, &moment);
	if (lock->type == FPSAMPLE_LOCK_SPINLOCK || lock->type == FPSAMPLE_LOCK_RWLOCK) {
		struct spin *spin = &self->cpus[moment.cpu].spins[moment.level];

		/* An rwlock's waiters queue on a spinlock. */
		if (!spin->lock)
			*spin = (struct spin){ lock->address, lock->type + 1, moment };
		return;
	}
	if (!step->host_tid || !lock->address)
		return;
	life = tracker_life_of_step(self, step);
	if (holder)
		tracker_life_of_peer(self, &lock->holder);
	if (!life->wait.lock) {
		life_end_wait(life);
		life_begin_wait(life, START_LOCK, self->now_ns, moment.stack);
		life->wait.lock = lock->address;
		life->wait.lock_type =
			lock->type <= FPSAMPLE_LOCK_SEMAPHORE ? lock->type + 1 : LOCK_SEMAPHORE;
		life->wait.holder = holder;
		LIST_INSERT_HEAD(&self->lives.locked_out, life, lock_link);
		life_enter(life, STATE_RUNNING, self->now_ns)->stack = moment.stack;
	}
	if (holder)
		pass_on(self, life->wait.lock, holder);
}

static __noinline int finish_spin(struct tracker *self, struct spin *spin,
				  const struct fpsample_step *step)
{
	const struct thread *thread = threads_find(self->threads, step->record.ring, &step->task);
	const struct life *life = lives_find(&self->lives, step->host_tid);
	const struct span span = { spin->start.time_ns, self->now_ns };
	struct delay_part part = { .ns = span_ns(span),
				   .doing_ns[DOING_UNKNOWN] = span_ns(span),
				   .chain_length = 1,
				   .cause = CAUSE_LOCK,
				   .cpu = CPU_UNKNOWN };
	struct delay delay = {
		.start = START_LOCK,
		.flags = thread->flags & FPSAMPLE_PROCESS_KERNEL ? DELAY_OF_KERNEL : 0,
		.priority = step->own_priority,
		.lock_type = spin->type,
		.lock_name = actors_lock_name(&self->actors, spin->lock),
		.parts = &part,
		.nr_parts = 1,
	};
	const struct actor *waiter;

	spin->lock = 0;
	/* Within another wait, its time is that one's. */
	if (spin->start.level != LEVEL_TASK || !step->host_tid || (life && life->wait.from_ns))
		delay.flags |= DELAY_NOT_LATE;
	self->actors.draft.nr_actors = 0;
	waiter = actors_add_maker(&self->actors, &spin->start);
	part.chain = actors_add_nobody(&self->actors, NULL);
	return tracker_deliver(
		self,
		spin->start.level == LEVEL_TASK ?
			&threads_find(self->threads, step->record.ring, &step->task)->task :
			&waiter->task,
		step->record.ring, span, &waiter->stack, &delay);
}

static bool has_one_holder(enum lock_type type)
{
	return type == LOCK_MUTEX || type == LOCK_RT_MUTEX || type == LOCK_RWSEM_WRITE;
}

int contention_done(struct tracker *self, const struct fpsample_step *step)
{
	const struct fpsample_step_lock *lock = (const void *)(step + 1);
	struct life *life = lives_find(&self->lives, step->host_tid);
	struct spin *spins = self->cpus[step->record.ring].spins;
	u32 holder;

	for (int level = LEVEL_HARDIRQ; level >= 0; level--)
		if (spins[level].lock && spins[level].lock == lock->address)
			return finish_spin(self, &spins[level], step);
	if (!life || !life->wait.lock || life->wait.lock != lock->address)
		return 0;
	holder = has_one_holder(life->wait.lock_type) ? life->host_tid : 0;
	life->own_priority = step->own_priority;
	life->wait.to_ns = self->now_ns;
	if (tracker_finish_wait(self, life, 0))
		return -1;
	life_enter(life, STATE_RUNNING, self->now_ns);
	if (!lock->result)
		pass_on(self, lock->address, holder);
	return 0;
}

bool contention_begin_futex_lock(struct tracker *self, struct life *life, u32 holder)
{
	struct spell *sleep = life_now(life);

	if (!(sleep->flags & SPELL_PI_FUTEX) &&
	    !actors_is_user_lock(&self->actors, life->raw.pid, sleep->stack, sleep->from_ns))
		return false;
	sleep->flags |= SPELL_IN_LOCK;
	sleep->holder = holder;
	life_begin_wait(life, START_LOCK, sleep->from_ns, sleep->stack);
	life->wait.lock_type = LOCK_FUTEX_LOCK;
	return true;
}

/* A futex has no owner in the kernel, but whoever wakes a lock's waiter has just let go of it. */
int contention_wake_futex(struct tracker *self, struct life *life)
{
	if (contention_begin_futex_lock(self, life, life->wait.waker.host_tid) ||
	    life_now(life)->from_ns < self->blind_until_ns)
		return 0;
	return tracker_deliver_futex(self, life);
}
