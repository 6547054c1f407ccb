// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/append.h"
#include "view/screen/state.h"

#define FAR (1 << 24)

struct binding {
	int keys[4];
	const char *label;
	const char *help; /* NULL if the binding above speaks for this one too */
	const char *hint; /* for the footer; NULL for none */
	void (*act)(struct screen *screen, int argument);
	int argument;
};

static bool in_flame(struct screen *screen)
{
	return open_page(screen)->kind == PAGE_FLAME;
}

/* What the cursor is on; all zeroes for nothing. */
static struct subject selection(struct screen *screen)
{
	const struct tree_node *node = screen->icicle.selected;

	if (!in_flame(screen))
		return panel_subject(active_panel(screen));
	return node->parent ? node->subject : (struct subject){};
}

static void move_down(struct screen *screen, int lines)
{
	if (in_flame(screen))
		icicle_move_down(&screen->icicle, lines);
	else
		panel_move(active_panel(screen), lines);
}

static void turn_page(struct screen *screen, int direction)
{
	move_down(screen, direction * (in_flame(screen) ? LINES / 2 : active_panel(screen)->rows));
}

static void move_sideways(struct screen *screen, int direction)
{
	if (in_flame(screen))
		icicle_move_sideways(&screen->icicle, direction);
	else
		panel_scroll_sideways(active_panel(screen), direction);
}

static void switch_panel(struct screen *screen, int unused)
{
	screen->in_groups ^= open_page(screen)->kind == PAGE_OVERVIEW;
}

static void open_selection(struct screen *screen, int kind)
{
	struct subject subject = selection(screen);

	page_push(screen, kind, subject.name ? subject : open_page(screen)->subject);
}

static void open_whole(struct screen *screen, int kind)
{
	page_push(screen, kind, (struct subject){});
}

/* A row of one of the labels that stand for many tasks opens into those, and any other into stacks. */
static void enter(struct screen *screen, int unused)
{
	struct subject subject = selection(screen);

	if (in_flame(screen))
		icicle_zoom_in(&screen->icicle);
	else if (subject.value && label_kinds[group_label(subject.group)].has_parts)
		page_push(screen, PAGE_PARTS, subject);
	else
		open_selection(screen, PAGE_STACKS);
}

static void go_back(struct screen *screen, int unused)
{
	if (in_flame(screen) && icicle_zoom_out(&screen->icicle))
		return;
	if (screen->nr_pages == 1)
		screen->search = (struct search){};
	page_pop(screen);
}

static void fold(struct screen *screen, int unused)
{
	enum page_kind kind = open_page(screen)->kind;
	struct subject subject = selection(screen);
	const void *key = subject_identity(&subject);
	bool *folded;

	if (kind != PAGE_CALLERS && kind != PAGE_CALLEES)
		return;
	folded = table_intern(&screen->folded, &key, sizeof(key), sizeof(*folded), NULL);
	*folded = !*folded;
	page_fill(screen);
}

static void invert(struct screen *screen, int unused)
{
	open_page(screen)->inverted ^= in_flame(screen);
	page_fill(screen);
}

static void regroup(struct screen *screen, int direction)
{
	const struct page *page = open_page(screen);
	enum group group = page->group;

	do
		group = (group + GROUP_COUNT + direction) % GROUP_COUNT;
	while ((page->kind == PAGE_OVERVIEW && group == GROUP_FUNCTION) ||
	       group_needs(group) & LABEL_BIT(LABEL_HOST) & ~screen->profile->origin->labels);
	page_regroup(screen, group);
}

static void resort(struct screen *screen, int unused)
{
	screen->by_total = !screen->by_total;
	screen->message = screen->by_total ? "Sorted by total share" : "Sorted by self share";
	page_fill(screen);
}

static void start_search(struct screen *screen, int unused)
{
	screen->search = (struct search){ .typing = true };
}

static bool find_in_page(struct screen *screen, int direction)
{
	if (in_flame(screen))
		return icicle_find(&screen->icicle, &screen->search, direction);
	for (int tries = 0; tries < 2; tries++) {
		if (panel_find(active_panel(screen), &screen->search, direction))
			return true;
		switch_panel(screen, 0);
	}
	return false;
}

static void find(struct screen *screen, int direction)
{
	if (*screen->search.text && !find_in_page(screen, direction))
		screen->message = "Nothing on this page matches";
}

static void toggle_pause(struct screen *screen, int unused)
{
	screen->paused = screen->live && !screen->paused;
}

static void repaint(struct screen *screen, int unused)
{
	clearok(curscr, true);
}

static void quit(struct screen *screen, int unused)
{
	screen->quitting = true;
}

