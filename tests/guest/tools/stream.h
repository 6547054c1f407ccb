/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A bare client of the ABI, for the programs that test it. Any surprise ends the program. */
#ifndef FPSTAT_GUEST_TOOLS_STREAM_H
#define FPSTAT_GUEST_TOOLS_STREAM_H

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "uapi/fpsample.h"

#define MAX_RINGS 65

#define expect(condition) expect_at(condition, #condition, __FILE__, __LINE__)
#define expect_errno(call, number) expect((long)(call) == -1 && errno == (number))

static inline void expect_at(bool holds, const char *text, const char *file, int line)
{
	if (holds)
		return;
	fprintf(stderr, "%s:%d: expected %s; errno is %s\n", file, line, text, strerror(errno));
	exit(1);
}

struct stream {
	int fd;
	struct fpsample_config config;
	struct fpsample_layout layout;
	char *tails, *rings;
};

/* What one ring has delivered. @handlers are among @samples, and @storm among @throttled. */
struct tally {
	uint64_t samples, handlers, full, missed, throttled, offline, events, storm, last_ns;
	uint64_t descriptions, jobs, lost_jobs, user_stacks, steps, lost_steps;
	bool expects_descriptions;
	struct fpsample_task described[FPSAMPLE_TASK_SLOTS];
};

static inline uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static inline int open_device(int flags)
{
	int fd = open("/dev/fpsample", O_RDWR | flags);

	expect(fd >= 0);
	return fd;
}

static inline int configure(int fd, struct fpsample_config *config)
{
	config->size = sizeof(*config);
	return ioctl(fd, FPSAMPLE_IOC_CONFIGURE, config);
}

/* Configured and mapped, but not started. */
static inline struct stream stream_open(struct fpsample_config config)
{
	struct stream stream = { .fd = open_device(0), .config = config };
	struct fpsample_layout *layout = &stream.layout;

	layout->size = sizeof(*layout);
	expect(!configure(stream.fd, &stream.config));
	expect(!ioctl(stream.fd, FPSAMPLE_IOC_LAYOUT, layout));
	stream.tails = mmap(NULL, layout->tails_size, PROT_READ | PROT_WRITE, MAP_SHARED, stream.fd,
			    layout->tails_offset);
	stream.rings = mmap(NULL, layout->rings_size, PROT_READ, MAP_SHARED, stream.fd,
			    layout->rings_offset);
	expect(stream.tails != MAP_FAILED && stream.rings != MAP_FAILED);
	return stream;
}

static inline void stream_start(struct stream *stream)
{
	expect(!ioctl(stream->fd, FPSAMPLE_IOC_START, 0));
	expect(!ioctl(stream->fd, FPSAMPLE_IOC_LAYOUT, &stream->layout));
}

static inline void stream_unmap(const struct stream *stream)
{
	expect(!munmap(stream->tails, stream->layout.tails_size));
	expect(!munmap(stream->rings, stream->layout.rings_size));
}

static inline void stream_close(const struct stream *stream)
{
	stream_unmap(stream);
	expect(!close(stream->fd));
}

static inline uint32_t stream_head(const struct stream *stream, uint32_t ring)
{
	return __atomic_load_n(
		(uint32_t *)(stream->rings + (size_t)ring * stream->layout.ring_stride),
		__ATOMIC_ACQUIRE);
}

static inline int tell_jobs(int fd, uint32_t enable)
{
	return ioctl(fd, FPSAMPLE_IOC_JOBS,
		     &(struct fpsample_jobs){ sizeof(struct fpsample_jobs), enable });
}

/* For a reader that sees all of its rings, from the start. */
static inline void stream_expect_descriptions(const struct stream *stream, struct tally *tallies)
{
	for (size_t ring = 0; ring < stream->layout.nr_rings; ring++)
		tallies[ring].expects_descriptions = stream->config.flags & FPSAMPLE_CONFIG_TASKS;
}

static inline void tally_task(struct tally *tally, const struct fpsample_record *record)
{
	const struct fpsample_description *description = (const void *)record;
	const struct fpsample_task *task = &description->task;

	switch (record->type) {
	case FPSAMPLE_RECORD_TASK:
		expect(task->tid &&
		       description->args_offset + description->args_size <= record->size);
		expect(description->cgroup_offset + description->cgroup_size <= record->size);
		tally->described[task->tid % FPSAMPLE_TASK_SLOTS] = *task;
		tally->descriptions++;
		break;
	case FPSAMPLE_RECORD_STEP:
		if (!(FPSAMPLE_DESCRIBED_STEPS >> ((const struct fpsample_step *)record)->kind & 1))
			break;
		__attribute__((fallthrough));
	case FPSAMPLE_RECORD_SAMPLE:
	case FPSAMPLE_RECORD_HANDLER:
	case FPSAMPLE_RECORD_SWITCH:
	case FPSAMPLE_RECORD_FORK:
	case FPSAMPLE_RECORD_JOB:
		if (tally->expects_descriptions && task->tid)
			expect(!memcmp(&tally->described[task->tid % FPSAMPLE_TASK_SLOTS], task,
				       sizeof(*task)));
		break;
	}
}

