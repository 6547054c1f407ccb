/* SPDX-License-Identifier: (GPL-2.0-only WITH Linux-syscall-note) OR MIT */
/*
 * The interface of /dev/fpsample. Each open file is a stream, and lives once:
 *
 *	CONFIGURE, LAYOUT, mmap() twice, START, poll() and read the rings, STOP, read the rest
 *
 * The layout is the same for 32-bit readers. Times are CLOCK_MONOTONIC of the initial time
 * namespace, and pids are those of the initial pid namespace unless a flag asks otherwise.
 */
#ifndef _UAPI_FPSAMPLE_H
#define _UAPI_FPSAMPLE_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* Changes only if old readers must stop. Additions are announced in fpsample_info.flags. */
#define FPSAMPLE_ABI 1

/*
 * Every request starts with its size in bytes, which the caller sets. The module takes missing
 * fields as zero, refuses non-zero ones that it does not know with E2BIG, and sets the size to how
 * much it filled in.
 */
#define FPSAMPLE_IOC_INFO _IO(0xf5, 0)	    /* struct fpsample_info */
#define FPSAMPLE_IOC_CONFIGURE _IO(0xf5, 1) /* struct fpsample_config */
#define FPSAMPLE_IOC_LAYOUT _IO(0xf5, 2)    /* struct fpsample_layout */
#define FPSAMPLE_IOC_START _IO(0xf5, 3)
#define FPSAMPLE_IOC_STOP _IO(0xf5, 4)
#define FPSAMPLE_IOC_LOOKUP _IO(0xf5, 5) /* struct fpsample_lookup */
#define FPSAMPLE_IOC_JOBS _IO(0xf5, 6)	 /* struct fpsample_jobs */

#define FPSAMPLE_CONFIG_IRQS (1U << 0)	  /* samples carry struct fpsample_irq */
#define FPSAMPLE_CONFIG_WAITS (1U << 1)	  /* SWITCH and WAKEUP records, from every CPU */
#define FPSAMPLE_CONFIG_MODULES (1U << 2) /* SYMBOL and MODULE records, from CONFIGURE on */
/*
 * Ticks that fall due in a handler are HANDLER records, and samples carry struct fpsample_delay.
 * It takes the place of FPSAMPLE_CONFIG_IRQS.
 */
#define FPSAMPLE_CONFIG_CAUSES (1U << 3)
/* struct fpsample_task has the ids of the pid namespace of whoever configures the stream. */
#define FPSAMPLE_CONFIG_OWN_PIDS (1U << 4)
/* TASK records; and FORK and GONE records, from every CPU. */
#define FPSAMPLE_CONFIG_TASKS (1U << 5)
/* TASK records have the cgroup. On a kernel without cgroups, the module does not know this flag. */
#define FPSAMPLE_CONFIG_CGROUPS (1U << 6)
#define FPSAMPLE_CONFIG_JOBS (1U << 7) /* JOB records, from every CPU */
/*
 * SAMPLE and SWITCH records of user tasks carry struct fpsample_user. Unless whoever configures the
 * stream has CAP_SYS_PTRACE, only tasks whose ids and rights would let it trace them have any words.
 */
#define FPSAMPLE_CONFIG_USER (1U << 8)
/* STEP records, from every CPU. With FPSAMPLE_CONFIG_USER, their stacks go on into user code too. */
#define FPSAMPLE_CONFIG_STEPS (1U << 9)

struct fpsample_info {
	__u32 size;
	__u32 abi;
	__u32 flags; /* the FPSAMPLE_CONFIG_* that this module knows */
	__u32 default_hz;
	__u32 default_depth;
	__u32 default_buffer_kb; /* 0: chosen from the rate */
	__u32 max_hz;
	__u32 max_depth;
	__u32 max_buffer_kb;
	/* Of all streams together: */
	__u32 max_streams;
	__u32 max_total_hz;
	__u32 max_total_kb;
};

