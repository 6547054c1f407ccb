/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What sources tell views. An event, its task and its stack last only for the call that delivers
 * them; symbols and interned strings last for good. Recordings store the values of these enums.
 */
#ifndef FPSTAT_EVENT_EVENT_H
#define FPSTAT_EVENT_EVENT_H

#include "event/label.h"
#include "event/symbol.h"

#define STACK_MAX_DEPTH 4096
#define INSTRUCTION_BYTES 4
#define MAX_CPUS 1024
#define CPU_UNKNOWN 0xffff

struct frame {
	/*
	 * The innermost frame, each one after MARKER_EXCEPTION or MARKER_SIGNAL, and the user code
	 * that entered the kernel hold an exact PC. The others hold a return address, and the symbol
	 * of the call before it. 0 if unknown.
	 */
	u64 address;
	const struct symbol *symbol; /* never NULL */
};

/*
 * Stacks and tasks with the same id are equal, so work done for one can be cached. Equal ones may
 * have different ids. Take each id from event_new_id().
 */
struct stack {
	u64 id;
	u32 depth; /* at most STACK_MAX_DEPTH; 0 for user code that was not walked */
	const struct frame *frames; /* innermost first */
	/* Optional: its outermost frames are those of another stack, which many share. */
	u64 outer_id;
	u32 outer_depth;
};

static inline struct stack stack_new(const struct frame *frames, u32 depth)
{
	return (struct stack){ .id = event_new_id(), .depth = depth, .frames = frames };
}

/* The index of the innermost frame of user code, or the stack's depth. */
u32 stack_find_user(const struct stack *stack);
/* The instruction that the frame at @index stands for: for a return address, the call before it. */
u64 stack_instruction(const struct stack *stack, u32 index);

struct task {
	u64 id;
	s32 pid, tid;	      /* -1 if unknown */
	const char *name;     /* untrusted bytes; "" if unknown */
	struct labels labels; /* whoever delivers the task holds the references */
};

static inline struct task task_new(s32 pid, s32 tid, const char *name)
{
	return (struct task){ .id = event_new_id(), .pid = pid, .tid = tid, .name = name };
}

/* @task with one label changed, and mostly the same id each time. It takes no reference. */
struct task task_relabel(const struct task *task, enum label label, const struct value *value);

enum context {
	CONTEXT_USER = 0,
	CONTEXT_TASK = 1, /* the kernel, on a task's behalf */
	CONTEXT_SOFTIRQ = 2,
	CONTEXT_IDLE = 3,
	CONTEXT_HARDIRQ = 4,
	CONTEXT_SLEEPING = 5, /* these three are of waits */
	CONTEXT_UNINTERRUPTIBLE = 6,
	CONTEXT_RUNNABLE = 7,
	CONTEXT_UNEXPLAINED = 8, /* the tick was late, and nothing was seen that held it up */
	CONTEXT_GUEST = 9,	 /* of KVM */
	CONTEXT_UNKNOWN = 10, /* another tool's file does not show whether it was user or kernel */
	CONTEXT_COUNT
};

extern const char *const context_names[CONTEXT_COUNT];

static inline bool context_is_wait(enum context context)
{
	return context >= CONTEXT_SLEEPING && context <= CONTEXT_RUNNABLE;
}

static inline bool context_is_kernel(enum context context)
{
	return context == CONTEXT_TASK || context == CONTEXT_SOFTIRQ || context == CONTEXT_HARDIRQ;
}

#define MAX_UNMASK_DISTANCE 16

enum sample_flags {
	SAMPLE_AFTER_UNMASK = 1 << 0, /* the instruction before the PC unmasks interrupts */
	SAMPLE_AFTER_IRQ = 1 << 1,    /* the CPU served other interrupts since its last tick */
	SAMPLE_MASKED = 1 << 2,	      /* set by the lateness stage: time with interrupts off */
	SAMPLE_CONTINUED = 1 << 3,    /* a later piece of a wait that is reported each second */
	SAMPLE_IN_GUEST = 1 << 4,     /* the task was running a KVM guest */
	SAMPLE_DIGESTED = 1 << 5, /* a history's sum of single ticks; late_ns is their most, or 0 */
};

/* A history adds up the ticks of an idle CPU for so long. */
#define IDLE_SUM_NS (5 * NSEC_PER_SEC)

/* EVENT_SAMPLE, and EVENT_WAIT, whose time is the end of the wait. */
struct sample {
	const struct stack *stack;
	u64 weight;  /* in the source's unit; for a wait, in nanoseconds */
	u32 late_ns; /* since the tick was due, less any handlers that were served first */
	u32 missed; /* further ticks that fell due meanwhile, until the lateness stage weighs them */
	u8 context;
	u8 flags;
	u8 unmask_distance;   /* from an unmasking instruction to the PC, if 2 or more; else 0 */
	u32 irq;	      /* with @irq_name, the handler during which the tick fell due */
	const char *irq_name; /* interned; NULL for none */
};

/* Counted since the last such event. */
struct loss {
	u64 full;      /* ticks that found the ring full */
	u64 missed;    /* ticks that never fired */
	u64 throttled; /* ticks skipped to spare the CPU */
	u64 events;    /* records other than ticks, damaged chunks and gaps in a trace */
	u64 storm;     /* of the throttled, those skipped because of an interrupt storm */
	u64 filtered;  /* not lost: ticks that a filter dropped. The share lost is of them too */
};

static inline u64 lost_ticks(const struct loss *loss)
{
	return loss->full + loss->missed + loss->throttled;
}

void loss_add(struct loss *sum, const struct loss *loss);

/* One Binder tracepoint. binder/ gives the fields their meaning; recordings only store them. */
struct binder_event {
	u32 kind;
	u64 args[8];
};

enum slice_edge {
	SLICE_BEGIN,
	SLICE_END,
	SLICE_INSTANT,
};

/* Something to draw on the timeline of the event's task. The slices of one task nest. */
struct slice {
	enum slice_edge edge;
	const char *name; /* clean */
	u64 flow;	  /* slices with the same non-zero flow are joined by an arrow */
};

enum event_type {
	EVENT_SAMPLE,
	EVENT_WAIT,
	EVENT_LOSS,
	EVENT_MARK, /* a flight recorder's trigger */
	EVENT_BINDER,
	EVENT_SLICE, /* only on request, and never stored */
	EVENT_SYNC,  /* from a live source: all that happened before this time has been delivered */
	EVENT_DELAY, /* event/delay.h */
};

/* Sources that have times deliver events in their order, as nearly as the input allows. */
struct event {
	enum event_type type;
	u16 cpu; /* below MAX_CPUS, or CPU_UNKNOWN */
	u64 time_ns;
	const struct task *task; /* of a sample, wait, delay, Binder event or slice */
	union {
		struct {
			struct sample sample;
			const struct delay *delay;
		};
		struct loss loss;
		const char *mark; /* clean text that gives the reason */
		struct binder_event binder;
		struct slice slice;
	};
};

/* Takes events. Embed it, and find the owner with container_of(). */
struct sink {
	/* Returns 0, or -1 after fail(). */
	int (*put)(struct sink *sink, struct event *event);
};

static inline int sink_put(struct sink *sink, struct event *event)
{
	return sink->put(sink, event);
}

/* A sink that passes events on. It may change, drop or add some. */
struct stage {
	struct sink sink;
	struct sink *next;
	int (*finish)(struct stage *stage); /* optional: delivers what it holds at the end */
	void (*destroy)(struct stage *stage);
};

#endif