/* The user stack of a SAMPLE, SWITCH or STEP record, or NULL. */
static inline const struct fpsample_user *user_stack_of(const struct fpsample_record *record)
{
	const struct fpsample_sample *sample = (const void *)record;
	const struct fpsample_switch *change = (const void *)record;
	const struct fpsample_step *step = (const void *)record;
	const struct fpsample_user *user;
	size_t at;

	if (record->type == FPSAMPLE_RECORD_SAMPLE && (sample->flags & FPSAMPLE_SAMPLE_USER))
		at = sample->stack.offset + 8 * sample->stack.words +
		     (sample->flags & FPSAMPLE_SAMPLE_IRQ ? sizeof(struct fpsample_irq) : 0);
	else if (record->type == FPSAMPLE_RECORD_SWITCH && (change->flags & FPSAMPLE_SWITCH_USER))
		at = change->stack.offset + 8 * change->stack.words;
	else if (record->type == FPSAMPLE_RECORD_STEP && (step->flags & FPSAMPLE_STEP_USER))
		at = step->stack.offset + 8 * step->stack.words;
	else
		return NULL;
	user = (const void *)((const char *)record + at);
	expect(at + sizeof(*user) <= record->size);
	expect(at + sizeof(*user) + 8 * user->words <= record->size);
	return user;
}

/* @tallies has one for each ring. */
static inline void tally_record(void *tallies, const struct fpsample_record *record)
{
	struct tally *tally = (struct tally *)tallies + record->ring;
	const struct fpsample_sample *sample = (const void *)record;
	const struct fpsample_handler *handler = (const void *)record;
	const struct fpsample_loss *loss = (const void *)record;

	expect(record->size >= sizeof(*record) && record->size % 8 == 0);
	expect(record->time_ns >= tally->last_ns);
	tally->last_ns = record->time_ns;
	tally_task(tally, record);
	tally->user_stacks += !!user_stack_of(record);
	tally->jobs += record->type == FPSAMPLE_RECORD_JOB;
	tally->steps += record->type == FPSAMPLE_RECORD_STEP;
	if (record->type == FPSAMPLE_RECORD_SAMPLE) {
		expect(sample->stack.offset + 8 * sample->stack.words <= record->size);
		expect((sample->context == FPSAMPLE_CONTEXT_USER) == !sample->stack.words);
		tally->samples++;
		tally->handlers += !!(sample->flags & FPSAMPLE_SAMPLE_IRQ);
		tally->missed += sample->missed;
	} else if (record->type == FPSAMPLE_RECORD_HANDLER) {
		expect(record->size >= sizeof(*handler) && handler->irq.number);
		tally->samples++;
		tally->handlers++;
		tally->missed += handler->missed;
	} else if (record->type == FPSAMPLE_RECORD_LOSS) {
		expect(loss->storm <= loss->throttled);
		tally->storm += loss->storm;
		tally->full += loss->full;
		tally->missed += loss->missed;
		tally->throttled += loss->throttled;
		tally->offline += loss->offline;
		tally->events += loss->events;
		tally->lost_jobs += loss->jobs;
		tally->lost_steps += loss->steps;
	}
}

static inline void stream_visit(const struct stream *stream,
				void (*visit)(void *context, const struct fpsample_record *),
				void *context)
{
	const struct fpsample_layout *layout = &stream->layout;

	for (size_t ring = 0; ring < layout->nr_rings; ring++) {
		const char *data = stream->rings + ring * layout->ring_stride + layout->data_offset;
		uint32_t *shared_tail = (uint32_t *)(stream->tails + ring * layout->tail_stride);
		uint32_t head = stream_head(stream, ring), tail = *shared_tail;

		while (tail != head) {
			const struct fpsample_record *record =
				(const void *)(data + tail % layout->data_size);

			expect(record->ring == ring && head - tail >= record->size);
			visit(context, record);
			tail += record->size;
		}
		__atomic_store_n(shared_tail, tail, __ATOMIC_RELEASE);
	}
}

static inline void stream_drain(const struct stream *stream, struct tally *tallies)
{
	stream_visit(stream, tally_record, tallies);
}

#endif