/* A zero asks for the default. The module writes back what it chose. */
struct fpsample_config {
	__u32 size;
	__u32 flags;
	__u32 hz;		 /* on each CPU */
	__u32 depth;		 /* the most words in a stack; a user stack has as many again */
	__u32 buffer_kb;	 /* of each ring; rounded up to a power of two */
	__u32 wakeup_ms;	 /* the longest that a record waits before poll() reports it */
	__u32 watermark_percent; /* how full a ring gets before poll() reports it at once */
	__u32 reserved;
	__u64 cpus[16];	   /* which CPUs tick; CPU n is bit n % 64 of word n / 64 */
	char refusal[128]; /* out: why the request failed, in English */
};

/*
 * There are two mappings, both MAP_SHARED. Ring n has its __u32 tail at n * tail_stride in the
 * writable one, and starts at n * ring_stride in the read-only one: first its __u32 head, and at
 * data_offset its data. Ring n belongs to CPU n, but the last one is for modules' records.
 *
 * Head and tail count bytes, and wrap at 2^32. Load the head with acquire, read the records from
 * data + tail % data_size on, and store the tail with release. A record is never split: one that
 * starts near the end runs on past data_size.
 */
struct fpsample_layout {
	__u32 size;
	__u32 nr_rings;
	__u32 tails_offset;
	__u32 tails_size;
	__u32 tail_stride;
	__u32 rings_offset;
	__u32 rings_size;
	__u32 ring_stride;
	__u32 data_offset;
	__u32 data_size;
	__u64 period_ns;
	__u64 start_ns; /* of the first slot; 0 before START */
};

#define FPSAMPLE_MODULE_NAME_LEN 64
#define FPSAMPLE_SYMBOL_NAME_LEN 512

/* The kernel's present name for an address, or ENOENT. Unlike kallsyms, it gives sizes. */
struct fpsample_lookup {
	__u32 size;
	__u32 is_call; /* out: the instruction at the address is a call */
	__u64 address;
	__u64 start; /* out, like all that follows */
	__u64 length;
	char module[FPSAMPLE_MODULE_NAME_LEN];
	char name[FPSAMPLE_SYMBOL_NAME_LEN];
};

/*
 * Turns JOB records on or off between START and STOP, however the stream was configured. Asking for
 * what already holds does nothing. Turning them off counts one as lost in every online CPU's ring,
 * so what the reader knows of jobs is voided at the right place. It may take some milliseconds.
 */
struct fpsample_jobs {
	__u32 size;
	__u32 enable; /* 0 or 1 */
};

enum fpsample_record_type {
	FPSAMPLE_RECORD_SAMPLE = 1,
	FPSAMPLE_RECORD_LOSS = 2,
	FPSAMPLE_RECORD_SWITCH = 3,
	FPSAMPLE_RECORD_WAKEUP = 4,
	FPSAMPLE_RECORD_SYMBOL = 5,
	FPSAMPLE_RECORD_MODULE = 6,
	FPSAMPLE_RECORD_HANDLER = 7,
	FPSAMPLE_RECORD_TASK = 8, /* struct fpsample_description */
	FPSAMPLE_RECORD_FORK = 9,
	FPSAMPLE_RECORD_GONE = 10,
	FPSAMPLE_RECORD_JOB = 11,
	FPSAMPLE_RECORD_STEP = 12,
};

/* Skip types and trailing bytes that you do not know. Times do not fall within a ring. */
struct fpsample_record {
	__u16 type;
	__u16 size; /* of the whole record; a multiple of 8 */
	__u32 ring;
	__u64 time_ns;
};

#define FPSAMPLE_NO_PID 0xffffffffU /* the task is outside the stream's pid namespace */

struct fpsample_task {
	__u32 pid;
	__u32 tid;
	char comm[16]; /* untrusted; what follows the first NUL means nothing */
};

