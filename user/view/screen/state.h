/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of the screen share: keys.c changes it, pages.c fills it and screen.c draws it. */
#ifndef FPSTAT_VIEW_SCREEN_STATE_H
#define FPSTAT_VIEW_SCREEN_STATE_H

#include "view/screen/icicle.h"
#include "view/screen/panel.h"

#define MAX_PAGES 32

enum page_kind {
	PAGE_OVERVIEW,
	PAGE_CPUS,
	PAGE_PARTS, /* a table of what a cgroup or the like is made of */
	PAGE_STACKS,
	PAGE_CALLERS,
	PAGE_CALLEES,
	PAGE_FLAME,
	PAGE_HELP,
};

struct page {
	enum page_kind kind;
	struct subject subject; /* with a reference to its value */
	enum group group;	/* that a table ranks, or else the root of the stacks */
	bool inverted;		/* of a flame graph */
	struct panel panel;	/* of the overview, the functions. Only the open page holds lines */
};

struct screen {
	const struct profile *profile;
	bool live, paused, quitting;
	double cost; /* in percent of a CPU; negative until it is known */
	bool by_total;
	struct search search;
	const char *message; /* in the footer, until the next key */

	struct page pages[MAX_PAGES]; /* the way back; the first is the overview */
	size_t nr_pages;

	struct panel cpus, groups; /* the overview's upper panels */
	bool in_groups;
	struct icicle icicle;
	void (*list_help)(struct listing *listing); /* so that pages need not know the keys */
	struct table folded;			    /* for struct tree_style */
};

static inline struct page *open_page(struct screen *screen)
{
	return &screen->pages[screen->nr_pages - 1];
}

/* The panel that has the cursor. */
static inline struct panel *active_panel(struct screen *screen)
{
	struct page *page = open_page(screen);

	return page->kind == PAGE_OVERVIEW && screen->in_groups ? &screen->groups : &page->panel;
}

/* pages.c */
void page_push(struct screen *screen, enum page_kind kind, struct subject subject);
void page_pop(struct screen *screen);
void page_regroup(struct screen *screen, enum group group);
void pages_deinit(struct screen *screen);
/* Fills the open page from the profile. */
void page_fill(struct screen *screen);
void page_draw(struct screen *screen, struct area area);

/* keys.c */
void keys_handle(struct screen *screen, int key);
void keys_list_help(struct listing *listing);
/* The main keys in one line, as many as fit in @columns. The caller frees it. */
char *keys_hints(int columns);

#endif
