// SPDX-License-Identifier: GPL-2.0-or-later
#include "binder/tap.h"

#include <sched.h>

#include "base/error.h"
#include "binder/tracepoint.h"
#include "source/live/instance.h"
#include "source/live/roster.h"

/* The trace buffers are read with the rings, and have no watermark of their own. */
#define WAKEUP_MS 200

/* Where an enabled event has its fields. NULL stands for one that this kernel lacks. */
struct layout {
	int id; /* 0 if it is not enabled */
	struct tep_format_field *fields[TRACEPOINT_MAX_FIELDS];
};

/* These two keep the roster, and are not passed on. */
enum task_field {
	TASK_TID,
	TASK_NAME,
	TASK_CLONE_FLAGS,
};

static const struct tracepoint new_task = {
	"task", "task_newtask",
	.fields = { { .binary = "pid" }, { .binary = "comm" }, { .binary = "clone_flags" } }
};
static const struct tracepoint rename_task = {
	"task", "task_rename", .fields = { { .binary = "pid" }, { .binary = "newcomm" } }
};

struct tap {
	struct source source;
	struct source *device;
	struct sink merge; /* takes the device's events */
	struct sink *sink; /* during a read */
	struct instance *instance;
	struct roster roster;
	struct tep_format_field *type_field, *tid_field; /* the same in all events */
	struct layout binder[NR_BINDER_TRACEPOINTS], new_task, rename_task;
	u64 now_ns;
	u64 gap_end_ns;
};

static u64 number_at(struct tep_format_field *field, const u8 *data)
{
	unsigned long long value = 0;

	if (field)
		tep_read_number_field(field, data, &value);
	return value;
}

static const char *name_at(const struct layout *layout, const u8 *data)
{
	const struct tep_format_field *field = layout->fields[TASK_NAME];

	if (!field)
		return "";
	if (field->flags & TEP_FIELD_IS_DYNAMIC)
		return (const char *)data + (number_at(layout->fields[TASK_NAME], data) & 0xffff);
	return (const char *)data + field->offset;
}

static int emit(struct tap *tap, const struct instance_record *record, const struct task *task,
		const struct binder_event *binder)
{
	struct event event = { .type = EVENT_BINDER, .cpu = record->cpu, .task = task };

	/* A record that was being written when its buffer was last read comes a moment late. */
	event.time_ns = tap->now_ns = max(tap->now_ns, record->time_ns);
	event.binder = *binder;
	return sink_put(tap->sink, &event);
}

static int announce(struct tap *tap, const struct instance_record *record, s32 pid)
{
	struct roster_entry *leader = pid > 0 ? roster_get(&tap->roster, pid) : NULL;

	if (!leader || leader->announced)
		return 0;
	leader->announced = leader->mentioned = true;
	return emit(tap, record, &leader->task, &(struct binder_event){ .kind = BINDER_PROCESS });
}

static int on_binder(struct tap *tap, const struct instance_record *record,
		     struct roster_entry *thread, size_t index)
{
	struct binder_event binder = { .kind = binder_tracepoints[index].kind };
	int status;

	if (binder.kind == BINDER_EXIT) {
		status = thread->mentioned ? emit(tap, record, &thread->task, &binder) : 0;
		roster_remove(&tap->roster, thread);
		return status;
	}
	/* While one CPU's events are missing, those of the others would be paired wrongly. */
	if (record->time_ns < tap->gap_end_ns)
		return 0;
	for (size_t i = 0; i < TRACEPOINT_MAX_FIELDS; i++)
		binder.args[i] = number_at(tap->binder[index].fields[i], record->data);
	thread->mentioned = true;
	if (binder.kind == BINDER_SEND && (announce(tap, record, thread->task.pid) ||
					   announce(tap, record, binder.args[SEND_TO_PID])))
		return -1;
	return emit(tap, record, &thread->task, &binder);
}

static void on_new_task(struct tap *tap, const u8 *data, const struct roster_entry *parent)
{
	const struct layout *layout = &tap->new_task;
	s32 tid = number_at(layout->fields[TASK_TID], data);
	bool is_thread = number_at(layout->fields[TASK_CLONE_FLAGS], data) & CLONE_THREAD;

	roster_add(&tap->roster, is_thread ? parent->task.pid : tid, tid, name_at(layout, data));
}