/* Why a walk ended. */
enum fpsample_end {
	FPSAMPLE_END_COMPLETE = 0,
	FPSAMPLE_END_DEPTH = 1,
	FPSAMPLE_END_MISALIGNED = 2,
	FPSAMPLE_END_OUTSIDE = 3,   /* a link to where no stack holds a whole record */
	FPSAMPLE_END_DESCENDS = 4,  /* a link that does not climb */
	FPSAMPLE_END_NO_RECORD = 5, /* a link to something that holds no return address */
	/* Only user stacks have these: */
	FPSAMPLE_END_UNREADABLE = 6, /* a link to a page that is absent, or no ordinary memory */
	FPSAMPLE_END_32_BIT = 7,     /* the PC is the only word */
	FPSAMPLE_END_GONE = 8,	     /* no words: exec or exit has let the program go */
	FPSAMPLE_END_WITHHELD = 9,   /* no words: the reader may not see this task's */
};

/*
 * A stack is __u64 words, innermost first: the PC, x30, and then return addresses and marks, all
 * without authentication bits. x30 may be the innermost caller, a repeat of it, or rubbish.
 */
struct fpsample_stack {
	__u16 offset; /* of the words, from the start of the record */
	__u16 words;  /* 0 for user code */
	__u8 end;
	__u8 reserved;
};

#define FPSAMPLE_MARK_EXCEPTION 1 /* the interrupted PC and x30 follow */
#define FPSAMPLE_MARK_GAP 2	  /* the chain broke; the rest was found by scanning */
#define FPSAMPLE_MARK_SIGNAL 3	  /* the interrupted struct fpsample_user_regs follows */
#define FPSAMPLE_MARK_MAX 15	  /* skip other words up to this */

/*
 * A user stack. It follows the record's own stack, and its struct fpsample_irq if it has one. Then
 * come its words: a struct fpsample_user_regs, and return addresses and marks. They are whatever the
 * task's memory held. FPSAMPLE_MARK_GAP stands for a signal whose registers were not found.
 */
struct fpsample_user {
	__u16 words;
	__u8 end;
	__u8 reserved[5];
};

#define FPSAMPLE_FAR_FRAME 0x7fffffff

struct fpsample_user_regs {
	__u64 pc;
	__u64 link;	    /* x30 */
	__s64 frame_offset; /* x29 less SP; FPSAMPLE_FAR_FRAME if that is not from -8 up to 16 MiB */
};

enum fpsample_context {
	FPSAMPLE_CONTEXT_USER = 0,
	FPSAMPLE_CONTEXT_TASK = 1,
	FPSAMPLE_CONTEXT_SOFTIRQ = 2,
	FPSAMPLE_CONTEXT_IDLE = 3,
};

#define FPSAMPLE_SAMPLE_UNMASKED (1U << 0)   /* the instruction before the PC unmasks interrupts */
#define FPSAMPLE_SAMPLE_OTHER_IRQS (1U << 1) /* others came since this CPU's last tick */
#define FPSAMPLE_SAMPLE_IRQ (1U << 2)	     /* struct fpsample_irq follows the stack */
#define FPSAMPLE_SAMPLE_GUEST (1U << 3)	     /* the task was running a KVM guest */
#define FPSAMPLE_SAMPLE_DELAY (1U << 4)	     /* struct fpsample_delay follows this struct */
/* Since the last tick, timers have overrun and the kernel has put them all off for a while. */
#define FPSAMPLE_SAMPLE_PUT_OFF (1U << 5)
#define FPSAMPLE_SAMPLE_USER (1U << 6) /* it has a struct fpsample_user */

struct fpsample_sample {
	struct fpsample_record record;
	struct fpsample_task task;
	__u32 late_ns; /* since the tick was due; saturates */
	__u32 missed;  /* further ticks that fell due meanwhile; no LOSS record repeats them */
	__u8 context;
	__u8 flags;
	struct fpsample_stack stack;
};

#define FPSAMPLE_MAX_UNMASK_DISTANCE 16

/* What is known of why a sample was late. */
struct fpsample_delay {
	__u32 handlers_ns; /* of late_ns, spent in handlers that were served first */
	/* Instructions from the last that unmasks interrupts to the PC, or 0 if none is near. */
	__u8 unmask_distance;
	__u8 reserved[3];
};

