// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "base/append.h"
#include "base/error.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/units.h"
#include "cmd/input.h"
#include "recording/encoder.h"
#include "recording/flight.h"
#include "stage/trigger.h"
#include "recording/writer.h"
#include "view/cost.h"

/* Under two wake-ups a second, and with time left in the second for the card to take a chunk. */
#define WAKEUP_MS 650

#define DEFAULT_LAST_NS (10 * NSEC_PER_SEC)
#define DEFAULT_MAX_FILES 10
#define MIN_STALL_NS (100 * NSEC_PER_USEC)
#define USUAL_HZ 997

struct record {
	struct arguments arguments;
	const char *path;
	u64 last_ns;
	u32 max_files;
	struct trigger_options triggers;
	u64 setup_cpu_ns; /* large only if the kernel's symbols had to be read */
};

static void report_cost(const struct record *self, const struct origin *origin, u64 bytes)
{
	u64 elapsed_ns = monotonic_ns() - origin->start_ns;
	u64 cpu_ns = cost_start().cpu_ns - self->setup_cpu_ns;

	notice("wrote %" PRIu64 " bytes; used %s of CPU time in %s (%.2f%%), after %s to start",
	       bytes, format_duration(cpu_ns).text, format_duration(elapsed_ns).text,
	       percent(cpu_ns, elapsed_ns), format_duration(self->setup_cpu_ns).text);
}

static struct input *start_sampling(struct record *self)
{
	struct input *input = input_create(&self->arguments, INPUT_RAW);

	self->setup_cpu_ns = cost_start().cpu_ns;
	return input;
}

static void report_contents(const char *path, const struct encoder *encoder,
			    const struct writer *writer)
{
	bool can_rest = writer->origin.labels & LABEL_BIT(LABEL_CAUSE) ||
			writer->origin.features & ORIGIN_DELAYS;
	const struct loss *loss = &encoder->loss;
	char *more __free = NULL;

	if (encoder->waits)
		append(&more, " and %" PRIu64 " waits", encoder->waits);
	if (encoder->delays)
		append(&more, " and %" PRIu64 " delays", encoder->delays);
	notice("recorded %" PRIu64 " samples%s in %s, at %.1f bytes each", encoder->samples,
	       more ?: "", strcmp(path, "-") ? path : "standard output",
	       (double)writer->bytes / (encoder->samples + encoder->waits + encoder->delays));
	if (writer->output->old_path)
		notice("the file that was there is now %s", writer->output->old_path);
	if (loss->full || loss->events)
		notice("lost %" PRIu64 " samples and %" PRIu64
		       " other events to a full ring%s; raise --buffer-kb or %s",
		       loss->full, loss->events,
		       can_rest ? ", or while the probes for causes rested" : "",
		       writer->origin.features & ORIGIN_WAITS ? "--min-wait" : "lower -F");
	if (loss->throttled > loss->storm)
		notice("skipped %" PRIu64 " ticks to spare the CPU; lower -F",
		       loss->throttled - loss->storm);
	if (loss->storm)
		notice("backed off in an interrupt storm, and skipped %" PRIu64 " ticks",
		       loss->storm);
}

static void show_progress(const struct encoder *encoder, const struct writer *writer)
{
	char *detail __free =
		xasprintf(": %" PRIu64 " samples, %s, %" PRIu64 " lost", encoder->samples,
			  format_size(writer->bytes).text, encoder->loss.full);

	until_show_progress(detail);
}

static int record_batches(struct input *input, struct encoder *encoder, struct writer *writer)
{
	int more;

	do {
		u64 before = writer->bytes;

		more = input_step(input, &encoder->sink, -1);
		if (more > 0 && writer->bytes > before && writer_sync(writer))
			more = -1;
		if (progress_is_due())
			show_progress(encoder, writer);
	} while (more > 0);
	return more < 0 ? -1 : encoder_flush(encoder);
}

static int record_everything(struct record *self)
{
	struct input *input __scoped(input_destroy) = start_sampling(self);
	struct writer *writer __scoped(writer_destroy) = NULL;
	struct encoder *encoder __scoped(encoder_destroy) = NULL;

	if (input)
		writer = writer_create(self->path);
	if (!writer)
		return -1;
	writer->origin = *input->origin;
	encoder = encoder_create(&writer->sink, ENCODE_QUICKLY);
	notice("recording at %u Hz%s", input->origin->hz,
	       until_is_set(&self->arguments.until) ? "" : "; press Ctrl-C to stop");
	if (record_batches(input, encoder, writer))
		return -1;
	if (!encoder->samples && !encoder->waits && !encoder->delays)
		return fail("no sample was taken; record for longer, or check -p, -C and --cgroup");
	if (writer_finish(writer))
		return -1;
	report_contents(self->path, encoder, writer);
	report_cost(self, input->origin, writer->bytes);
	return 0;
}

static void announce_flight(const struct record *self, const struct origin *origin)
{
	u64 stall_ns = self->triggers.stall_ns;

	notice("keeping the last %s at %u Hz; 'kill -USR1 %d' saves it",
	       format_duration(self->last_ns).text, origin->hz, getpid());
	if (stall_ns)
		notice("a tick held up for %s or more is a stall",
		       format_duration(trigger_stall_threshold_ns(stall_ns, origin->hz)).text);
}

