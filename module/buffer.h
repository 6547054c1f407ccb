/* SPDX-License-Identifier: GPL-2.0-only */
/* A stream's rings: their memory, their mappings, and the waking of their reader. */
#ifndef FPSAMPLE_BUFFER_H
#define FPSAMPLE_BUFFER_H

#include <linux/cache.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/wait.h>

#include "ring.h"

struct vm_area_struct;

/* One ring. Those of CPUs are written only by that CPU, with interrupts off. */
struct fpsample_channel {
	struct fpsample_ring ring;
	u32 watermark;
	u32 flushed_head;     /* the reader is due while its tail is behind this */
	struct irq_work wake; /* not HARD: on PREEMPT_RT a wait queue's lock sleeps */
	wait_queue_head_t *readers;
} ____cacheline_aligned;

struct fpsample_buffer {
	struct fpsample_layout layout;
	struct fpsample_channel *channels;
	void *tails;
	void *rings;
	wait_queue_head_t readers; /* usable even before fpsample_buffer_init() */
	struct hrtimer flush;	   /* not a work item, which a real-time task could starve */
	ktime_t flush_period;
};

#define FPSAMPLE_LARGEST_DESCRIPTION                                                    \
	(sizeof(struct fpsample_description) +                                          \
	 FPSAMPLE_MAX_ANCESTORS * sizeof(struct fpsample_process) + FPSAMPLE_MAX_ARGS + \
	 FPSAMPLE_MAX_CGROUP)

/* A sample has a delay or an interrupt, never both. Of steps, a lock's is the largest. */
static inline u32 fpsample_largest_with_stack(const struct fpsample_config *config)
{
	u32 words = config->depth * sizeof(u64);
	u32 size = sizeof(struct fpsample_sample) + words + sizeof(struct fpsample_irq);

	if (config->flags & FPSAMPLE_CONFIG_STEPS)
		size = sizeof(struct fpsample_step) + sizeof(struct fpsample_step_lock) + words;
	/* Even the least depth leaves room for the registers. */
	if (config->flags & FPSAMPLE_CONFIG_USER)
		size += sizeof(struct fpsample_user) +
			max_t(u32, words, sizeof(struct fpsample_user_regs));
	return size;
}

u32 fpsample_largest_record(const struct fpsample_config *config);

/* Works out the geometry alone. Returns the bytes that it needs. */
u64 fpsample_buffer_plan(struct fpsample_layout *layout, const struct fpsample_config *config);
int fpsample_buffer_init(struct fpsample_buffer *buffer, const struct fpsample_config *config);
void fpsample_buffer_deinit(struct fpsample_buffer *buffer);

void fpsample_buffer_start(struct fpsample_buffer *buffer);
/* Reports the last losses. Every writer must have stopped. */
void fpsample_buffer_stop(struct fpsample_buffer *buffer);

/* Whether a ring is past its watermark, or holds a record that has waited long enough. */
bool fpsample_buffer_is_due(const struct fpsample_buffer *buffer);
int fpsample_buffer_mmap(struct fpsample_buffer *buffer, struct vm_area_struct *vma);

static inline u32 *fpsample_buffer_tail(const struct fpsample_buffer *buffer, u32 ring)
{
	return buffer->tails + ring * buffer->layout.tail_stride;
}

static inline void fpsample_channel_commit(struct fpsample_channel *channel,
					   struct fpsample_record *record, u16 type, u16 size,
					   u64 time_ns)
{
	struct fpsample_ring *ring = &channel->ring;

	fpsample_ring_commit(ring, record, type, size, time_ns);
	/* Only on crossing. Where a report of loss does the crossing, the next flush wakes. */
	if (unlikely(channel->watermark - 1 - ring->used < size))
		irq_work_queue(&channel->wake);
}

/* Reserves room for a record that is not a tick's, or counts it as lost. */
static inline void *fpsample_channel_reserve_event(struct fpsample_channel *channel, u32 size,
						   u64 time_ns)
{
	void *record = fpsample_ring_reserve(&channel->ring, size, time_ns);

	if (unlikely(!record))
		fpsample_ring_count_loss(&channel->ring, &channel->ring.loss.events, 1);
	return record;
}

#endif
