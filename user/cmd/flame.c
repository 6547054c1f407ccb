// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "base/error.h"
#include "base/units.h"
#include "cmd/input.h"
#include "view/flame/flame.h"

/* What a page holds besides the profile. */
struct page {
	struct sink sink;
	struct breakdown *breakdown;
	struct late late;
};

static int flag_width(void *target, const char *value)
{
	u64 width;

	if (parse_number(value, FLAME_MIN_WIDTH, FLAME_MAX_WIDTH, &width))
		return -1;
	*(u32 *)target = width;
	return 0;
}

static int page_put(struct sink *sink, struct event *event)
{
	struct page *page = container_of(sink, struct page, sink);

	if (sink_put(&page->late.sink, event))
		return -1;
	return sink_put(&page->breakdown->sink, event);
}

static void page_init(struct page *page, struct profile *profile)
{
	page->sink.put = page_put;
	page->breakdown = breakdown_create(profile, true);
	late_init(&page->late, LATE_FEW_WORST, 0);
	coverage_begin_source(&page->late.coverage, profile->origin);
}

/* It takes one of all zeroes. */
static void page_deinit(struct page *page)
{
	late_deinit(&page->late);
	if (page->breakdown)
		breakdown_destroy(page->breakdown);
}

static int draw(struct input *input, const struct charge_options *charge, struct flame flame,
		const char *path)
{
	struct profile *profile __scoped(profile_destroy) = profile_create(input->origin, charge);
	struct page page __cleanup(page_deinit) = {};

	if (flame.html)
		page_init(&page, profile);
	if (input_run(input, flame.html ? &page.sink : &profile->sink))
		return -1;
	/* A thread that runs late may run too briefly to be sampled. */
	if (late_is_empty(&page.late) && input_check_found(input, profile))
		return -1;
	if (!profile->totals.weight)
		notice("found no samples, so the page has only the delays");
	else if (!profile->entries.count)
		notice("every sample is idle, so the graph is empty; add --idle to draw them");
	flame.profile = profile;
	flame.breakdown = page.breakdown;
	flame.late = &page.late;
	return flame_save(&flame, path);
}

static int run(const struct command *command, int argc, char **argv)
{
	struct flame flame = { .root = GROUP_TASK };
	const char *path = NULL;
	const struct flag flags[] = {
		OUTPUT_FLAG(&path, "; FILE.svg is a picture, and FILE.html a page to explore"),
		{ "html", 0, NULL, "write the page, whatever the output is called", flag_bool,
		  &flame.html },
		{ "inverted", 0, NULL, "start from the innermost functions", flag_bool,
		  &flame.inverted },
		GROUP_FLAG(&flame.root,
			   " (task); that is the outermost row, and function leaves it out"),
		{ "title", 0, "TEXT", "the heading", flag_string, &flame.title },
		{ "width", 0, "PIXELS", "of the picture (1200)", flag_width, &flame.width },
		{}
	};
	struct arguments arguments;
	struct input *input __scoped(input_destroy) = NULL;
	int is_page;

	arguments_parse(&arguments, command, flags, argc, argv);
	arguments_need_group(&arguments, flame.root);
	is_page = flame_is_page(&flame, path);
	if (is_page < 0)
		return -1;
	flame.html = is_page;
	if (is_page)
		arguments_keep_labels(&arguments);
	input = input_create(&arguments, 0);
	if (!input || draw(input, &arguments.charge, flame, path))
		return -1;
	if (!path && isatty(STDOUT_FILENO))
		notice("that text is the graph; add -o FILE.html or -o FILE.svg, and open that in a browser");
	return 0;
}

const struct command flame_command = {
	.name = "flame",
	.operands = "FILE...",
	.summary = "Draw a flame graph, as an SVG or as a page to explore",
	.takes = TAKES_FILES | TAKES_FILTERS | TAKES_RANGE,
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.run = run,
};
