// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/user/sideband.h"

#include <errno.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/units.h"

#define RING_BYTES (128 << 10)
#define LARGEST_RECORD (PATH_MAX + 128)

/* Each ends in its time. */
union record {
	struct perf_event_header header;
	struct {
		struct perf_event_header header;
		u32 pid, tid;
		u64 start, size, offset;
		u32 major, minor;
		u64 inode, generation;
		u32 protection, flags;
		char path[PATH_MAX];
	} mmap;
	struct {
		struct perf_event_header header;
		u32 pid, parent_pid, tid, parent_tid;
	} task; /* PERF_RECORD_COMM starts with the pid too */
	u64 words[LARGEST_RECORD / sizeof(u64)];
};

struct perf_ring {
	int fd;
	struct perf_event_mmap_page *control;
	u64 last_ns; /* of its last record */
};

struct sideband {
	int epoll_fd;
	VECTOR(struct perf_ring) rings;
};

static int open_event(int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = true,
		.mmap = true,
		.mmap2 = true,
		.comm = true,
		.comm_exec = true,
		.task = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
		.watermark = true,
		.wakeup_watermark = 1,
	};

	return syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static int fail_to_open(void)
{
	if (errno == ENOSYS)
		return fail("user stacks need a kernel built with PERF_EVENTS; leave out --user");
	if (errno == EACCES || errno == EPERM)
		return fail(
			"no permission to follow programs' mappings, which user stacks need; run fpstat with sudo, or 'sudo sysctl kernel.perf_event_paranoid=2'");
	return fail_errno("cannot follow programs' mappings");
}

static int add_ring(struct sideband *sideband, int cpu)
{
	struct perf_ring ring = { .fd = open_event(cpu), .last_ns = monotonic_ns() };
	struct epoll_event readable = { .events = EPOLLIN };

	/* The CPU is offline. */
	if (ring.fd < 0)
		return errno == ENODEV ? 0 : fail_to_open();
	ring.control = mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
			    ring.fd, 0);
	if (ring.control == MAP_FAILED) {
		fail_errno("cannot lock memory to follow programs' mappings; raise 'ulimit -l'");
		close(ring.fd);
		return -1;
	}
	*vector_add(&sideband->rings) = ring;
	if (epoll_ctl(sideband->epoll_fd, EPOLL_CTL_ADD, ring.fd, &readable))
		return fail_to_open();
	return 0;
}

static void close_rings(struct sideband *sideband)
{
	vector_for_each(ring, &sideband->rings) {
		munmap(ring->control, getpagesize() + RING_BYTES);
		close(ring->fd);
	}
	sideband->rings.count = 0;
}

int sideband_reopen(struct sideband *sideband)
{
	long nr_cpus = sysconf(_SC_NPROCESSORS_CONF);

	close_rings(sideband);
	for (int cpu = 0; cpu < nr_cpus; cpu++)
		if (add_ring(sideband, cpu))
			return -1;
	return 0;
}

struct sideband *sideband_create(void)
{
	struct sideband *sideband = xcalloc(1, sizeof(*sideband));

	sideband->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (!sideband_reopen(sideband))
		return sideband;
	sideband_destroy(sideband);
	return NULL;
}

void sideband_destroy(struct sideband *sideband)
{
	close_rings(sideband);
	close(sideband->epoll_fd);
	free(sideband->rings.items);
	free(sideband);
}

int sideband_fd(const struct sideband *sideband)
{
	return sideband->epoll_fd;
}

/* Returns whether @record is worth a report. */
static bool describe(const union record *record, struct report *report)
{
	report->pid = record->task.pid;
	switch (record->header.type) {
	case PERF_RECORD_MMAP2:
		report->kind = REPORT_CODE;
		report->range = (struct code_range){
			.start = record->mmap.start,
			.end = record->mmap.start + record->mmap.size,
			.offset = record->mmap.offset,
			.device = makedev(record->mmap.major, record->mmap.minor),
			.inode = record->mmap.inode,
			.path = record->mmap.path,
		};
		return true;
	case PERF_RECORD_COMM:
		report->kind = REPORT_EXEC;
		return record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		report->kind = record->header.type == PERF_RECORD_FORK ? REPORT_FORK : REPORT_EXIT;
		report->parent_pid = record->task.parent_pid;
		return record->task.pid == record->task.tid;
	default:
		return false;
	}
}

static void copy_record(const struct perf_ring *ring, u64 position, union record *record)
{
	const char *data = (const char *)ring->control + ring->control->data_offset;
	const struct perf_event_header *header = (const void *)(data + position % RING_BYTES);
	size_t first = min((size_t)header->size, (size_t)(RING_BYTES - position % RING_BYTES));

	memcpy(record, header, first);
	memcpy((char *)record + first, data, header->size - first);
}

static void read_ring(struct perf_ring *ring, report_fn *take_report, void *context)
{
	/* Pairs with the barrier in the kernel's perf_output_put_handle(). */
	u64 head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	u64 tail = ring->control->data_tail;
	/* The kernel tells of a loss only with the next record, which may be long in coming. */
	bool has_lost = head - tail > RING_BYTES - LARGEST_RECORD;
	struct report loss = { .kind = REPORT_LOSS };

	while (tail != head) {
		struct report report = {};
		union record record;

		copy_record(ring, tail, &record);
		tail += record.header.size;
		/* Pairs with the kernel's dependency on the tail, in __perf_output_begin(). */
		__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
		loss.time_ns = ring->last_ns;
		if (record.header.type == PERF_RECORD_LOST)
			take_report(context, &loss);
		report.time_ns = ring->last_ns = record.words[record.header.size / sizeof(u64) - 1];
		/* A process outside our namespace has the pid 0. */
		if (describe(&record, &report) && report.pid > 0)
			take_report(context, &report);
	}
	if (has_lost)
		take_report(context, &loss);
}

void sideband_read(struct sideband *sideband, report_fn *take_report, void *context)
{
	vector_for_each(ring, &sideband->rings)
		read_ring(ring, take_report, context);
}