static int record_flight(struct record *self)
{
	const struct flight_options options = { self->path, self->last_ns, FLIGHT_MAX_BYTES,
						self->max_files };
	struct input *input __scoped(input_destroy) = NULL;
	struct flight *flight __scoped(flight_destroy) = NULL;
	struct stage *trigger;
	int more;

	trigger_catch_signal();
	input = start_sampling(self);
	if (!input)
		return -1;
	flight = flight_create(&options, input->origin);
	announce_flight(self, input->origin);
	trigger = trigger_create(&self->triggers, input->origin);
	trigger->next = &flight->sink;
	do {
		more = input_step(input, &trigger->sink, -1);
		if (progress_is_due())
			until_show_progress("");
	} while (more > 0 && flight->saver.files < self->max_files);
	trigger->destroy(trigger);
	/* What a trigger caught is saved even if sampling has failed since. */
	if (flight_finish(flight) || more < 0)
		return -1;
	if (more)
		notice("stopped at --max-files %u", self->max_files);
	else if (!flight->saver.files)
		notice("there was no trigger, so nothing was saved");
	report_cost(self, input->origin, flight->saver.bytes);
	return 0;
}

static int prepare_for_stalls(u64 stall_ns, struct device_options *device)
{
	u32 needed_hz = trigger_stall_hz(max(stall_ns, MIN_STALL_NS));

	if (stall_ns < MIN_STALL_NS)
		return fail_usage(
			"--stall must be at least %s; 'fpstat latency' estimates shorter sections",
			format_duration(MIN_STALL_NS).text);
	if (device->hz && device->hz < needed_hz)
		return fail_usage("stalls of %s need -F %u or more; leave out -F",
				  format_duration(stall_ns).text, needed_hz);
	device->hz = device->hz ?: max(needed_hz, (u32)USUAL_HZ);
	return 0;
}

static int prepare_flight(struct record *self)
{
	struct device_options *device = &self->arguments.device;
	const struct trigger_options *triggers = &self->triggers;

	self->last_ns = self->last_ns ?: DEFAULT_LAST_NS;
	self->max_files = self->max_files ?: DEFAULT_MAX_FILES;
	if (triggers->late_ns && !triggers->thread)
		return fail_usage("--late needs --thread, as in '--late 1ms --thread jackd'");
	if (!triggers->late_ns && !triggers->runnable_ns != !triggers->thread)
		return fail_usage(
			"--runnable and --thread go together, as in '--runnable 5ms --thread jackd'; so do --late and --thread");
	if (triggers->runnable_ns) {
		/* Unless the user wants to see waits, only those that may be a trigger are worth a record. */
		if (!device->waits || device->min_wait_ns > triggers->runnable_ns ||
		    (!device->min_wait_ns && triggers->runnable_ns < 100 * NSEC_PER_USEC))
			device->min_wait_ns = triggers->runnable_ns;
		device->waits = true;
	}
	if (triggers->stall_ns && prepare_for_stalls(triggers->stall_ns, device))
		return -1;
	return flight_check_path(self->path);
}

static int record_run(const struct command *command, int argc, char **argv)
{
	struct record self = { .path = "profile.fps" };
	struct trigger_options *triggers = &self.triggers;
	struct filter *filter = &self.arguments.filter;
	enum group group = GROUP_FUNCTION;
	bool why = false;
	const struct flag flags[] = {
		OUTPUT_FLAG(&self.path, " (profile.fps); - is standard output"),
		STORED_GROUP_FLAG(&group),
		WHY_FLAG(&why),
		CHILDREN_FLAG(filter),
		arguments_label_flag(filter, LABEL_CGROUP),
		{ "last", 0, "TIME", "keep only so much, and save it at a trigger or SIGUSR1 (10s)",
		  flag_duration, &self.last_ns },
		{ "stall", 0, "TIME", "trigger: interrupts are off for so long", flag_duration,
		  &triggers->stall_ns },
		{ "runnable", 0, "TIME", "trigger: the --thread waits so long for a CPU",
		  flag_duration, &triggers->runnable_ns },
		{ "late", 0, "TIME", "trigger: the --thread runs so late; implies --why",
		  flag_duration, &triggers->late_ns },
		{ "thread", 0, "TID|PATTERN", "which thread --runnable or --late watches",
		  flag_string, &triggers->thread },
		{ "kernel-share", 0, "PERCENT",
		  "trigger: the kernel takes so much of a CPU's second", flag_percent,
		  &triggers->kernel_percent },
		{ "max-files", 0, "N", "stop after saving so many files (10)", flag_count,
		  &self.max_files },
		{}
	};

	arguments_parse(&self.arguments, command, flags, argc, argv);
	self.arguments.device.wakeup_ms = WAKEUP_MS;
	arguments_need_group(&self.arguments, group);
	if (why || triggers->late_ns)
		arguments_need_delays(&self.arguments, DELAYS_TOO);
	if (!self.last_ns && !self.max_files && !triggers->late_ns && !triggers->stall_ns &&
	    !triggers->runnable_ns && !triggers->thread && !triggers->kernel_percent)
		return record_everything(&self);
	if (prepare_flight(&self))
		return -1;
	return record_flight(&self);
}

const struct command record_command = {
	.name = "record",
	.summary = "Save samples in a file, all of them or those before a glitch",
	.takes = TAKES_SAMPLING,
	.run = record_run,
};