/* Some kernels do not say who is renamed. It is mostly the thread itself, but /proc knows better. */
static void on_rename(struct tap *tap, const u8 *data, struct roster_entry *thread)
{
	const struct layout *layout = &tap->rename_task;

	if (layout->fields[TASK_TID])
		thread = roster_get(&tap->roster, number_at(layout->fields[TASK_TID], data));
	else if (roster_refresh(&tap->roster, thread))
		return;
	roster_rename(thread, name_at(layout, data));
}

static int on_record(struct tap *tap, const struct instance_record *record)
{
	struct roster_entry *thread;
	int id;

	if (!record->data) {
		tap->gap_end_ns = max(tap->gap_end_ns, record->gap_end_ns);
		return emit(tap, record, binder_no_task(),
			    &(struct binder_event){ BINDER_LOST, { record->lost } });
	}
	id = number_at(tap->type_field, record->data);
	thread = roster_get(&tap->roster, number_at(tap->tid_field, record->data));
	for (size_t i = 0; i < NR_BINDER_TRACEPOINTS; i++)
		if (id == tap->binder[i].id)
			return on_binder(tap, record, thread, i);
	if (id == tap->new_task.id)
		on_new_task(tap, record->data, thread);
	else if (id == tap->rename_task.id)
		on_rename(tap, record->data, thread);
	return 0;
}

static int merge_put(struct sink *sink, struct event *event)
{
	struct tap *tap = container_of(sink, struct tap, merge);
	struct instance_record record;
	int more;

	while ((more = instance_read(tap->instance, event->time_ns, &record)) > 0)
		if (on_record(tap, &record))
			return -1;
	if (more)
		return -1;
	tap->now_ns = max(tap->now_ns, event->time_ns);
	return sink_put(tap->sink, event);
}

static int tap_read(struct source *source, struct sink *sink)
{
	struct tap *tap = container_of(source, struct tap, source);

	tap->sink = sink;
	return tap->device->read(tap->device, &tap->merge);
}

static int enable(struct tap *tap, const struct tracepoint *tracepoint, struct layout *layout)
{
	struct tep_event *format =
		instance_enable(tap->instance, tracepoint->system, tracepoint->name);

	if (!format)
		return -1;
	layout->id = format->id;
	tap->type_field = tep_find_common_field(format, "common_type");
	tap->tid_field = tep_find_common_field(format, "common_pid");
	for (u32 i = 0; i < TRACEPOINT_MAX_FIELDS && tracepoint->fields[i].binary; i++) {
		layout->fields[i] = tep_find_field(format, tracepoint->fields[i].binary);
		if (!layout->fields[i] && i < tracepoint->nr_required)
			return fail(
				"this kernel's %s has no field %s; fpstat cannot follow its Binder",
				tracepoint->name, tracepoint->fields[i].binary);
	}
	return 0;
}

static int start_tracing(struct tap *tap)
{
	if (!instance_has_event(tap->instance, "binder", "binder_transaction"))
		return fail("this kernel has no Binder tracepoints; try 'modprobe binder_linux'");
	if (enable(tap, &new_task, &tap->new_task) || enable(tap, &rename_task, &tap->rename_task))
		return -1;
	for (size_t i = 0; i < NR_BINDER_TRACEPOINTS; i++) {
		const struct tracepoint *tracepoint = &binder_tracepoints[i];

		if (instance_has_event(tap->instance, tracepoint->system, tracepoint->name) &&
		    enable(tap, tracepoint, &tap->binder[i]))
			return -1;
	}
	if (instance_start(tap->instance))
		return -1;
	roster_init(&tap->roster);
	if (!tap->roster.trusts_proc)
		notice("Binder's tracepoints know no pid namespaces, so pids here are the host's");
	return 0;
}

static void tap_destroy(struct source *source)
{
	struct tap *tap = container_of(source, struct tap, source);

	if (tap->instance)
		instance_destroy(tap->instance);
	if (tap->device)
		source_destroy(tap->device);
	roster_deinit(&tap->roster);
	free(tap);
}

struct source *binder_tap_open(struct device_options options, struct source **device)
{
	struct tap *tap = xcalloc(1, sizeof(*tap));
	struct source *source __scoped(source_destroy) = &tap->source;

	source->read = tap_read;
	source->destroy = tap_destroy;
	tap->merge.put = merge_put;
	tap->instance = instance_create();
	if (!tap->instance || start_tracing(tap))
		return NULL;

	options.wakeup_ms = WAKEUP_MS;
	options.host_pids = true;
	*device = tap->device = device_open(&options);
	if (!tap->device)
		return NULL;
	source->origin = tap->device->origin;
	source->origin.features |= ORIGIN_BINDER;
	return take(source);
}
