// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/calls.h"
#include "view/screen/state.h"
#include "view/tables.h"
#include "base/append.h"

/* Live, every line is made again each second, and the coldest are not worth that. */
#define LIVE_RANKS 200
#define LIVE_STACKS 30
#define FILE_STACKS 1000

static enum group first_group(enum page_kind kind, const struct subject *subject)
{
	if (kind == PAGE_PARTS)
		return group_of_label(label_kinds[group_label(subject->group)].parts);
	if (kind == PAGE_STACKS || (kind == PAGE_FLAME && !subject->name))
		return GROUP_TASK;
	return GROUP_FUNCTION;
}

void page_push(struct screen *screen, enum page_kind kind, struct subject subject)
{
	struct page *page = open_page(screen);

	if (page->kind == kind && subject_equal(&page->subject, &subject))
		return;
	value_get(subject.value);
	listing_clear(&page->panel.listing);
	if (screen->nr_pages == MAX_PAGES) {
		value_put(screen->pages[1].subject.value);
		memmove(&screen->pages[1], &screen->pages[2],
			(--screen->nr_pages - 1) * sizeof(*page));
	}
	screen->pages[screen->nr_pages++] = (struct page){
		.kind = kind,
		.subject = subject,
		.group = first_group(kind, &subject),
	};
	page_fill(screen);
}

static void close_page(struct screen *screen)
{
	listing_clear(&open_page(screen)->panel.listing);
	value_put(open_page(screen)->subject.value);
	screen->nr_pages--;
}

void page_pop(struct screen *screen)
{
	if (screen->nr_pages == 1)
		return;
	close_page(screen);
	page_fill(screen);
}

void pages_deinit(struct screen *screen)
{
	while (screen->nr_pages)
		close_page(screen);
}

void page_regroup(struct screen *screen, enum group group)
{
	struct page *page = open_page(screen);

	page->group = group;
	if (page->kind == PAGE_OVERVIEW)
		screen->groups.cursor = 0;
	if (page->kind == PAGE_PARTS)
		page->panel.cursor = 0;
	page_fill(screen);
}

/* A cursor that the user has moved follows its line as the order changes. */
static void fill_ranking(const struct screen *screen, struct panel *panel, struct subject focus,
			 enum group group)
{
	struct ranking *ranking __scoped(ranking_destroy) =
		ranking_create(screen->profile, focus, group);
	struct subject selected = panel_subject(panel);

	if (screen->by_total)
		ranking_sort_by_total(ranking);
	listing_clear(&panel->listing);
	list_ranking(&panel->listing, screen->profile, ranking,
		     screen->live ? LIVE_RANKS : SIZE_MAX);
	if (panel->cursor && selected.name)
		panel_select(panel, &selected);
}

/* With their heading, their sum and a note of the rest, the CPUs take a third of the screen. */
static void fill_overview(struct screen *screen, struct page *page)
{
	listing_clear(&screen->cpus.listing);
	list_cpus(&screen->cpus.listing, screen->profile, max(LINES / 3 - 4, 1));
	fill_ranking(screen, &screen->groups, subject_all, page->group);
	fill_ranking(screen, &page->panel, subject_all, GROUP_FUNCTION);
}

static void fill_parts(const struct screen *screen, struct page *page)
{
	char *whole __free = subject_brief(&page->subject);

	fill_ranking(screen, &page->panel, page->subject, page->group);
	append(&page->panel.listing.heading, " in %s %s", group_name(page->subject.group), whole);
}

static void fill_stacks(const struct screen *screen, struct page *page)
{
	struct chains *chains __scoped(chains_destroy) =
		chains_create(screen->profile, page->subject, page->group);
	struct listing *listing = &page->panel.listing;

	listing_printf(listing, "stacks");
	if (page->subject.name) {
		listing_printf(listing, " of ");
		listing_name(listing, &page->subject);
	}
	listing_printf(listing, ", innermost frame first");
	list_stacks(listing, screen->profile, chains, screen->live ? LIVE_STACKS : FILE_STACKS);
}

static struct tree_options tree_options_of(const struct page *page)
{
	return (struct tree_options){
		.inverted = page->kind == PAGE_CALLERS || page->inverted,
		.markers = page->kind == PAGE_FLAME,
		.root = page->group,
		.focus = page->subject,
		.min_percent = page->kind == PAGE_FLAME ? 0 : DEFAULT_MIN_PERCENT,
	};
}

void page_fill(struct screen *screen)
{
	struct page *page = open_page(screen);
	struct listing *listing = &page->panel.listing;
	struct tree_options options = tree_options_of(page);

	if (page->kind != PAGE_OVERVIEW && page->kind != PAGE_PARTS)
		listing_clear(listing);
	switch (page->kind) {
	case PAGE_OVERVIEW:
		fill_overview(screen, page);
		break;
	case PAGE_CPUS:
		list_cpus(listing, screen->profile, SIZE_MAX);
		break;
	case PAGE_PARTS:
		fill_parts(screen, page);
		break;
	case PAGE_STACKS:
		fill_stacks(screen, page);
		break;
	case PAGE_CALLERS:
	case PAGE_CALLEES:
		list_tree(listing, screen->profile, &options,
			  &(struct tree_style){ DEFAULT_MIN_PERCENT, &screen->folded });
		break;
	case PAGE_FLAME:
		icicle_update(&screen->icicle, screen->profile, &options);
		break;
	case PAGE_HELP:
		screen->list_help(listing);
		break;
	}
}

/* Takes up to @height rows off the top of @area. */
static struct area split(struct area *area, int height)
{
	struct area upper = { .top = area->top };

	upper.height = min(height, area->height);
	area->top += upper.height;
	area->height -= upper.height;
	return upper;
}

static void draw_overview(struct screen *screen, struct area area)
{
	const struct search *search = &screen->search;
	int cpu_rows = screen->cpus.listing.lines.count + 1;

	panel_draw(&screen->cpus, split(&area, min(cpu_rows, area.height / 2)), false, search);
	panel_draw(&screen->groups, split(&area, area.height * 2 / 5), screen->in_groups, search);
	panel_draw(&open_page(screen)->panel, area, !screen->in_groups, search);
}

void page_draw(struct screen *screen, struct area area)
{
	struct page *page = open_page(screen);

	if (page->kind == PAGE_OVERVIEW)
		draw_overview(screen, area);
	else if (page->kind == PAGE_FLAME)
		icicle_draw(&screen->icicle, area, &screen->search);
	else
		panel_draw(&page->panel, area, true, &screen->search);
}
