// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/instance.h"

#include <errno.h>
#include <kbuffer.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <tracefs.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "event/event.h"

#define NAME_PREFIX "fpstat-"
/* For each CPU. A call and its reply take about 300 bytes. */
#define BUFFER_KB "4096"

struct cpu_buffer {
	int fd;
	u16 cpu;
	void *page;
	struct kbuffer *parser;
	void *next; /* the next record; NULL if the page is used up */
	/* The time of @next, or else that up to which the kernel is known to have nothing. */
	unsigned long long time_ns;
};

struct instance {
	struct tracefs_instance *tracefs;
	struct tep_handle *formats;
	const char *mounted; /* where tracefs was mounted for this run, or NULL */
	int free_buffer_fd;
	size_t page_size;
	VECTOR(struct cpu_buffer) buffers;
	struct cpu_buffer *delivered; /* its next record is with the caller */
};

static int fail_tracefs(const char *what)
{
	if (errno == EACCES || errno == EPERM)
		return fail("cannot %s: following Binder needs tracefs; run fpstat as root", what);
	return fail_errno("cannot %s in tracefs", what);
}

static int set(struct instance *instance, const char *file, const char *value)
{
	char *what __free = xasprintf("set %s to %s", file, value);

	return tracefs_instance_file_write(instance->tracefs, file, value) < 0 ?
		       fail_tracefs(what) :
		       0;
}

/* The kernel refuses to remove an instance that has open files, as that of a live run has. */
static int remove_if_abandoned(const char *name, void *instances_fd)
{
	if (text_starts_with(name, NAME_PREFIX))
		unlinkat(*(int *)instances_fd, name, AT_REMOVEDIR);
	return 0;
}

static int claim(struct instance *instance, int instances_fd)
{
	char *name __free = xasprintf(NAME_PREFIX "%d", getpid());

	/* Until a file is open in it, only this lock keeps another run from removing the new one. */
	if (flock(instances_fd, LOCK_EX))
		return fail_tracefs("lock the instances");
	tracefs_instances_walk(remove_if_abandoned, &instances_fd);
	if (mkdirat(instances_fd, name, 0750))
		return fail_tracefs("make an instance");
	instance->tracefs = tracefs_instance_create(name);
	if (!instance->tracefs)
		return fail_tracefs("open the instance");
	/* If this run is killed, the closing of this file stops the tracing and frees the buffers. */
	instance->free_buffer_fd =
		tracefs_instance_file_open(instance->tracefs, "free_buffer", O_WRONLY | O_CLOEXEC);
	return instance->free_buffer_fd < 0 ? fail_tracefs("open free_buffer") : 0;
}

static int make_directory(struct instance *instance)
{
	const char *root = NULL;
	int was_mounted = tracefs_tracing_dir_is_mounted(true, &root);
	char *path __free = NULL;
	int fd, status;

	if (was_mounted < 0 || !root)
		return fail(
			"cannot mount tracefs; run fpstat as root, on a kernel with CONFIG_FTRACE");
	if (!was_mounted)
		instance->mounted = root;
	path = xasprintf("%s/instances", root);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return fail_tracefs("open the instances");
	status = claim(instance, fd);
	close(fd);
	return status;
}

/* It gives the kernel's word size, which a 32-bit fpstat does not share. */
static int read_page_format(struct instance *instance)
{
	int size;
	char *text __free =
		tracefs_instance_file_read(instance->tracefs, "events/header_page", &size);

	instance->formats = tep_alloc();
	if (!text || !instance->formats)
		return fail_tracefs("read events/header_page");
	tep_set_file_bigendian(instance->formats, tep_is_bigendian());
	tep_parse_header_page(instance->formats, text, size, sizeof(long));
	instance->page_size = sysconf(_SC_PAGESIZE);
	return 0;
}

