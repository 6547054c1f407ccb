// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/timerfd.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/output.h"
#include "base/progress.h"
#include "cmd/input.h"
#include "profile/recent.h"
#include "view/cost.h"
#include "view/report.h"
#include "view/screen/screen.h"
#include "view/summary.h"

#define REFRESH_MS 1000
/* The device's wake-ups can be a little ahead of the origin's start. */
#define REFRESH_SLACK_MS 100
/* Enough samples to see who leads. */
#define FIRST_SCREEN_MS 250

static u64 refreshes_by(const struct origin *origin, u64 time_ns)
{
	return (time_ns + REFRESH_SLACK_MS * NSEC_PER_MSEC - origin->start_ns) /
	       (REFRESH_MS * NSEC_PER_MSEC);
}

/* Keeps the beat of the device's wake-ups, so that a late refresh does not cost the next. */
static bool refresh_is_due(const struct origin *origin, const struct cost_meter *last)
{
	return refreshes_by(origin, monotonic_ns()) > refreshes_by(origin, last->wall_ns);
}

/* @meter is NULL for a file. */
static int print_table(struct output *output, const struct report *report,
		       const struct profile *profile, struct cost_meter *meter)
{
	summary_print(output->file, profile, "");
	if (meter)
		fprintf(output->file, COST_FORMAT "\n", cost_lap(meter));
	report_print(output->file, report, profile);
	return output_commit(output);
}

static int print_once(struct input *input, struct output *output, const struct report *report)
{
	struct cost_meter meter = cost_start();
	struct profile *profile __scoped(profile_destroy) = input_profile(input);

	return profile ? print_table(output, report, profile, input->live ? &meter : NULL) : -1;
}

static int print_each_second(struct input *input, struct output *output,
			     const struct report *report, const struct charge_options *charge)
{
	struct profile *profile __scoped(profile_destroy) = profile_create(input->origin, charge);
	struct cost_meter meter = cost_start();
	int more;

	while ((more = input_step(input, &profile->sink, -1)) >= 0) {
		if (more && !refresh_is_due(input->origin, &meter))
			continue;
		if ((more || profile->totals.weight) &&
		    print_table(output, report, profile, &meter))
			return -1;
		if (!more)
			return 0;
		fputc('\n', output->file);
		profile_destroy(profile);
		profile = profile_create(input->origin, charge);
	}
	return -1;
}

static int browse(struct input *input, const struct report *report)
{
	struct profile *profile __scoped(profile_destroy) = input_profile(input);
	struct screen *screen __scoped(screen_destroy) = NULL;

	if (!profile)
		return -1;
	progress_stop();
	screen = screen_create(profile, report, false);
	if (!screen)
		return -1;
	while (screen_handle_keys(screen))
		screen_wait(screen);
	return 0;
}

/*
 * Asks for the labels that the screen has come to show, and no longer for the rest. Returns whether
 * the profile starts afresh, because the samples so far lack one.
 */
static bool follow_screen(struct input *input, const struct screen *screen, u32 *asked)
{
	u32 shown = screen_labels(screen) & LABEL_BIT(LABEL_CAUSE);

	if (shown == *asked)
		return false;
	*asked = shown;
	/* If it cannot be had, the screen says so. */
	return !input_show_labels(input, shown) && shown & ~input->arguments->device.labels;
}

/* Does not wait for the device's first wake-up. Returns as input_step() does. */
static int show_first_samples(struct input *input, struct recent *recent, struct screen *screen)
{
	const struct itimerspec soon = { .it_value.tv_nsec = FIRST_SCREEN_MS * NSEC_PER_MSEC };
	int timer __closed = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	int more;

	timerfd_settime(timer, 0, &soon, NULL);
	more = input_step(input, &recent->sink, timer);
	screen_show(screen, recent_profile(recent));
	return more;
}

/* Sampling goes on whatever the screen does, so that no pause and no key loses a sample. */
static int watch(struct input *input, const struct report *report,
		 const struct charge_options *charge)
{
	struct recent *recent __scoped(recent_destroy) = recent_create(input->origin, charge);
	struct screen *screen __scoped(screen_destroy) =
		screen_create(recent_profile(recent), report, true);
	struct cost_meter meter = cost_start();
	u32 asked = 0;
	int more;

	if (!screen || show_first_samples(input, recent, screen) < 0)
		return -1;
	while ((more = input_step(input, &recent->sink, screen_fd(screen))) > 0) {
		bool stale = refresh_is_due(input->origin, &meter), paused;

		if (!screen_handle_keys(screen))
			return 0;
		if (follow_screen(input, screen, &asked)) {
			recent_restart(recent);
			screen_show(screen, recent_profile(recent));
		}
		if (stale) {
			recent_advance(recent);
			screen_set_cost(screen, cost_lap(&meter));
		}
		paused = screen_is_paused(screen);
		if (recent_hold(recent, paused) || (stale && !paused))
			screen_show(screen, recent_profile(recent));
	}
	return more;
}

static int run(const struct command *command, int argc, char **argv)
{
	struct input *input __scoped(input_destroy) = NULL;
	struct output *output __scoped(output_destroy) = NULL;
	struct report report = { .kind = REPORT_OVERVIEW, .group = GROUP_TASK };
	struct arguments arguments;
	bool batch = false;
	const struct flag flags[] = {
		{ "batch", 'b', NULL, "print text, as without a terminal", flag_bool, &batch },
		GROUP_FLAG(&report.group, " (task)"),
		BY_TOTAL_FLAG(&report.by_total),
		LIMIT_FLAG(&report.limit, "; they are rows, in each table of text"),
		{}
	};

	arguments_parse(&arguments, command, flags, argc, argv);
	arguments.device.wakeup_ms = REFRESH_MS;
	arguments_need_group(&arguments, report.group);
	/* A command keeps the terminal for itself. */
	batch = batch || arguments.until.command || !screen_is_possible();
	/* On the screen, keys switch between all the groups. */
	if (!batch)
		arguments_keep_labels(&arguments);
	if (!batch && !arguments.device.user)
		arguments.device.user = USER_STACKS_IF_POSSIBLE;
	arguments.charge.merge_cpus = batch && report.group != GROUP_CPU;
	input = input_create(&arguments, 0);
	if (!input)
		return -1;

	if (!batch)
		return input->live ? watch(input, &report, &arguments.charge) :
				     browse(input, &report);

	output = output_create(NULL);
	if (!output)
		return -1;
	if (!input->live || until_is_set(&arguments.until))
		return print_once(input, output, &report);
	return print_each_second(input, output, &report, &arguments.charge);
}

const struct command top_command = {
	.name = "top",
	.operands = "[FILE...]",
	.summary = "Show what the kernel and programs are doing, live or from a file",
	.takes = TAKES_SAMPLING | TAKES_FILES | TAKES_FILTERS | TAKES_RANGE,
	.max_operands = ANY_NUMBER,
	.run = run,
};
