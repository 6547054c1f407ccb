/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each thread has done lately, and what it is waiting for. */
#ifndef FPSTAT_SOURCE_LIVE_DELAYS_LIVES_H
#define FPSTAT_SOURCE_LIVE_DELAYS_LIVES_H

#include <sys/queue.h>

#include "base/id_hash.h"
#include "event/delay.h"
#include "source/live/delays/history.h"
#include "source/live/threads.h"

#define LIFE_SPELLS 64
/* So many of a thread's longest delays are notable. */
#define LIFE_LONGEST 5
/* The dead are remembered for a while, since one may have held a lock. */
#define LIVES_DEAD 256

enum state {
	STATE_UNKNOWN,
	STATE_RUNNING,
	STATE_ASLEEP,
	STATE_WAKING, /* on its way to a CPU's queue */
	STATE_QUEUED,
	STATE_DEAD,
};

enum spell_flags {
	SPELL_IN_LOCK = 1 << 0,
	SPELL_FUTEX = 1 << 1,
	SPELL_PI_FUTEX = 1 << 2,
	SPELL_THROTTLED = 1 << 3,
	SPELL_NOTICED = 1 << 4, /* QUEUED: its CPU knew at once that it had to switch */
	SPELL_HANDED = 1 << 5,	/* WAKING: @cpu was told to finish the waking */
};

/* A time in one state, which lasts until the next spell. */
struct spell {
	u64 from_ns;
	struct kept_stack stack; /* where the thread last left a CPU, or began to wait for a lock */
	u32 holder;		 /* of that lock; 0 if unknown */
	u16 cpu;
	u8 state;
	u8 flags;
	s8 priority;
};

/* A delay in progress. */
struct wait {
	u64 from_ns; /* 0 for none */
	u64 to_ns;   /* 0 until the thread has its CPU */
	u8 start;
	u8 lock_type;
	u32 holder;
	u64 lock;	     /* the address of a kernel lock; 0 for none */
	u64 timer_latest_ns; /* the timer's deadline plus its slack */
	bool timer_is_put_off;
	struct kept_stack stack;
	struct moment waker; /* its time is 0 for none */
};

struct life {
	u32 host_tid;
	struct fpsample_task raw;
	struct task task; /* holds references to its labels. Its id is 0 until it is described */
	char name[sizeof(((struct fpsample_task *)NULL)->comm) + 1];
	bool is_kernel;
	bool is_woken_early; /* by wait.waker, while it was still on its way to sleep */
	s8 own_priority;
	struct wait wait;
	u64 longest_ns[LIFE_LONGEST]; /* in falling order, as of @longest_epoch */
	u64 longest_epoch;
	bool was_real_time;
	LIST_ENTRY(life) lock_link; /* while wait.lock is set */
	UT_hash_handle hh;
	u64 nr_spells; /* ever; spell n is at n % LIFE_SPELLS. The first is STATE_UNKNOWN */
	struct spell spells[LIFE_SPELLS];
};

/* All zeroes is an empty one. */
struct lives {
	struct life *all;
	LIST_HEAD(locked_out, life) locked_out;
	u32 dead[LIVES_DEAD];
	u32 nr_dead;
};

#define lives_for_each(life, lives) \
	for (struct life *life = (lives)->all; life; life = life->hh.next)

static inline struct life *lives_find(const struct lives *lives, u32 host_tid)
{
	struct life *life;

	HASH_FIND(hh, lives->all, &host_tid, sizeof(host_tid), life);
	return life;
}

struct life *lives_add(struct lives *lives, u32 host_tid, const struct fpsample_task *raw);
void lives_bury(struct lives *lives, struct life *life);
void lives_clear(struct lives *lives);
/* Keeps the stacks of threads that are off their CPU from being pushed out of @history. */
void lives_renew_stacks(struct lives *lives, struct history *history);

void life_describe(struct life *life, const struct fpsample_task *raw, const struct thread *thread);
/* Forgets the delay in progress. */
void life_end_wait(struct life *life);
/* Whether a delay is among the thread's longest. Those count for half as much with each second. */
bool life_note_length(struct life *life, u64 length_ns, u64 now_ns);

static inline void life_begin_wait(struct life *life, enum delay_start start, u64 from_ns,
				   struct kept_stack stack)
{
	life->wait.from_ns = from_ns;
	life->wait.to_ns = 0;
	life->wait.start = start;
	life->wait.stack = stack;
}

static inline struct spell *life_spell(struct life *life, u64 index)
{
	return &life->spells[index % LIFE_SPELLS];
}

static inline struct spell *life_now(struct life *life)
{
	return life_spell(life, life->nr_spells - 1);
}

/* The new spell is otherwise like the last, with the flags and the holder of any wait for a lock. */
static inline struct spell *life_enter(struct life *life, enum state state, u64 now_ns)
{
	const struct spell *last = life_now(life);
	struct spell *spell = life_spell(life, life->nr_spells++);

	*spell = *last;
	/* Two CPUs' records can have the same time, and a wake-up may be noticed late. */
	spell->from_ns = max(now_ns, last->from_ns);
	spell->state = state;
	spell->flags = life->wait.lock ? SPELL_IN_LOCK : 0;
	spell->holder = life->wait.lock ? life->wait.holder : 0;
	return spell;
}

#endif
