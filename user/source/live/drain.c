// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/drain.h"

#include <pthread.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/error.h"
#include "base/signals.h"
#include "base/units.h"

/* Far more than a block takes to name, and far less than a ring takes to fill. */
#define PATIENCE_NS (30 * NSEC_PER_MSEC)
#define MAX_BLOCKS (DRAIN_MAX_BYTES / sizeof(struct block))

struct cursor {
	u64 time_ns; /* of the record at the tail; UINT64_MAX for none */
	const char *data;
	u32 *shared_tail;
	u32 head, tail;
};

/*
 * What wakes the thread. In the middle of a batch the device is readable anyway, so there it is the
 * reader's taking too long over a block. Usually, then, the thread never wakes.
 */
enum alarm {
	ALARM_NONE,
	ALARM_TIMER,
	ALARM_DEVICE,
};

struct drain {
	const struct session *session;
	int epoll_fd, timer_fd;
	int ready_fd; /* always readable */
	pthread_t thread;
	bool has_thread;

	pthread_mutex_t lock; /* guards the rest, and is never held over a call that can block */
	enum alarm alarm;
	bool is_ending;
	STAILQ_HEAD(blocks, block) queue;
	struct block *last; /* of the queue, unless that is empty */
	size_t nr_queued;
	struct block *taken; /* the reader's */
	struct cursor cursors[];
};

static const struct fpsample_record *cursor_record(const struct cursor *cursor, u32 data_size)
{
	return (const void *)(cursor->data + (cursor->tail & (data_size - 1)));
}

static void cursor_peek(struct cursor *cursor, u32 data_size)
{
	cursor->time_ns = cursor->tail == cursor->head ? UINT64_MAX :
							 cursor_record(cursor, data_size)->time_ns;
}

static void cursor_refresh(struct cursor *cursor, const struct session *session, u32 ring)
{
	const struct fpsample_layout *layout = &session->layout;

	cursor->data = session_ring(session, ring) + layout->data_offset;
	cursor->shared_tail = (u32 *)(session->tails + (size_t)ring * layout->tail_stride);
	cursor->head = session_head(session, ring);
	cursor_peek(cursor, layout->data_size);
}

/* Moves adjoining records from before @until_ns, of which there is one. Returns whether it fitted. */
static bool cursor_move_run(struct cursor *cursor, u32 data_size, u64 until_ns, struct block *block)
{
	const struct fpsample_record *record = cursor_record(cursor, data_size);
	const char *start = (const char *)record, *at = start;
	const char *end = min(start + (cursor->head - cursor->tail), cursor->data + data_size);
	size_t room = sizeof(block->records) - block->size;
	size_t size;

	while (at < end && record->time_ns < until_ns &&
	       at - start + (size_t)record->size <= room) {
		at += record->size;
		record = (const void *)at;
	}
	size = at - start;
	memcpy(block->records + block->size, start, size);
	block->size += size;
	cursor->tail += size;
	/* Pairs with the acquire in fpsample_ring_used(). */
	__atomic_store_n(cursor->shared_tail, cursor->tail, __ATOMIC_RELEASE);
	cursor_peek(cursor, data_size);
	return size;
}

/* The ring with the oldest record, which stays so before @until_ns. NULL if none is old enough. */
static struct cursor *oldest_cursor(struct drain *drain, u64 *until_ns)
{
	struct cursor *oldest = drain->cursors;

	for (u32 i = 1; i < drain->session->layout.nr_rings; i++) {
		struct cursor *cursor = &drain->cursors[i];
		u64 later_ns = max(cursor->time_ns, oldest->time_ns);

		if (later_ns < *until_ns)
			*until_ns = later_ns + 1;
		if (cursor->time_ns < oldest->time_ns)
			oldest = cursor;
	}
	return oldest->time_ns < *until_ns ? oldest : NULL;
}

/* Adds to @block. Returns whether it had room for all the records from before @horizon_ns. */
static bool fill(struct drain *drain, struct block *block, u64 horizon_ns)
{
	const struct session *session = drain->session;

	for (u32 i = 0; i < session->layout.nr_rings; i++)
		cursor_refresh(&drain->cursors[i], session, i);
	for (;;) {
		u64 until_ns = horizon_ns;
		struct cursor *cursor = oldest_cursor(drain, &until_ns);

		if (!cursor ||
		    !cursor_move_run(cursor, session->layout.data_size, until_ns, block)) {
			block->until_ns = cursor ? cursor->time_ns : horizon_ns;
			return !cursor;
		}
	}
}

static void set_timer(struct drain *drain, u64 delay_ns)
{
	timerfd_settime(drain->timer_fd, 0, &(struct itimerspec){ .it_value.tv_nsec = delay_ns },
			NULL);
}