/* The handler that was running when the tick fell due. */
struct fpsample_irq {
	__u32 number;
	char name[28];
};

/* In place of a sample: a tick fell due while this handler ran, which it did up to this time. */
struct fpsample_handler {
	struct fpsample_record record;
	struct fpsample_task task; /* that it interrupted */
	__u32 late_ns;		   /* since the tick was due; saturates */
	__u32 missed;		   /* further ticks that fell due in it */
	struct fpsample_irq irq;
	__u64 callback; /* the function of the hrtimer that the handler was running, or 0 */
	char ipi[32];	/* the kind of inter-processor interrupt, as in /proc/interrupts, or "" */
};

/*
 * Since the ring's last such record. Each slot is a sample or a handler's record, one of their
 * missed, or counted here.
 */
struct fpsample_loss {
	struct fpsample_record record;
	__u64 full;	 /* the tick found the ring full */
	__u64 missed;	 /* the tick never fired */
	__u64 throttled; /* the CPU was backing off */
	__u64 offline;	 /* the CPU was offline */
	__u64 events;	 /* not slots: other records that found the ring full */
	__u64 storm;	 /* of the throttled, for too many interrupts; check the record's size */
	__u64 jobs;	 /* not slots or events: JOB records not written; check the size too */
	__u64 steps;	 /* likewise, STEP records */
};

enum fpsample_wait {
	FPSAMPLE_WAIT_RUNNABLE = 0,
	FPSAMPLE_WAIT_SLEEPING = 1,
	FPSAMPLE_WAIT_UNINTERRUPTIBLE = 2,
	FPSAMPLE_WAIT_DEAD = 3,
};

#define FPSAMPLE_SWITCH_USER (1U << 0) /* it has a struct fpsample_user */

/* A task leaves the CPU. Idle and dead tasks have no stack. */
struct fpsample_switch {
	struct fpsample_record record;
	struct fpsample_task task;
	__u32 next_tid; /* in the initial pid namespace, like a wake-up's */
	union {
		__u32 prev_tid; /* likewise; 0 unless the module knows FPSAMPLE_CONFIG_OWN_PIDS */
		__u32 reserved;
	};
	__u8 wait;
	__u8 flags;
	struct fpsample_stack stack;
};

struct fpsample_wakeup {
	struct fpsample_record record;
	__u32 tid;
	__u32 reserved;
};

#define FPSAMPLE_SYMBOL_INIT (1U << 0) /* freed once the module is LIVE */
#define FPSAMPLE_SYMBOL_LOCAL (1U << 1)
#define FPSAMPLE_SYMBOL_WEAK (1U << 2)

/* A function of a module that is COMING. Both names end in a NUL. */
struct fpsample_symbol {
	struct fpsample_record record;
	__u64 start;
	__u32 length;
	__u32 flags;
	__u16 module_offset; /* from the start of the record */
	__u16 name_offset;
	__u32 reserved;
};

enum fpsample_module_state {
	FPSAMPLE_MODULE_COMING = 0, /* its symbols follow, before any of its code runs */
	FPSAMPLE_MODULE_LIVE = 1,
	FPSAMPLE_MODULE_GONE = 2,
};

struct fpsample_module {
	struct fpsample_record record;
	__u32 state;
	__u32 reserved;
	char name[FPSAMPLE_MODULE_NAME_LEN];
};

#define FPSAMPLE_PROCESS_KERNEL (1U << 0) /* a kernel thread */
#define FPSAMPLE_PROCESS_WORKER (1U << 1) /* of a workqueue */
#define FPSAMPLE_PROCESS_FORKED (1U << 2) /* has not called exec, so it has its creator's program */

/* No two processes have the same @host_pid and @start_ns, and exec changes neither. */
struct fpsample_process {
	__u64 start_ns;
	__u32 host_pid; /* in the initial pid namespace */
	__u32 pid;	/* as in struct fpsample_task */
	__u32 flags;
	__u32 reserved;
	char comm[16]; /* of its first thread; as in struct fpsample_task */
};