static int open_buffer(struct instance *instance, u16 cpu)
{
	char *file __free = xasprintf("per_cpu/cpu%u/trace_pipe_raw", cpu);
	int fd = tracefs_instance_file_open(instance->tracefs, file,
					    O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	bool wide = tep_get_header_page_size(instance->formats) == 8;
	struct cpu_buffer *buffer;

	if (fd < 0)
		return errno == ENOENT ? 0 : fail_tracefs("open a CPU's buffer");
	buffer = vector_add(&instance->buffers);
	*buffer = (struct cpu_buffer){
		.fd = fd,
		.cpu = cpu,
		.page = xmalloc(instance->page_size),
		.parser = kbuffer_alloc(wide ? KBUFFER_LSIZE_8 : KBUFFER_LSIZE_4,
					KBUFFER_ENDIAN_SAME_AS_HOST),
	};
	return buffer->parser ? 0 : fail_errno("cannot read the trace");
}

struct instance *instance_create(void)
{
	struct instance *instance __scoped(instance_destroy) = xcalloc(1, sizeof(*instance));

	instance->free_buffer_fd = -1;
	/* An instance inherits the system's options. Without overwrite, pages do not show gaps. */
	if (make_directory(instance) || set(instance, "tracing_on", "0") ||
	    set(instance, "options/disable_on_free", "1") ||
	    set(instance, "options/overwrite", "1") || set(instance, "options/stacktrace", "0") ||
	    set(instance, "trace_clock", "mono") || set(instance, "buffer_size_kb", BUFFER_KB) ||
	    read_page_format(instance))
		return NULL;
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (open_buffer(instance, cpu))
			return NULL;
	return take(instance);
}

void instance_destroy(struct instance *instance)
{
	vector_for_each(buffer, &instance->buffers) {
		close(buffer->fd);
		free(buffer->page);
		if (buffer->parser)
			kbuffer_free(buffer->parser);
	}
	if (instance->free_buffer_fd >= 0)
		close(instance->free_buffer_fd);
	if (instance->tracefs) {
		tracefs_instance_destroy(instance->tracefs);
		tracefs_instance_free(instance->tracefs);
	}
	if (instance->mounted)
		umount(instance->mounted);
	tep_free(instance->formats);
	free(instance->buffers.items);
	free(instance);
}

bool instance_has_event(const struct instance *instance, const char *system, const char *name)
{
	return tracefs_event_file_exists(instance->tracefs, system, name, "format");
}

struct tep_event *instance_enable(struct instance *instance, const char *system, const char *name)
{
	char *enable __free = xasprintf("events/%s/%s/enable", system, name);
	int size;
	char *text __free =
		tracefs_event_file_read(instance->tracefs, system, name, "format", &size);
	struct tep_event *format;

	/* It may fail on how to print the event, which is not needed, and still know the fields. */
	if (text)
		tep_parse_event(instance->formats, text, size, system);
	format = tep_find_event_by_name(instance->formats, system, name);
	if (!format) {
		fail("cannot read the format of the tracepoint %s:%s", system, name);
		return NULL;
	}
	return set(instance, enable, "1") ? NULL : format;
}

int instance_start(struct instance *instance)
{
	return set(instance, "tracing_on", "1");
}

static int load_page(struct instance *instance, struct cpu_buffer *buffer, u64 until_ns)
{
	u64 asked_ns = max(monotonic_ns(), until_ns);
	ssize_t size = read(buffer->fd, buffer->page, instance->page_size);

	/* A CPU that has never been online has no buffer. */
	if (!size || (size < 0 && (errno == EAGAIN || errno == ENODEV))) {
		buffer->time_ns = asked_ns;
		return 0;
	}
	if (size < 0 || kbuffer_load_subbuffer(buffer->parser, buffer->page))
		return fail_errno("cannot read the trace of CPU %u", buffer->cpu);
	buffer->next = kbuffer_read_event(buffer->parser, &buffer->time_ns);
	return 0;
}

static struct cpu_buffer *earliest(struct instance *instance)
{
	struct cpu_buffer *found = NULL;

	vector_for_each(buffer, &instance->buffers)
		if (!found || buffer->time_ns < found->time_ns)
			found = buffer;
	return found;
}

int instance_read(struct instance *instance, u64 until_ns, struct instance_record *record)
{
	struct cpu_buffer *buffer = take(instance->delivered);

	if (buffer)
		buffer->next = kbuffer_next_event(buffer->parser, &buffer->time_ns);
	while ((buffer = earliest(instance)) && buffer->time_ns < until_ns) {
		int lost;

		*record = (struct instance_record){
			.data = buffer->next,
			.time_ns = buffer->time_ns,
			.cpu = buffer->cpu,
		};
		if (buffer->next) {
			instance->delivered = buffer;
			return 1;
		}
		if (load_page(instance, buffer, until_ns))
			return -1;
		/* It is -1 if the page had no room for the number. */
		lost = buffer->next ? kbuffer_missed_events(buffer->parser) : 0;
		if (lost) {
			record->lost = max(lost, 0);
			record->gap_end_ns = buffer->time_ns;
			return 1;
		}
	}
	return 0;
}
