// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/screen/screen.h"

#include <poll.h>

#include "base/text.h"
#include "view/cost.h"
#include "view/screen/state.h"
#include "view/summary.h"

/* However fast keys come, the caller gets to drain the rings between so many. */
#define KEYS_AT_ONCE 16
/* A resize that comes just before the sleep is noticed after this long. */
#define LONGEST_WAIT_MS 1000

/* The rate is at the line's end, so it is a long file name that loses its start. */
static void draw_source(const struct screen *screen, int row)
{
	char *source __free = summary_source(screen->profile);
	int excess = terminal_width(source) - COLS, skipped;

	terminal_put(row, 0, COLS, STYLE_TITLE, source + text_fit(source, excess, &skipped));
}

/* Returns the next free row. */
static int draw_losses(const struct screen *screen, int row)
{
	const struct loss *loss = &screen->profile->loss;
	bool lost = loss->full || loss->throttled || loss->events;
	char *losses __free = summary_losses(screen->profile);
	char *stacks = terminal_width(losses) > COLS ? strstr(losses, "; ") : NULL;

	if (stacks)
		*stacks = '\0';
	terminal_put(row++, 0, COLS, lost ? STYLE_WARNING : STYLE_PLAIN, losses);
	if (stacks)
		terminal_put(row++, 0, COLS, STYLE_PLAIN, stacks + strlen("; "));
	return row;
}

/* Returns the next free row. */
static int draw_lack(const struct screen *screen, int row)
{
	enum group group = screen->pages[screen->nr_pages - 1].group;
	char *text __free = NULL;

	if (!(group_needs(group) & ~screen->profile->origin->labels))
		return row;
	if (screen->live)
		text = xasprintf(
			"This run cannot tell the %s; see 'fpstat doctor', or --binder for clients.",
			group_name(group));
	else
		text = xasprintf("This file %s", label_kinds[group_label(group)].lacking);
	terminal_put(row, 0, COLS, STYLE_WARNING, text);
	return row + 1;
}

/* Returns its height. */
static int draw_header(const struct screen *screen)
{
	char *gaps __free = summary_gaps(screen->profile);
	const char *advice[] = { summary_loss_advice(screen->profile),
				 summary_storm(screen->profile), gaps, gaps ? GAPS_ADVICE : NULL };
	const char *unexplained = summary_unexplained(screen->profile);
	int row = 0;

	draw_source(screen, row++);
	row = draw_losses(screen, row);
	for (size_t i = 0; i < ARRAY_SIZE(advice); i++)
		if (advice[i])
			terminal_put(row++, 0, COLS, STYLE_WARNING, advice[i]);
	if (unexplained)
		terminal_put(row++, 0, COLS, STYLE_PLAIN, unexplained);
	return draw_lack(screen, row);
}

static char *status_text(const struct screen *screen)
{
	if (screen->paused)
		return xstrdup("PAUSED");
	return screen->cost < 0 ? xstrdup("") : xasprintf(COST_FORMAT, screen->cost);
}

static void draw_footer(const struct screen *screen, int row)
{
	char *status __free = status_text(screen), *text __free = NULL;
	int room = max(COLS - terminal_width(status), 0);

	if (screen->search.typing)
		text = text_clean(xasprintf("Search: %s_", screen->search.text));
	else
		text = screen->message ? xstrdup(screen->message) : keys_hints(room);
	terminal_put(row, 0, room, STYLE_HEADING, text);
	terminal_put(row, room, COLS, screen->paused ? STYLE_MATCH : STYLE_HEADING, status);
}

static void draw(struct screen *screen)
{
	int top;

	erase();
	top = draw_header(screen);
	page_draw(screen, (struct area){ top, max(LINES - 1 - top, 0) });
	if (LINES > top)
		draw_footer(screen, LINES - 1);
	refresh();
}

void screen_show(struct screen *screen, const struct profile *profile)
{
	screen->profile = profile;
	page_fill(screen);
	draw(screen);
}

void screen_set_cost(struct screen *screen, double percent_of_cpu)
{
	screen->cost = percent_of_cpu;
}

static void resize(struct screen *screen)
{
	/* A window that shrank and is back at its old size has lost text, unknown to ncurses. */
	clearok(curscr, true);
	page_fill(screen);
}

bool screen_handle_keys(struct screen *screen)
{
	int count = 0, key;

	for (; !screen->quitting && count < KEYS_AT_ONCE && (key = terminal_key()) != ERR;
	     count++) {
		if (key == KEY_HANGUP)
			screen->quitting = true;
		else if (key == KEY_RESIZE)
			resize(screen);
		else
			keys_handle(screen, key);
	}
	if (count && !screen->quitting)
		draw(screen);
	return !screen->quitting;
}

int screen_fd(const struct screen *screen)
{
	return terminal_fd();
}

void screen_wait(const struct screen *screen)
{
	poll(&(struct pollfd){ .fd = terminal_fd(), .events = POLLIN }, 1, LONGEST_WAIT_MS);
}

bool screen_is_paused(const struct screen *screen)
{
	return screen->paused;
}

u32 screen_labels(const struct screen *screen)
{
	u32 labels = 0;

	for (size_t i = 0; i < screen->nr_pages; i++)
		labels |= group_needs(screen->pages[i].group) |
			  group_needs(screen->pages[i].subject.group);
	return labels;
}

bool screen_is_possible(void)
{
	return terminal_is_usable();
}

struct screen *screen_create(const struct profile *profile, const struct report *report, bool live)
{
	struct screen *screen;

	if (terminal_open())
		return NULL;
	screen = xmalloc(sizeof(*screen));
	*screen = (struct screen){
		.live = live,
		.cost = -1,
		.by_total = report->by_total,
		.pages[0] = { .kind = PAGE_OVERVIEW,
			      .group = report->group == GROUP_FUNCTION ? GROUP_TASK :
									 report->group },
		.nr_pages = 1,
		.list_help = keys_list_help,
	};
	screen_show(screen, profile);
	return screen;
}

void screen_destroy(struct screen *screen)
{
	terminal_close();
	pages_deinit(screen);
	listing_clear(&screen->cpus.listing);
	listing_clear(&screen->groups.listing);
	icicle_clear(&screen->icicle);
	table_clear(&screen->folded);
	free(screen);
}
