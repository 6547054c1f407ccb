// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/user/lookout.h"

#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/cache.h"
#include "base/error.h"
#include "base/signals.h"
#include "symbols/untrusted.h"

/* Reports that come meanwhile wait, so that a storm of forks costs few wake-ups. */
#define REST_US 5000
/* While the reader is held up. Past the first limit reports are lost, and past the second, pins. */
#define MAX_QUEUED 32768
#define MAX_QUEUED_FDS 128

struct file_key {
	u64 device, inode;
};

struct lookout {
	pthread_t thread;
	bool has_thread;
	int end_fd;

	pthread_mutex_t lock; /* guards the rest */
	struct sideband *sideband;
	bool is_ending;
	struct sightings queue;
	u32 queued_fds;
	u64 lost_ns; /* of the first report that the queue had no room for, or 0 */
	CACHE(struct file_key, u64, 8) pinned_ns;
	CACHE(u64, bool, 6) has_owner; /* by pid */
};

static void pin_file(struct lookout *lookout, struct sighting *sighting)
{
	const struct report *report = &sighting->report;
	const struct file_key key = { report->range.device, report->range.inode };
	const struct mapper mapper = { .pid = report->pid, .mapped_ns = report->time_ns };
	__auto_type last = cache_slot(&lookout->pinned_ns, &key);

	if (cache_holds(last, &key) && report->time_ns < last->value + REPIN_NS)
		return;
	sighting->pin = pin_find(&report->range, &mapper);
	if (sighting->pin.fd < 0)
		return;
	last->key = key;
	last->value = report->time_ns;
	lookout->queued_fds++;
}

/* A compiler at work reports new code all the time, and once is enough. */
static void find_owner(struct lookout *lookout, struct sighting *sighting)
{
	const struct report *report = &sighting->report;
	const u64 pid = report->pid;
	__auto_type known = cache_slot(&lookout->has_owner, &pid);

	if (report->kind != REPORT_CODE && cache_holds(known, &pid))
		known->key = 0;
	if (report->kind != REPORT_CODE || cache_holds(known, &pid) ||
	    !strcmp(report->range.path, VDSO_PATH))
		return;
	known->key = pid;
	lookout->queued_fds += procfs_find_owner(report->pid, &sighting->owner);
}

static struct sighting *add_sighting(struct sightings *sightings, const struct report *report)
{
	struct sighting *sighting = vector_add(&sightings->all);

	*sighting = (struct sighting){ .report = *report, .pin = NO_PIN, .owner.root = -1 };
	if (report->range.path)
		sighting->report.range.path = xstrdup(report->range.path);
	return sighting;
}

void sighting_deinit(struct sighting *sighting)
{
	free((char *)sighting->report.range.path);
	pin_drop(&sighting->pin);
	close_scoped(&sighting->owner.root);
}

static void queue_report(void *context, const struct report *report)
{
	struct lookout *lookout = context;
	struct sighting *sighting;

	if (lookout->queue.all.count == MAX_QUEUED) {
		lookout->lost_ns = min(lookout->lost_ns ?: UINT64_MAX, report->time_ns);
		return;
	}
	sighting = add_sighting(&lookout->queue, report);
	if (lookout->queued_fds == MAX_QUEUED_FDS)
		return;
	if (report->range.inode)
		pin_file(lookout, sighting);
	else
		find_owner(lookout, sighting);
}

static void *keep_watch(void *context)
{
	struct lookout *lookout = context;
	struct epoll_event events[16];

	for (;;) {
		bool is_ending;

		epoll_wait(sideband_fd(lookout->sideband), events, ARRAY_SIZE(events), -1);
		pthread_mutex_lock(&lookout->lock);
		is_ending = lookout->is_ending;
		sideband_read(lookout->sideband, queue_report, lookout);
		pthread_mutex_unlock(&lookout->lock);
		if (is_ending)
			return NULL;
		usleep(REST_US);
	}
}

void lookout_take(struct lookout *lookout, struct sightings *sightings)
{
	struct report loss = { .kind = REPORT_LOSS };

	pthread_mutex_lock(&lookout->lock);
	sideband_read(lookout->sideband, queue_report, lookout);
	vector_for_each(sighting, &lookout->queue.all)
		*vector_add(&sightings->all) = *sighting;
	loss.time_ns = lookout->lost_ns;
	if (loss.time_ns)
		add_sighting(sightings, &loss);
	lookout->queue.all.count = 0;
	lookout->queued_fds = 0;
	lookout->lost_ns = 0;
	pthread_mutex_unlock(&lookout->lock);
}

int lookout_restart(struct lookout *lookout)
{
	int err;

	pthread_mutex_lock(&lookout->lock);
	err = sideband_reopen(lookout->sideband);
	pthread_mutex_unlock(&lookout->lock);
	return err;
}

struct lookout *lookout_create(void)
{
	struct epoll_event readable = { .events = EPOLLIN };
	struct sideband *sideband = sideband_create();
	struct lookout *lookout;
	guard_signals(); /* they are to wake the reader */

	if (!sideband)
		return NULL;
	lookout = xcalloc(1, sizeof(*lookout));
	lookout->sideband = sideband;
	pthread_mutex_init(&lookout->lock, NULL);
	lookout->end_fd = eventfd(0, EFD_CLOEXEC);
	/* Without a thread, only short-lived files lose their names. */
	lookout->has_thread =
		!epoll_ctl(sideband_fd(sideband), EPOLL_CTL_ADD, lookout->end_fd, &readable) &&
		!pthread_create(&lookout->thread, NULL, keep_watch, lookout);
	return lookout;
}

void lookout_destroy(struct lookout *lookout)
{
	if (lookout->has_thread) {
		pthread_mutex_lock(&lookout->lock);
		lookout->is_ending = true;
		pthread_mutex_unlock(&lookout->lock);
		eventfd_write(lookout->end_fd, 1);
		pthread_join(lookout->thread, NULL);
	}
	vector_for_each(sighting, &lookout->queue.all)
		sighting_deinit(sighting);
	free(lookout->queue.all.items);
	sideband_destroy(lookout->sideband);
	close_scoped(&lookout->end_fd);
	free(lookout);
}
