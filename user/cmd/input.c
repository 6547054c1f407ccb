// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/input.h"

#include "base/error.h"
#include "base/progress.h"
#include "binder/tap.h"
#include "cmd/series.h"
#include "stage/inline.h"
#include "stage/window.h"

static int open_live(struct input *input, u32 flags)
{
	const struct arguments *arguments = input->arguments;
	struct source *source;

	if (arguments->binder)
		source = binder_tap_open(arguments->device, &input->device);
	else
		source = input->device = device_open(&arguments->device);
	if (!source)
		return -1;
	input->source = pipeline_create(source);
	pipeline_interpret(input->source, flags, arguments_want_pids(arguments));
	if (!(flags & INPUT_RAW) && arguments->device.labels & LABEL_BIT(LABEL_HOST)) {
		pipeline_add(input->source, window_create(ALL_TIME, source->origin.host, NULL));
		input->source->origin.labels |= LABEL_BIT(LABEL_HOST);
	}
	return 0;
}

/* Some would ask for another result. The rest change nothing, and scripts may well give them. */
static int check_sampling_flags(const struct arguments *arguments, const char *path)
{
	const struct device_options *device = &arguments->device;
	const struct {
		const char *name;
		bool given;
	} flags[] = {
		{ "depth", device->depth },	     { "buffer-kb", device->buffer_kb },
		{ "min-wait", device->min_wait_ns }, { "irqs", arguments->irqs },
		{ "binder", arguments->binder },     { "user", device->user == USER_STACKS_ON },
	};

	if (until_is_set(&arguments->until) || device->hz)
		return fail_usage(
			"-F, -d and a command are for sampling; to read part of %s, use --time",
			path);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (flags[i].given)
			notice("--%s is for sampling, and has no effect on %s", flags[i].name,
			       path);
	return 0;
}

static int check_contents(const struct input *input, u32 flags)
{
	const struct arguments *arguments = input->arguments;
	const struct origin *origin = &input->source->origin;
	const struct filter *filter = &arguments->filter;
	/* Released, -g client shows all as nobody's where there was no Binder. */
	u32 needed = (arguments->device.labels & ~LABEL_BIT(LABEL_CLIENT)) | filter_labels(filter);

	if (arguments->charge.off_cpu && !(origin->features & ORIGIN_WAITS))
		return fail("%s holds no waits; make it with 'fpstat record --off-cpu'",
			    origin->name);
	if ((filter->from_ns || filter->to_ns) && !(origin->features & ORIGIN_TIMES))
		return fail("%s holds no times; leave out --time", origin->name);
	if (flags & INPUT_RAW)
		return 0;
	if (needed & LABEL_BIT(LABEL_PID) & ~input->parts->chosen.items[0]->origin.labels &&
	    arguments_want_pids(arguments))
		notice("%s %s", origin->name, label_kinds[LABEL_PID].lacking);
	for_each_label(label)
		if (needed & ~origin->labels & LABEL_BIT(label) && label_kinds[label].lacking)
			return fail("%s %s", origin->name, label_kinds[label].lacking);
	return 0;
}

static int open_files(struct input *input, u32 flags)
{
	const struct arguments *arguments = input->arguments;
	struct source *series;
	struct parts *parts;
	struct part *first;

	if (check_sampling_flags(arguments, arguments->operands[0]))
		return -1;
	parts = input->parts = parts_create(arguments, flags);
	if (!parts || parts_choose(parts))
		return -1;
	first = parts->chosen.items[0];
	/* One whole file keeps its own clock. */
	if (arguments->nr_operands == 1 && !strcmp(first->path, first->operand) &&
	    period_is_all(parts->period) && !arguments->by_time) {
		input->source = parts_open(parts, first);
	} else {
		series = series_create(parts, arguments->by_time);
		input->source = series ? pipeline_create(series) : NULL;
	}
	return input->source ? check_contents(input, flags) : -1;
}

static struct input *input_alloc(const struct arguments *arguments)
{
	struct input *input = xcalloc(1, sizeof(*input));

	input->arguments = arguments;
	input->filter = arguments->filter;
	input->live = !arguments->nr_operands;
	return input;
}

static int add_last_stages(struct input *input)
{
	const struct arguments *arguments = input->arguments;

	input->origin = &input->source->origin;
	if (arguments->inlined) {
		struct stage *stage = inline_create(input->origin, arguments->file.symfs);

		if (!stage)
			return -1;
		pipeline_add(input->source, stage);
	}
	pipeline_add(input->source,
		     filter_create(&input->filter, &arguments->charge, input->origin));
	return 0;
}

struct input *input_create(const struct arguments *arguments, u32 flags)
{
	struct input *input __scoped(input_destroy) = input_alloc(arguments);

	if (input->live ? open_live(input, flags) : open_files(input, flags))
		return NULL;
	return add_last_stages(input) ? NULL : take(input);
}

struct input *input_of_part(const struct arguments *arguments, struct parts *parts,
			    struct part *part)
{
	struct input *input __scoped(input_destroy) = input_alloc(arguments);

	if (part == parts->chosen.items[0] && check_sampling_flags(arguments, part->operand))
		return NULL;
	input->source = parts_open(parts, part);
	if (!input->source || check_contents(input, INPUT_RAW) || add_last_stages(input))
		return NULL;
	return take(input);
}

void input_destroy(struct input *input)
{
	if (input->started)
		until_finish();
	if (input->source)
		source_destroy(input->source);
	if (input->parts)
		parts_destroy(input->parts);
	free(input);
}

static int wait_for_batch(struct input *input, int wake_fd)
{
	if (!input->started) {
		input->started = true;
		if (until_start(&input->arguments->until))
			return -1;
		if (input->filter.children && !input->filter.pids.count)
			input->filter.pids.items[input->filter.pids.count++] = until_command_pid();
	}
	return until_wait(device_fd(input->device), wake_fd) ? device_stop(input->device) : 0;
}

int input_step(struct input *input, struct sink *sink, int wake_fd)
{
	int more;

	if (input->ended)
		return 0;
	if (input->live && wait_for_batch(input, wake_fd))
		return -1;
	more = input->source->read(input->source, sink);
	input->ended = !more;
	return more;
}

int input_show_labels(struct input *input, u32 labels)
{
	if (device_ask(input->device, input->arguments->device.labels | labels))
		return -1;
	input->source->origin.labels |= labels & LABEL_BIT(LABEL_CAUSE);
	return 0;
}

/* Files show their own. */
static void show_progress(const struct input *input)
{
	if (input->live && progress_is_due())
		until_show_progress("");
}

int input_run(struct input *input, struct sink *sink)
{
	int more;

	if (input->live && !until_is_set(&input->arguments->until))
		notice("sampling; press Ctrl-C for the result");
	while ((more = input_step(input, sink, -1)) > 0)
		show_progress(input);
	return more;
}

int input_check_found(const struct input *input, const struct profile *profile)
{
	if (profile->totals.weight)
		return 0;
	return fail("found no %s in %s; check the filters, or sample for longer",
		    profile->options.off_cpu ? "waits" : "samples",
		    input->origin->name ?: "this run");
}

struct profile *input_profile(struct input *input)
{
	struct profile *profile __scoped(profile_destroy) =
		profile_create(input->origin, &input->arguments->charge);
	int more;

	while ((more = input_step(input, &profile->sink, -1)) > 0) {
		show_progress(input);
		if (input->live)
			profile_thin(profile);
	}
	if (more || input_check_found(input, profile))
		return NULL;
	return take(profile);
}
