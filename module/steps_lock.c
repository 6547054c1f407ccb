// SPDX-License-Identifier: GPL-2.0-only
/* The steps of a wait for a lock, and who holds it. */
#include "steps.h"

#include <linux/mutex.h>
#include <linux/rtmutex.h>
#include <linux/rwsem.h>
#include <trace/events/lock.h>

#include "compat.h"

static enum fpsample_lock_type type_of(unsigned int flags)
{
	if (flags & LCB_F_MUTEX)
		return FPSAMPLE_LOCK_MUTEX;
	if (flags & LCB_F_PERCPU)
		return FPSAMPLE_LOCK_PERCPU_RWSEM;
	if (flags & LCB_F_SPIN)
		return flags == LCB_F_SPIN ? FPSAMPLE_LOCK_SPINLOCK : FPSAMPLE_LOCK_RWLOCK;
	if (flags & LCB_F_READ)
		return FPSAMPLE_LOCK_RWSEM_READ;
	if (flags & LCB_F_WRITE)
		return FPSAMPLE_LOCK_RWSEM_WRITE;
	return flags & LCB_F_RT ? FPSAMPLE_LOCK_RT_MUTEX : FPSAMPLE_LOCK_SEMAPHORE;
}

static unsigned long rt_mutex_holder(const struct rt_mutex_base *lock)
{
	return (unsigned long)READ_ONCE(lock->owner) & ~FPSAMPLE_RT_MUTEX_FLAGS;
}

/* The address of the one task that holds @lock, or 0. The flags tell what @lock is. */
static unsigned long holder_of(const void *lock, unsigned int flags)
{
	switch (flags) {
	case LCB_F_RT:
		return rt_mutex_holder(lock);
#ifdef CONFIG_PREEMPT_RT
	/* A writer that gets this far holds the mutex itself, and waits for readers. */
	case LCB_F_RT | LCB_F_READ:
		return rt_mutex_holder(&((const struct rwbase_rt *)lock)->rtmutex);
#else
	case LCB_F_MUTEX:
	case LCB_F_MUTEX | LCB_F_SPIN:
		return atomic_long_read(&((const struct mutex *)lock)->owner) &
		       ~FPSAMPLE_MUTEX_FLAGS;
	case LCB_F_READ:
	case LCB_F_WRITE: {
		unsigned long owner = atomic_long_read(&((const struct rw_semaphore *)lock)->owner);

		/* Readers leave their address behind, and may be long gone. */
		return owner & FPSAMPLE_RWSEM_READER_OWNED ? 0 : owner & ~FPSAMPLE_RWSEM_FLAGS;
	}
#endif
	default:
		return 0;
	}
}

static void on_wait(void *writers, void *lock, unsigned int flags)
{
	const struct task_struct *holder;
	struct fpsample_step_lock *out;
	struct fpsample_draft draft;

	/* With lockdep, every mutex is taken by this path, even a free one. */
	if (flags == (LCB_F_MUTEX | LCB_F_SPIN) && !holder_of(lock, flags))
		return;
	out = fpsample_step_begin(&draft, writers, FPSAMPLE_STEP_LOCK_WAIT, sizeof(*out));
	if (!out)
		return;
	*out = (struct fpsample_step_lock){ .address = (u64)lock, .type = type_of(flags) };
	/* With interrupts off, a holder that lets go and exits is not freed yet. */
	holder = (const struct task_struct *)holder_of(lock, flags);
	if (holder && holder != current)
		fpsample_step_describe(&out->holder, &draft, holder);
	fpsample_step_commit_with_stack(&draft);
}

static void on_done(void *writers, void *lock, int result)
{
	struct fpsample_step_lock *out;
	struct fpsample_draft draft;

	out = fpsample_step_begin(&draft, writers, FPSAMPLE_STEP_LOCK_DONE, sizeof(*out));
	if (!out)
		return;
	*out = (struct fpsample_step_lock){ .address = (u64)lock, .result = result };
	fpsample_step_commit(&draft);
}

const struct fpsample_probe fpsample_lock_steps[] = {
	FPSAMPLE_PROBE(contention_begin, on_wait),
	FPSAMPLE_PROBE(contention_end, on_done),
	{},
};