#define FPSAMPLE_TASK_SLOTS 256
/* What this version writes at most. A reader with fixed room should cut what is longer. */
#define FPSAMPLE_MAX_ARGS 128
#define FPSAMPLE_MAX_ANCESTORS 16
#define FPSAMPLE_MAX_CGROUP 512

#define FPSAMPLE_TASK_ARGS_CUT (1U << 0)
#define FPSAMPLE_TASK_ANCESTORS_CUT (1U << 1) /* the furthest are missing */
#define FPSAMPLE_TASK_CGROUP_CUT (1U << 2)    /* the path is that of a cgroup further out */
/*
 * The task is in the last moments of its exit, and its links to others are void. There are no
 * ancestors. Unless it is the first thread, process.start_ns is 0 and process.comm is its own.
 */
#define FPSAMPLE_TASK_REAPED (1U << 3)

/*
 * A TASK record. Every ring has FPSAMPLE_TASK_SLOTS slots, and a struct fpsample_task belongs to
 * slot tid % FPSAMPLE_TASK_SLOTS. For the task of any SAMPLE, HANDLER, SWITCH, FORK or JOB record, and
 * some STEPs, the last TASK record of the same ring and slot is about that very task. This holds across
 * losses, since a record whose TASK record does not fit is lost itself; and for tasks that are all
 * FPSAMPLE_NO_PID, which take turns in one slot. Only idle tasks, whose tid is 0, are never
 * described, and leave their slot alone.
 *
 * A task is described anew after exec, and when its name, its cgroup or the end of its arguments
 * has changed. All else is as it was at the time of the record. A TASK record may be the last before
 * a loss, with no record that needs it.
 *
 * Offsets are from the start of the record. Strings are untrusted, and no NUL need end them.
 */
struct fpsample_description {
	struct fpsample_record record;
	struct fpsample_task task;
	struct fpsample_process process;
	__u32 host_tid; /* tells threads apart where task.tid is FPSAMPLE_NO_PID */
	__u32 flags;
	__u64 cgroup_id; /* in the v2 hierarchy; 0 without FPSAMPLE_CONFIG_CGROUPS */
	/*
	 * Each a struct fpsample_process, aligned to 8: the parent, its parent and so on, up to init
	 * or kthreadd. An orphan's parent is whoever adopted it.
	 */
	__u16 ancestors_offset;
	__u16 nr_ancestors;
	__u16 ancestor_size;
	/*
	 * The start of the command line, with a NUL after each argument. It is empty for a kernel
	 * thread, in the middle of exec, late in exit, and if its page is not in memory: then keep
	 * what an earlier record said.
	 */
	__u16 args_offset;
	__u16 args_size;
	/* The path from the host's root, such as "/" or "/a/b". Empty if @cgroup_id is 0. */
	__u16 cgroup_offset;
	__u16 cgroup_size;
	__u16 reserved;
};

/* A task has made a process, which has not yet run. Not for threads. If lost, it is an event. */
struct fpsample_fork {
	struct fpsample_record record;
	struct fpsample_task task; /* the creator */
	struct fpsample_process child;
};

/*
 * A process has been freed, some time after it was reaped; its pid may be in use again by then. No
 * record with a later time is about it, but for a thread that is preempted in the last moments of
 * its exit. If lost, it is an event.
 */
struct fpsample_gone {
	struct fpsample_record record;
	__u64 start_ns;
	__u32 host_pid;
	__u32 reserved;
};

