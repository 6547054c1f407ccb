// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/device.h"

#include <unistd.h>

#include "base/error.h"
#include "base/units.h"
#include "source/live/drain.h"
#include "source/live/machine.h"
#include "source/live/naming.h"

#define DEFAULT_WAKEUP_MS 1000
#define DEFAULT_MIN_WAIT_NS (100 * NSEC_PER_USEC)

struct device {
	struct source source;
	struct session *session;
	struct drain *drain;
	struct spaces *spaces;
	struct naming *naming;
	bool has_jobs;
	u64 stopped_ns; /* 0 until then */
};

static int device_read(struct source *source, struct sink *sink)
{
	struct device *device = container_of(source, struct device, source);
	struct event sync = { .type = EVENT_SYNC, .cpu = CPU_UNKNOWN, .time_ns = monotonic_ns() };
	u64 horizon_ns = device->stopped_ns ? UINT64_MAX : sync.time_ns;
	const struct block *block;

	do {
		block = drain_take(device->drain, horizon_ns);
		if (naming_put(device->naming, block->records, block->size, sink))
			return -1;
	} while (block->until_ns < horizon_ns);

	if (!device->stopped_ns)
		sync.time_ns = block->until_ns;
	if (naming_end_batch(device->naming, device->stopped_ns ?: sync.time_ns, device->stopped_ns,
			     sink) ||
	    sink_put(sink, &sync))
		return -1;
	return !device->stopped_ns;
}

static void device_destroy(struct source *source)
{
	struct device *device = container_of(source, struct device, source);

	if (device->drain)
		drain_destroy(device->drain);
	if (device->naming)
		naming_destroy(device->naming);
	if (device->spaces)
		spaces_destroy(device->spaces);
	if (device->session)
		session_destroy(device->session);
	free(device);
}

static struct fpsample_config config_for(const struct device_options *options)
{
	struct fpsample_config config = {
		.flags = FPSAMPLE_CONFIG_MODULES | FPSAMPLE_CONFIG_CAUSES | FPSAMPLE_CONFIG_TASKS |
			 FPSAMPLE_CONFIG_CGROUPS |
			 (options->labels & LABEL_BIT(LABEL_CAUSE) ? FPSAMPLE_CONFIG_JOBS : 0) |
			 (options->host_pids ? 0 : FPSAMPLE_CONFIG_OWN_PIDS) |
			 (options->waits ? FPSAMPLE_CONFIG_WAITS : 0) |
			 (options->delays ? FPSAMPLE_CONFIG_STEPS : 0),
		.hz = options->hz,
		.depth = options->depth,
		.buffer_kb = options->buffer_kb,
		.wakeup_ms = options->wakeup_ms ?: DEFAULT_WAKEUP_MS,
	};

	/* Steps tell of every handler, and these probes would add a third to a wake-up's cost. */
	if (options->delays == DELAYS_ALONE)
		config.flags &= ~FPSAMPLE_CONFIG_CAUSES;
	for (u32 cpu = 0; cpu < 64 * ARRAY_SIZE(config.cpus); cpu++)
		if (CPU_ISSET(cpu, &options->cpus))
			config.cpus[cpu / 64] |= 1ULL << cpu % 64;
	return config;
}

static u32 labels_of(u32 flags)
{
	return (flags & FPSAMPLE_CONFIG_TASKS ? LABEL_BIT(LABEL_PID) | LABEL_BIT(LABEL_PARENT) :
						0) |
	       (flags & FPSAMPLE_CONFIG_CGROUPS ? LABEL_BIT(LABEL_CGROUP) : 0) |
	       (flags & FPSAMPLE_CONFIG_JOBS ? LABEL_BIT(LABEL_CAUSE) : 0);
}

/* Labels that stages set are not the device's concern. */
static int check_labels(const struct session *session, u32 labels)
{
	u32 lacking = labels & labels_of(~session->known_flags);

	if (!lacking)
		return 0;
	if (lacking == LABEL_BIT(LABEL_CGROUP) && session->known_flags & FPSAMPLE_CONFIG_TASKS)
		return fail("this kernel was built without cgroups; use -g pid or -g parent");
	return fail(
		"the loaded module is too old to tell a sample's %s; run 'sudo rmmod fpsample' and load the new one",
		label_kinds[__builtin_ctz(lacking)].name);
}

