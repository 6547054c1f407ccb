// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/error.h"
#include "base/units.h"
#include "cmd/input.h"
#include "view/flame/flame.h"

static int flag_width(void *target, const char *value)
{
	u64 width;

	if (parse_number(value, FLAME_MIN_WIDTH, FLAME_MAX_WIDTH, &width))
		return -1;
	*(u32 *)target = width;
	return 0;
}

static int draw(struct input *input, const struct charge_options *charge, struct flame flame,
		const char *path)
{
	struct profile *profile __scoped(profile_destroy) = profile_create(input->origin, charge);
	struct strip strip __cleanup(strip_deinit) = {};
	int page = flame_is_page(&flame, path);

	if (page < 0)
		return -1;
	strip_init(&strip, profile);
	if (input_run(input, page ? &strip.sink : &profile->sink))
		return -1;
	if (!profile->totals.weight)
		return fail("found no %s in %s; check the filters",
			    charge->off_cpu ? "waits" : "samples", input->origin->name);
	if (!profile->entries.count)
		notice("every sample is idle, so the graph is empty; add --idle to draw them");
	flame.profile = profile;
	flame.strip = &strip;
	return flame_save(&flame, path);
}

static int run(const struct command *command, int argc, char **argv)
{
	struct flame flame = { .root = GROUP_TASK };
	const char *path = NULL;
	const struct flag flags[] = {
		{ "output", 'o', "FILE", "a picture, FILE.svg, or a page to explore, FILE.html",
		  flag_string, &path },
		{ "html", 0, NULL, "write the page, whatever the output is called", flag_bool,
		  &flame.html },
		{ "inverted", 0, NULL, "start from the innermost functions", flag_bool,
		  &flame.inverted },
		{ "group", 'g', "NAME", "the outermost row (task), as in report; function for none",
		  flag_group, &flame.root },
		{ "title", 0, "TEXT", "the heading", flag_string, &flame.title },
		{ "width", 0, "PIXELS", "of the picture (1200)", flag_width, &flame.width },
		{}
	};
	struct arguments arguments;
	struct input *input __scoped(input_destroy) = NULL;

	arguments_parse(&arguments, command, flags, argc, argv);
	arguments_need_group(&arguments, flame.root);
	input = input_create(&arguments, 0);
	return input ? draw(input, &arguments.charge, flame, path) : -1;
}

const struct command flame_command = {
	.name = "flame",
	.operands = "FILE...",
	.summary = "Draw a flame graph, as an SVG or as a page with zoom and search",
	.takes = TAKES_FILES | TAKES_FILTERS | TAKES_RANGE,
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.run = run,
};