static const struct binding bindings[] = {
	{ { '?', KEY_F(1) }, "?", "this help", "help", open_whole, PAGE_HELP },
	{ { 'q', KEY_F(10) }, "q", "quit", "quit", quit, 0 },
	{ { '\n', KEY_ENTER },
	  "Enter",
	  "open the row into its tasks or stacks; in a flame graph, zoom",
	  "open",
	  enter,
	  0 },
	{ { KEY_ESCAPE, KEY_BACKSPACE, 0x7f }, "Esc", "zoom out, or go back", "back", go_back, 0 },
	{ { 'f' }, "f", "the flame graph", "flame", open_whole, PAGE_FLAME },
	{ { 'c' }, "c", "the selection's callers", "callers", open_selection, PAGE_CALLERS },
	{ { 'e' }, "e", "the selection's callees", "callees", open_selection, PAGE_CALLEES },
	{ { '/', KEY_F(3) }, "/", "search for part of a name", "search", start_search, 0 },
	{ { 'n' }, "n N", "the next or the previous match", NULL, find, 1 },
	{ { 'N' }, NULL, NULL, NULL, find, -1 },
	{ { 'g' },
	  "g G",
	  "group by task, CPU, system call, softirq and so on",
	  "group",
	  regroup,
	  1 },
	{ { 'G' }, NULL, NULL, NULL, regroup, -1 },
	{ { 'p', 'z' }, "p z", "pause the screen, or go on", "pause", toggle_pause, 0 },
	{ { 'F' }, "F", "the selection's flame graph", NULL, open_selection, PAGE_FLAME },
	{ { 'i' }, "i", "invert the flame graph", NULL, invert, 0 },
	{ { 't' }, "t", "the whole call tree", NULL, open_whole, PAGE_CALLEES },
	{ { ' ' }, "Space", "in a tree, fold or unfold a function", NULL, fold, 0 },
	{ { '1' }, "1", "every CPU", NULL, open_whole, PAGE_CPUS },
	{ { 's' }, "s", "sort by self or by total share", NULL, resort, 0 },
	{ { '\t' },
	  "Tab",
	  "between the functions and the table above them",
	  NULL,
	  switch_panel,
	  0 },
	{ { KEY_UP, 'k' },
	  "arrows hjkl",
	  "move; so do PgUp, PgDn, Home and End",
	  NULL,
	  move_down,
	  -1 },
	{ { KEY_DOWN, 'j' }, NULL, NULL, NULL, move_down, 1 },
	{ { KEY_LEFT, 'h' }, NULL, NULL, NULL, move_sideways, -1 },
	{ { KEY_RIGHT, 'l' }, NULL, NULL, NULL, move_sideways, 1 },
	{ { KEY_PPAGE }, NULL, NULL, NULL, turn_page, -1 },
	{ { KEY_NPAGE }, NULL, NULL, NULL, turn_page, 1 },
	{ { KEY_HOME }, NULL, NULL, NULL, move_down, -FAR },
	{ { KEY_END }, NULL, NULL, NULL, move_down, FAR },
	{ { KEY_CONTROL('l') }, "Ctrl-L", "draw the screen afresh", NULL, repaint, 0 },
};

static void erase_character(char *text)
{
	size_t length = strlen(text);

	/* Continuation bytes of UTF-8 go with the byte that leads them. */
	while (length && (text[--length] & 0xc0) == 0x80)
		;
	text[length] = '\0';
}

static void type(struct screen *screen, int key)
{
	struct search *search = &screen->search;
	size_t length = strlen(search->text);

	if (key == '\n' || key == KEY_ENTER) {
		search->typing = false;
		if (!search_matches(search, (struct subject[]){ selection(screen) }))
			find(screen, 1);
	} else if (key == KEY_ESCAPE) {
		*search = (struct search){};
	} else if (key == KEY_BACKSPACE || key == '\b' || key == 0x7f) {
		erase_character(search->text);
	} else if (key >= ' ' && key <= 0xff && length + 1 < sizeof(search->text)) {
		search->text[length] = key;
		search->text[length + 1] = '\0';
	}
}

void keys_handle(struct screen *screen, int key)
{
	screen->message = NULL;
	if (screen->search.typing) {
		type(screen, key);
		return;
	}
	for (size_t i = 0; key && i < ARRAY_SIZE(bindings); i++)
		for (size_t j = 0; j < ARRAY_SIZE(bindings[i].keys); j++)
			if (bindings[i].keys[j] == key)
				bindings[i].act(screen, bindings[i].argument);
	for_each_label(label)
		if (key && label_kinds[label].key == key)
			page_regroup(screen, group_of_label(label));
}

static void list_label_keys(struct listing *listing)
{
	listing_line(listing, "%-12s or at once:", "");
	for_each_label(label)
		if (label_kinds[label].key)
			listing_printf(listing, " %c %s", label_kinds[label].key,
				       label_kinds[label].name);
}

void keys_list_help(struct listing *listing)
{
	static const char *const legend[] = {
		"self         share of all samples, idle ones too, in the function itself",
		"total        the same, with all that it calls",
		"masked       the part that had interrupts off, charged to who held them off",
	};

	listing_printf(listing, "%-12s %s", "key", "action");
	for (size_t i = 0; i < ARRAY_SIZE(bindings); i++) {
		if (!bindings[i].help)
			continue;
		listing_add(listing, NULL);
		listing_printf(listing, "%-12s %s", bindings[i].label, bindings[i].help);
		if (bindings[i].act == regroup)
			list_label_keys(listing);
	}
	listing_add(listing, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(legend); i++) {
		listing_add(listing, NULL);
		listing_printf(listing, "%s", legend[i]);
	}
}

char *keys_hints(int columns)
{
	char *line = xstrdup("");

	for (size_t i = 0; i < ARRAY_SIZE(bindings); i++) {
		const char *label = bindings[i].label;
		char *hint __free = NULL;

		if (!bindings[i].hint)
			continue;
		hint = xasprintf("%.*s:%s ", (int)strcspn(label, " "), label, bindings[i].hint);
		if ((int)(strlen(line) + strlen(hint)) > columns)
			break;
		append(&line, "%s", hint);
	}
	return line;
}
