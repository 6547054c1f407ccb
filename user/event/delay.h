/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an EVENT_DELAY adds to its sample: why a thread ran late, or waited for a lock. The event's
 * time is the end, the sample's weight is the length, and its stack is where the thread waited.
 * Recordings store the values of these enums.
 */
#ifndef FPSTAT_EVENT_DELAY_H
#define FPSTAT_EVENT_DELAY_H

#include "event/event.h"

enum cause {
	CAUSE_UNEXPLAINED,
	CAUSE_MASKED,
	CAUSE_HARDIRQ,
	CAUSE_SOFTIRQ,
	CAUSE_PREEMPT_OFF,
	CAUSE_OTHER_TASK,
	CAUSE_LOCK,
	CAUSE_THROTTLED,
	CAUSE_IDLE_EXIT,
	CAUSE_SCHEDULER,
	CAUSE_COUNT
};

enum delay_start {
	START_WAKE_UP,
	START_TIMER,
	START_LOCK,
	START_PREEMPTION,
	START_COUNT
};

enum lock_type {
	LOCK_NONE,
	LOCK_SPINLOCK,
	LOCK_RWLOCK,
	LOCK_MUTEX,
	LOCK_RT_MUTEX,
	LOCK_RWSEM_READ,
	LOCK_RWSEM_WRITE,
	LOCK_PERCPU_RWSEM,
	LOCK_SEMAPHORE,
	LOCK_FUTEX,	 /* of any use, such as a condition variable */
	LOCK_FUTEX_LOCK, /* that is known to be a program's lock */
	LOCK_TYPE_COUNT
};

/* What a lock's holder did while another waited. */
enum doing {
	DOING_UNKNOWN,
	DOING_RUNNING,
	DOING_ASLEEP,
	DOING_RUNNABLE,
	DOING_WAITING, /* for another lock */
	DOING_COUNT
};

extern const char *const cause_names[CAUSE_COUNT];
extern const char *const start_names[START_COUNT];
extern const char *const lock_type_names[LOCK_TYPE_COUNT];
extern const char *const doing_names[DOING_COUNT];

/* A higher priority runs first. From 1 to 99 they are real-time; below 0, -21 less the nice value. */
#define PRIORITY_DEADLINE 100
#define PRIORITY_NONE INT8_MIN

/* The only frames of parts that no code is to blame for. */
#define MARKER_SLACK "[timer-slack]"
#define MARKER_PUT_OFF "[timers-put-off]"
#define MARKER_RT_THROTTLING "[rt-throttling]"
#define MARKER_QUOTA "[cgroup-quota]"
#define MARKER_RUNTIME "[deadline-runtime]"
#define MARKER_FORGOTTEN "[too-long-ago]"
#define MARKER_NOT_SPLIT "[not-split]"
/* The outermost frame of a softirq: "NAME]". */
#define MARKER_VECTOR "[softirq:"

/* A task, an interrupt or nobody, and what it ran. */
struct actor {
	struct task task; /* without labels. Unless it is a thread, its name is a marker or "" */
	struct stack stack;
	s8 priority;
	u8 doing;
	bool is_nearby; /* no stack was taken meanwhile, so this is from just before or after */
};

/* All that one culprit added to a delay by one cause, perhaps in several stretches. */
struct delay_part {
	u64 ns;
	u64 offset_ns;		   /* of its first stretch, from the start of the delay */
	u64 doing_ns[DOING_COUNT]; /* of a lock's holder */
	/* The culprit. If that is a holder who could not go on, then who held it up, and so on. */
	const struct actor *chain;
	u8 chain_length; /* at least 1 */
	u8 cause;
	u16 cpu;
};

enum delay_flags {
	DELAY_VOID = 1 << 0, /* records were lost meanwhile, so not even its length is known */
	DELAY_UNFINISHED = 1 << 1, /* the thread was still waiting when sampling ended */
	DELAY_NOT_LATE = 1 << 2,   /* only a wait for a lock: an interrupt's, or on any futex */
	DELAY_OF_KERNEL = 1 << 3,  /* the thread is the kernel's */
};

enum detail {
	DETAIL_USUAL, /* the lock and its holders, and the other parts if the delay is notable */
	DETAIL_ALL,
};

/* Call delay_ask() before looking past the first four fields, or at the sample's stack. */
struct delay {
	u8 start;
	u8 flags;
	s8 priority; /* the thread's own, without what it has inherited */
	u8 lock_type;
	const char *lock_name;	   /* its symbol, interned; NULL if it has none */
	const struct actor *waker; /* NULL if there is none */
	/* They add up to the length, and the longest is first. Most short delays have none. */
	const struct delay_part *parts;
	u32 nr_parts;
	void (*work_out)(struct event *event, enum detail detail); /* NULL if there is no more */
};

/*
 * Details are most of what a delay costs, so a live source works them out only for a sink that asks.
 * The first to ask decides. It may change the event's task and stack.
 */
static inline void delay_ask(struct event *event, enum detail detail)
{
	if (event->delay->work_out)
		event->delay->work_out(event, detail);
}

/* Without details, there is no more to it than its first three fields and its length. */
static inline bool delay_has_details(const struct delay *delay)
{
	return delay->nr_parts || delay->lock_type;
}

static inline bool lock_is_futex(enum lock_type type)
{
	return type == LOCK_FUTEX || type == LOCK_FUTEX_LOCK;
}

#define DELAY_MAX_PARTS 24
#define DELAY_MAX_CHAIN 5
#define DELAY_MAX_FRAMES 256 /* of one actor; the outermost are left out */
/* The thread itself and its waker are the two. */
#define DELAY_MAX_ACTORS (DELAY_MAX_PARTS * DELAY_MAX_CHAIN + 2)

/* Room for a source to put one delay together in. */
struct delay_draft {
	struct delay_part parts[DELAY_MAX_PARTS];
	u32 nr_actors; /* set it to 0 for the next delay */
	struct actor actors[DELAY_MAX_ACTORS];
	char names[DELAY_MAX_ACTORS][32];
	struct frame frames[DELAY_MAX_ACTORS][DELAY_MAX_FRAMES];
};

/* Adds an actor, after the last, with copies of both. It is doing DOING_UNKNOWN at PRIORITY_NONE. */
struct actor *draft_add_actor(struct delay_draft *draft, const struct task *task,
			      const struct stack *stack);
/* Adds an outermost frame to the last actor. */
void draft_add_marker(struct delay_draft *draft, const char *name);

/* For what has to outlast its event. */
struct actor actor_copy(const struct actor *actor);
void actor_free(const struct actor *copy);
struct delay delay_copy(const struct delay *delay);
void delay_free(const struct delay *copy);

/* The innermost frame that is code; failing that, the innermost marker; or NULL. */
const struct function *actor_function(const struct actor *actor);
/* What a lock is called: its symbol, or else after the code that waited at @stack. To be freed. */
char *lock_describe(const struct delay *delay, const struct stack *stack);

#endif