enum fpsample_job_kind {
	/*
	 * The key is the work item's address, which may be freed and used again once it has begun. It
	 * may begin on any CPU, and then sleep and move. One that is cancelled never begins, and the
	 * marker of a flush begins unasked. From Linux 6.9 on, some run in a softirq.
	 */
	FPSAMPLE_JOB_WORK = 0,
	/*
	 * The key is the vector, and all steps are on one CPU. It runs on top of the record's task.
	 * With PREEMPT_RT that task may be preempted meanwhile.
	 */
	FPSAMPLE_JOB_SOFTIRQ = 1,
	/*
	 * The callback of a timer_list, or of an hrtimer that expires outside hard interrupts. The key
	 * is the timer's address. It is never ASKED, and runs within a softirq.
	 */
	FPSAMPLE_JOB_TIMER = 2,
};

enum fpsample_job_step {
	FPSAMPLE_JOB_ASKED = 0,
	FPSAMPLE_JOB_BEGAN = 1,
	FPSAMPLE_JOB_ENDED = 2,
	FPSAMPLE_JOB_DEFERRED = 3, /* the timer of delayed work was set, or set anew */
};

/* What made the record. A softirq's own BEGAN and ENDED are made in that softirq. */
enum fpsample_job_context {
	FPSAMPLE_JOB_IN_TASK = 0, /* which may be the idle task, or a worker in a work item */
	FPSAMPLE_JOB_IN_SOFTIRQ = 1,
	FPSAMPLE_JOB_IN_HARDIRQ = 2,
};

/* Work is ASKED by the timer of its own delay, so on behalf of whoever last DEFERRED it. */
#define FPSAMPLE_JOB_DELAYED (1U << 0)
/* A softirq is ASKED that is already pending: one run will serve this and the earlier request. */
#define FPSAMPLE_JOB_PENDING (1U << 1)

/*
 * A step of background work. The reader joins the steps by kind and key, in order of time across the
 * rings. At first, and after a loss, steps come whose earlier ones were not seen.
 *
 * fpsample_loss.jobs counts the steps that found the ring full, or the probes at rest after using up
 * their share of the CPU. As ever, that is reported before the ring's next record. It voids all that
 * was known of that CPU's softirqs and timers, and of work on any CPU. Steps in an NMI are left out.
 */
struct fpsample_job {
	struct fpsample_record record;
	struct fpsample_task task; /* the current one, whatever the context */
	__u64 key;
	__u64 function; /* of work or of a timer; 0 for a softirq, and when a timer has ENDED */
	__u8 kind;
	__u8 step;
	__u8 context;
	__u8 flags;
	/*
	 * Of a struct fpsample_job_handler, from the start of the record, or 0. In a hard interrupt 0
	 * means unknown. Handlers are watched only on CPUs that tick for a stream with
	 * FPSAMPLE_CONFIG_CAUSES or _IRQS, and not while those probes rest.
	 */
	__u16 handler_offset;
	__u16 reserved;
};

/* The innermost handler, as in struct fpsample_handler. */
struct fpsample_job_handler {
	struct fpsample_irq irq;
	__u64 callback;
	char ipi[32];
};

/* After each kind, the struct that follows its struct fpsample_step, and whose stack it has. */
enum fpsample_step_kind {
	/* peer: the next task. The task leaves the CPU; idle and dead ones have no stack. */
	FPSAMPLE_STEP_SWITCH = 0,
	/* peer: who is being woken, never the task itself. The stack, unless a timed sleep ends. */
	FPSAMPLE_STEP_WAKING = 1,
	/* peer: who has been woken, and now waits for peer.cpu unless it never left it. */
	FPSAMPLE_STEP_WOKEN = 2,
	FPSAMPLE_STEP_MOVED = 3, /* peer: who now belongs to peer.cpu */
	/* code: a hard interrupt's handler. They can nest. */
	FPSAMPLE_STEP_HANDLER = 4,
	/* The interrupted stack, if it may have held somebody up. */
	FPSAMPLE_STEP_HANDLER_DONE = 5,
	FPSAMPLE_STEP_IPI = 6,	   /* code: the handler is an IPI's, and irq.name its kind */
	FPSAMPLE_STEP_SOFTIRQ = 7, /* code: irq.number is the vector */
	FPSAMPLE_STEP_SOFTIRQ_DONE = 8,
	/* callback: what the innermost handler or the softirq runs, until its next one or its end. */
	FPSAMPLE_STEP_CALLBACK = 9,
	/* The CPU has left its idle state. Linux 6.1 may serve the interrupt first. */
	FPSAMPLE_STEP_IDLE_EXIT = 10,
	/* lock. The waiter's stack. One wait can have several, and waits can nest. */
	FPSAMPLE_STEP_LOCK_WAIT = 11,
	/* lock: only its address and result. Some come with no LOCK_WAIT, and mean nothing. */
	FPSAMPLE_STEP_LOCK_DONE = 12,
};

