// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/input.h"

#include "base/error.h"
#include "binder/stage.h"
#include "binder/tap.h"
#include "cmd/formats.h"
#include "stage/inline.h"
#include "stage/lateness.h"
#include "stage/pids.h"

static void add_stage(struct input *input, struct stage *stage)
{
	if (stage)
		*vector_add(&input->stages) = stage;
}

/* Joins the stages to each other and to @sink. Returns where the source's events go in. */
static struct sink *connect_stages(struct input *input, struct sink *sink)
{
	for (size_t i = input->stages.count; i--;) {
		input->stages.items[i]->next = sink;
		sink = &input->stages.items[i]->sink;
	}
	return sink;
}

static int open_live(struct input *input)
{
	const struct arguments *arguments = input->arguments;

	if (arguments->binder)
		input->source = binder_tap_open(arguments->device, &input->device);
	else
		input->source = input->device = device_open(&arguments->device);
	return input->source ? 0 : -1;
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

	if (arguments->until.command || arguments->until.duration_ns || device->hz)
		return fail_usage(
			"-F, -d and a command are for sampling; to read part of %s, use --time",
			path);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (flags[i].given)
			notice("--%s is for sampling, and has no effect on %s", flags[i].name,
			       path);
	return 0;
}

static int open_file(struct input *input, const char *path, u32 flags)
{
	const struct arguments *arguments = input->arguments;
	const struct filter *filter = &arguments->filter;
	struct file_options options = arguments->file;
	u32 features;

	if (check_sampling_flags(arguments, path))
		return -1;
	options.slices = flags & INPUT_SLICES;
	input->source = source_open_file(path, &options);
	if (!input->source)
		return -1;

	features = input->source->origin.features;
	if (arguments->charge.off_cpu && !(features & ORIGIN_WAITS))
		return fail("%s holds no waits; make it with 'fpstat record --off-cpu'", path);
	if ((filter->from_ns || filter->to_ns) && !(features & ORIGIN_TIMES))
		return fail("%s holds no times; leave out --time", path);
	return 0;
}

/* The stages that add labels, and a complaint about those that a file still lacks. */
static int add_labels(struct input *input, u32 flags)
{
	const struct arguments *arguments = input->arguments;
	struct origin *origin = &input->source->origin;
	/* Released, -g client shows all as nobody's where there was no Binder. */
	u32 needed = (arguments->device.labels & ~LABEL_BIT(LABEL_CLIENT)) |
		     filter_labels(&input->filter);

	if (origin->features & ORIGIN_BINDER) {
		add_stage(input, binder_stage_create(flags & INPUT_SLICES));
		origin->labels |= LABEL_BIT(LABEL_CLIENT);
	}
	if (arguments->charge.labels & ~origin->labels & LABEL_BIT(LABEL_PID)) {
		if (needed & LABEL_BIT(LABEL_PID))
			notice("%s %s", origin->name, label_kinds[LABEL_PID].lacking);
		add_stage(input, pids_create());
		origin->labels |= LABEL_BIT(LABEL_PID);
	}
	for_each_label(label)
		if (!input->live && needed & ~origin->labels & LABEL_BIT(label) &&
		    label_kinds[label].lacking)
			return fail("%s %s", origin->name, label_kinds[label].lacking);
	return 0;
}

static int add_inlined(struct input *input)
{
	struct stage *stage = inline_create(input->origin, input->arguments->file.symfs);

	add_stage(input, stage);
	return stage ? 0 : -1;
}

struct input *input_create(const char *path, const struct arguments *arguments, u32 flags)
{
	struct input *input __scoped(input_destroy) = xcalloc(1, sizeof(*input));

	input->arguments = arguments;
	input->filter = arguments->filter;
	input->live = !path;
	if (path ? open_file(input, path, flags) : open_live(input))
		return NULL;
	input->origin = &input->source->origin;

	if (!(flags & INPUT_RAW) && input->origin->features & ORIGIN_LATENESS)
		add_stage(input, lateness_create());
	if (!(flags & INPUT_RAW) && add_labels(input, flags))
		return NULL;
	if (arguments->inlined && add_inlined(input))
		return NULL;
	add_stage(input, filter_create(&input->filter, &arguments->charge, input->origin));
	return take(input);
}

void input_destroy(struct input *input)
{
	if (input->started)
		until_finish();
	vector_for_each(stage, &input->stages)
		(*stage)->destroy(*stage);
	free(input->stages.items);
	if (input->source)
		source_destroy(input->source);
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
	more = input->source->read(input->source, connect_stages(input, sink));
	if (more)
		return more;

	input->ended = true;
	vector_for_each(stage, &input->stages)
		if ((*stage)->finish && (*stage)->finish(*stage))
			return -1;
	return 0;
}

int input_show_labels(struct input *input, u32 labels)
{
	if (device_ask(input->device, input->arguments->device.labels | labels))
		return -1;
	input->source->origin.labels |= labels & LABEL_BIT(LABEL_CAUSE);
	return 0;
}

int input_run(struct input *input, struct sink *sink)
{
	int more;

	while ((more = input_step(input, sink, -1)) > 0)
		;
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

	while ((more = input_step(input, &profile->sink, -1)) > 0)
		if (input->live)
			profile_thin(profile);
	if (more || input_check_found(input, profile))
		return NULL;
	return take(profile);
}