static int watch(struct drain *drain, int operation, int fd)
{
	return epoll_ctl(drain->epoll_fd, operation, fd,
			 &(struct epoll_event){ .events = EPOLLIN });
}

static void set_alarm(struct drain *drain, enum alarm alarm)
{
	if (alarm == ALARM_TIMER || drain->alarm == ALARM_TIMER)
		set_timer(drain, alarm == ALARM_TIMER ? PATIENCE_NS : 0);
	/* One that stayed in the set with no events would still wake the thread, for nothing. */
	if ((alarm == ALARM_DEVICE) != (drain->alarm == ALARM_DEVICE))
		watch(drain, alarm == ALARM_DEVICE ? EPOLL_CTL_ADD : EPOLL_CTL_DEL,
		      drain->session->fd);
	drain->alarm = alarm;
}

/* Returns whether the queue had room. */
static bool queue_everything(struct drain *drain)
{
	u64 now_ns = monotonic_ns();

	while (!drain->nr_queued || !fill(drain, drain->last, now_ns)) {
		if (drain->nr_queued == MAX_BLOCKS)
			return false;
		drain->last = xmalloc(sizeof(*drain->last));
		drain->last->size = 0;
		STAILQ_INSERT_TAIL(&drain->queue, drain->last, link);
		drain->nr_queued++;
	}
	return true;
}

static void *stand_in(void *context)
{
	struct drain *drain = context;
	struct epoll_event event;
	bool is_ending = false;

	while (!is_ending) {
		epoll_wait(drain->epoll_fd, &event, 1, -1);
		pthread_mutex_lock(&drain->lock);
		is_ending = drain->is_ending;
		if (drain->alarm != ALARM_NONE)
			set_alarm(drain, queue_everything(drain) ? ALARM_DEVICE : ALARM_NONE);
		pthread_mutex_unlock(&drain->lock);
	}
	return NULL;
}

const struct block *drain_take(struct drain *drain, u64 horizon_ns)
{
	enum alarm alarm = ALARM_DEVICE;

	pthread_mutex_lock(&drain->lock);
	if (drain->nr_queued) {
		free(drain->taken);
		drain->taken = STAILQ_FIRST(&drain->queue);
		STAILQ_REMOVE_HEAD(&drain->queue, link);
		drain->nr_queued--;
	} else {
		drain->taken->size = 0;
		if (!fill(drain, drain->taken, horizon_ns))
			alarm = ALARM_TIMER;
	}
	/* A device that has stopped is always readable, and can lose no more. */
	set_alarm(drain, horizon_ns == UINT64_MAX ? ALARM_NONE : alarm);
	pthread_mutex_unlock(&drain->lock);
	return drain->taken;
}

int drain_hand_over(struct drain *drain)
{
	int fd;

	pthread_mutex_lock(&drain->lock);
	set_alarm(drain, ALARM_NONE);
	fd = drain->nr_queued ? drain->ready_fd : drain->session->fd;
	pthread_mutex_unlock(&drain->lock);
	return fd;
}

struct drain *drain_create(const struct session *session)
{
	struct drain *drain =
		xcalloc(1, sizeof(*drain) + session->layout.nr_rings * sizeof(*drain->cursors));
	guard_signals(); /* they are to wake the reader */

	drain->session = session;
	pthread_mutex_init(&drain->lock, NULL);
	STAILQ_INIT(&drain->queue);
	drain->taken = xmalloc(sizeof(*drain->taken));
	drain->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	drain->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	drain->ready_fd = eventfd(1, EFD_CLOEXEC);
	if (drain->ready_fd < 0 || watch(drain, EPOLL_CTL_ADD, drain->timer_fd)) {
		fail_errno("cannot watch " DEVICE_PATH);
		drain_destroy(drain);
		return NULL;
	}
	set_alarm(drain, ALARM_DEVICE);
	/* After unshare(1) without --fork there can be none. Then a reader that is held up loses. */
	drain->has_thread = !pthread_create(&drain->thread, NULL, stand_in, drain);
	return drain;
}

void drain_destroy(struct drain *drain)
{
	if (drain->has_thread) {
		pthread_mutex_lock(&drain->lock);
		set_alarm(drain, ALARM_NONE);
		drain->is_ending = true;
		set_timer(drain, 1);
		pthread_mutex_unlock(&drain->lock);
		pthread_join(drain->thread, NULL);
	}
	while (drain->nr_queued)
		drain_take(drain, UINT64_MAX);
	free(drain->taken);
	close(drain->epoll_fd);
	close(drain->timer_fd);
	close(drain->ready_fd);
	free(drain);
}
