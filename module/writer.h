/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What ticks and probes need to write one stream's records on one CPU. Only that CPU uses it, with
 * interrupts off, which is what gives its ring one writer at a time.
 */
#ifndef FPSAMPLE_WRITER_H
#define FPSAMPLE_WRITER_H

#include <linux/ktime.h>
#include <linux/percpu.h>

#include "buffer.h"

struct cred;
struct pid_namespace;

/* What was so of a task when it was described. If any of it differs, it is described again. */
struct fpsample_stamp {
	u64 start_ns;
	u64 tid_and_execs;
	u64 program;
	u64 cgroup_id;
	u64 comm[2];
};

struct fpsample_writer {
	struct fpsample_channel *channel;
	struct pid_namespace *pid_ns; /* NULL for the initial one */
	struct fpsample_stamp
		*described; /* one for each slot; NULL without FPSAMPLE_CONFIG_TASKS */
	u32 flags;	    /* the stream's FPSAMPLE_CONFIG_* */
	u32 depth;
	u32 record_size;		    /* the most that a record with a stack can need */
	bool is_losing_jobs;		    /* since the last JOB record */
	bool is_losing_steps;		    /* likewise */
	bool has_woken;			    /* the handler that is running has woken a task */
	const struct hrtimer *expiring;	    /* the last that it has run, if any; it may be gone */
	const struct work_struct *due_work; /* whose delay is expiring on this CPU */
	const struct cred *reader;	    /* NULL if it may see every user stack */
};

#define FPSAMPLE_PACES 256

/* How often a task has left its CPU lately. CPUs share these unlocked: a race only costs a stack. */
struct fpsample_pace {
	pid_t tid;
	u16 window;
	u8 switches;
	bool was_terse; /* the last one's step */
};

/* The data of a stream's own probes. */
struct fpsample_writers {
	struct fpsample_writer __percpu *of_cpu;
	struct pid_namespace *pid_ns;  /* holds the reference for all */
	const struct cred *reader;     /* likewise */
	struct fpsample_stamp *stamps; /* of all CPUs */
	const struct hrtimer *flush;   /* the stream's own */
	bool tells_jobs, tells_steps;
	struct fpsample_pace paces[FPSAMPLE_PACES]; /* by tid */
};

int fpsample_writers_init(struct fpsample_writers *writers, const struct fpsample_config *config,
			  struct fpsample_buffer *buffer);
void fpsample_writers_deinit(struct fpsample_writers *writers);

static inline struct fpsample_writer *fpsample_this_writer(const struct fpsample_writers *writers)
{
	return this_cpu_ptr(writers->of_cpu);
}

/*
 * Counts a record as lost, where other CPUs' records depend on it. The first of a run is reported at
 * once. The caller clears @is_losing with its next record.
 */
static __always_inline void fpsample_writer_lose(struct fpsample_writer *writer, __u64 *counter,
						 bool *is_losing)
{
	struct fpsample_ring *ring = &writer->channel->ring;

	fpsample_ring_count_loss(ring, counter, 1);
	if (!*is_losing)
		fpsample_ring_reserve(ring, 0, ktime_get_mono_fast_ns());
	*is_losing = true;
}

#endif