/* The kernel reports mappings by the pids of our own namespace, and samples must have the same. */
static int follow_programs(struct device *device, const struct device_options *options)
{
	struct fpsample_info info;
	int fd = session_open_device(&info);

	if (fd < 0)
		return -1;
	close(fd);
	if (!(info.flags & FPSAMPLE_CONFIG_USER))
		return fail(
			"the loaded module is too old for user stacks; run 'sudo rmmod fpsample' and load the new one");
	if (options->host_pids && machine_has_own_pids())
		return fail(
			"in a pid namespace, user stacks do not go with Binder calls; leave out one");
	device->spaces = spaces_create();
	return device->spaces ? 0 : -1;
}

static int choose_user_stacks(struct device *device, const struct device_options *options)
{
	if (options->user == USER_STACKS_OFF)
		return 0;
	if (follow_programs(device, options)) {
		if (options->user == USER_STACKS_OR_NOTICE && !access(DEVICE_PATH, W_OK))
			notice("sampling without user stacks: %s", error_message());
		return options->user == USER_STACKS_ON ? -1 : 0;
	}
	if (options->user != USER_STACKS_IF_POSSIBLE && !machine_may_trace())
		notice("without CAP_SYS_PTRACE, only your own programs have user stacks; for all, run fpstat with sudo");
	return 0;
}

static void describe(struct device *device, const struct device_options *options, u64 min_wait_ns)
{
	const struct session *session = device->session;

	device->source.origin = (struct origin){
		.unit = UNIT_SAMPLES,
		.features = ORIGIN_TIMES | ORIGIN_LATENESS | ORIGIN_IRQS |
			    (options->waits ? ORIGIN_WAITS : 0) |
			    (options->delays ? ORIGIN_DELAYS : 0) |
			    (device->spaces ? ORIGIN_USER : 0),
		.labels = labels_of(session->config.flags),
		.hz = session->config.hz,
		.depth = session->config.depth,
		.min_wait_ns = options->waits ? min_wait_ns : 0,
		.start_ns = session->layout.start_ns,
	};
	machine_describe(&device->source.origin);
}

struct source *device_open(const struct device_options *options)
{
	struct device *device = xcalloc(1, sizeof(*device));
	struct source *source __scoped(source_destroy) = &device->source;
	struct fpsample_config config = config_for(options);
	u64 min_wait_ns = options->min_wait_ns ?: DEFAULT_MIN_WAIT_NS;
	struct names *names;

	monotonic_set_offset(machine_clock_offset_ns());
	source->read = device_read;
	source->destroy = device_destroy;
	if (choose_user_stacks(device, options))
		return NULL;
	if (device->spaces)
		config.flags |= FPSAMPLE_CONFIG_USER;
	device->session = session_create(&config);
	if (!device->session || check_labels(device->session, options->labels))
		return NULL;
	if (options->delays && !(device->session->known_flags & FPSAMPLE_CONFIG_STEPS)) {
		fail("the loaded module is too old to tell why a thread was late; run 'sudo rmmod fpsample' and load the new one");
		return NULL;
	}

	/* With modules already watched, so that none slips by, and not yet sampled at work. */
	names = names_create_running(device->session);
	if (!names)
		return NULL;
	device->naming = naming_create(names, device->spaces, device->session->layout.nr_rings - 1,
				       min_wait_ns);
	device->has_jobs = config.flags & FPSAMPLE_CONFIG_JOBS;
	naming_want_causes(device->naming, device->has_jobs);
	if (options->is_frugal)
		naming_be_frugal(device->naming);
	if (options->delays)
		naming_want_delays(device->naming, options->delays == DELAYS_ALONE);
	if (session_start(device->session))
		return NULL;
	device->drain = drain_create(device->session);
	if (!device->drain)
		return NULL;
	describe(device, options, min_wait_ns);
	return take(source);
}

int device_fd(struct source *source)
{
	return drain_hand_over(container_of(source, struct device, source)->drain);
}

int device_ask(struct source *source, u32 labels)
{
	struct device *device = container_of(source, struct device, source);
	bool wants_jobs = labels & LABEL_BIT(LABEL_CAUSE);

	if (check_labels(device->session, labels))
		return -1;
	if (wants_jobs != device->has_jobs && session_set_jobs(device->session, wants_jobs))
		return -1;
	device->has_jobs = wants_jobs;
	naming_want_causes(device->naming, wants_jobs);
	return 0;
}

int device_stop(struct source *source)
{
	struct device *device = container_of(source, struct device, source);

	device->stopped_ns = monotonic_ns();
	return session_stop(device->session);
}