/* A bit for each kind whose task has been described. The others follow too closely to be worth it. */
#define FPSAMPLE_DESCRIBED_STEPS                                    \
	(1U << FPSAMPLE_STEP_SWITCH | 1U << FPSAMPLE_STEP_HANDLER | \
	 1U << FPSAMPLE_STEP_LOCK_WAIT | 1U << FPSAMPLE_STEP_LOCK_DONE)

#define FPSAMPLE_STEP_USER (1U << 0) /* it has a struct fpsample_user */
#define FPSAMPLE_STEP_IN_HARDIRQ (1U << 1)
#define FPSAMPLE_STEP_IN_SOFTIRQ (1U << 2) /* also in a hard interrupt on top of one */
#define FPSAMPLE_STEP_RESCHED (1U << 3)	   /* the task has been told to give up the CPU */
/* Of a SWITCH; with none of these the task stays runnable: */
#define FPSAMPLE_STEP_ASLEEP (1U << 4)
#define FPSAMPLE_STEP_DEAD (1U << 5)
#define FPSAMPLE_STEP_FUTEX (1U << 6)	 /* it is asleep on one */
#define FPSAMPLE_STEP_PI_FUTEX (1U << 7) /* which is a lock that inherits priorities */
/* A SWITCH's task or a WOKEN peer has used up its cgroup's quota or its deadline runtime. */
#define FPSAMPLE_STEP_THROTTLED (1U << 8)
#define FPSAMPLE_STEP_FROM_USER (1U << 9) /* HANDLER_DONE: it interrupted user code */
#define FPSAMPLE_STEP_PUT_OFF (1U << 10)  /* CALLBACK: as FPSAMPLE_SAMPLE_PUT_OFF */

/*
 * A change in what a CPU does, or in who waits for one or for a lock. From these a reader can tell
 * why a thread ran late.
 *
 * A higher priority runs first: 100 is SCHED_DEADLINE, 1 to 99 are real-time, and an ordinary task
 * has -21 less its nice value. A stack in an interrupt ends where the interrupt's own stack does.
 *
 * An ordinary task that switches over a thousand times a second may leave its CPU without a stack,
 * and then be WOKEN by another task with no WAKING.
 *
 * fpsample_loss.steps counts those that found the ring full, or the probes at rest after using up
 * their share of the CPU. The first of a run is reported at once, and the run lasts until the ring's
 * next step; a rest lasts a tenth of a second. Steps in an NMI are left out.
 */
struct fpsample_step {
	struct fpsample_record record;
	struct fpsample_task task; /* the current one, whatever the context */
	__u32 host_tid;		   /* in the initial pid namespace */
	__u16 flags;
	__u8 kind;
	__u8 unmask_distance; /* of a HANDLER_DONE, as in struct fpsample_delay; 0 when idle */
	__s8 priority;
	__s8 own_priority; /* without what it has inherited */
	struct fpsample_stack stack;
};

/* Another task. It need not have been described. */
struct fpsample_step_peer {
	struct fpsample_task task; /* in a pid namespace of the reader's own, FPSAMPLE_NO_PID */
	__u32 host_tid;
	__u16 cpu;
	__s8 priority;
	__s8 own_priority;
};

struct fpsample_step_code {
	__u64 function; /* of a handler; otherwise 0 */
	struct fpsample_irq irq;
};

struct fpsample_step_callback {
	__u64 function; /* of an hrtimer, a timer_list or, from Linux 6.4 on, a tasklet */
	/* Of an hrtimer, and otherwise 0: when it was asked to expire, and that plus its slack. */
	__u64 deadline_ns;
	__u64 latest_ns;
};

/* With PREEMPT_RT, mutexes and most spinlocks are RT mutexes, and most rwlocks are rwsems. */
enum fpsample_lock_type {
	FPSAMPLE_LOCK_SPINLOCK = 0, /* the first to wait for one is not seen */
	FPSAMPLE_LOCK_RWLOCK = 1,
	FPSAMPLE_LOCK_MUTEX = 2,
	FPSAMPLE_LOCK_RT_MUTEX = 3,
	FPSAMPLE_LOCK_RWSEM_READ = 4,
	FPSAMPLE_LOCK_RWSEM_WRITE = 5,
	FPSAMPLE_LOCK_PERCPU_RWSEM = 6,
	FPSAMPLE_LOCK_SEMAPHORE = 7,
};

struct fpsample_step_lock {
	struct fpsample_step_peer holder; /* all zeroes unless one task is known to hold it */
	__u64 address;
	__u32 type;
	__s32 result; /* not 0 if the wait was given up */
};

/* No struct has hidden padding, on any machine. This form of assertion suits every C and C++. */
#define FPSAMPLE_ASSERT_SIZE(type, size) \
	extern char type##_has_its_size[sizeof(struct type) == (size) ? 1 : -1]

FPSAMPLE_ASSERT_SIZE(fpsample_info, 48);
FPSAMPLE_ASSERT_SIZE(fpsample_config, 288);
FPSAMPLE_ASSERT_SIZE(fpsample_layout, 56);
FPSAMPLE_ASSERT_SIZE(fpsample_lookup, 608);
FPSAMPLE_ASSERT_SIZE(fpsample_jobs, 8);
FPSAMPLE_ASSERT_SIZE(fpsample_record, 16);
FPSAMPLE_ASSERT_SIZE(fpsample_task, 24);
FPSAMPLE_ASSERT_SIZE(fpsample_stack, 6);
FPSAMPLE_ASSERT_SIZE(fpsample_user, 8);
FPSAMPLE_ASSERT_SIZE(fpsample_user_regs, 24);
FPSAMPLE_ASSERT_SIZE(fpsample_sample, 56);
FPSAMPLE_ASSERT_SIZE(fpsample_delay, 8);
FPSAMPLE_ASSERT_SIZE(fpsample_irq, 32);
FPSAMPLE_ASSERT_SIZE(fpsample_handler, 120);
FPSAMPLE_ASSERT_SIZE(fpsample_loss, 80);
FPSAMPLE_ASSERT_SIZE(fpsample_switch, 56);
FPSAMPLE_ASSERT_SIZE(fpsample_wakeup, 24);
FPSAMPLE_ASSERT_SIZE(fpsample_symbol, 40);
FPSAMPLE_ASSERT_SIZE(fpsample_module, 88);
FPSAMPLE_ASSERT_SIZE(fpsample_process, 40);
FPSAMPLE_ASSERT_SIZE(fpsample_description, 112);
FPSAMPLE_ASSERT_SIZE(fpsample_fork, 80);
FPSAMPLE_ASSERT_SIZE(fpsample_gone, 32);
FPSAMPLE_ASSERT_SIZE(fpsample_job, 64);
FPSAMPLE_ASSERT_SIZE(fpsample_job_handler, 72);
FPSAMPLE_ASSERT_SIZE(fpsample_step, 56);
FPSAMPLE_ASSERT_SIZE(fpsample_step_peer, 32);
FPSAMPLE_ASSERT_SIZE(fpsample_step_code, 40);
FPSAMPLE_ASSERT_SIZE(fpsample_step_callback, 24);
FPSAMPLE_ASSERT_SIZE(fpsample_step_lock, 48);

#undef FPSAMPLE_ASSERT_SIZE

#endif
