// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/screen/panel.h"

#include "base/text.h"

#define SIDEWAYS_STEP 8
#define MIN_METER_COLUMNS 8

/* A meter is made of letters, so that it can be read without colour too. */
static const struct {
	enum context context;
	enum style style;
	const char *letter;
} meter_parts[] = {
	{ CONTEXT_USER, STYLE_USER, "u" },	 { CONTEXT_TASK, STYLE_KERNEL, "k" },
	{ CONTEXT_SOFTIRQ, STYLE_SOFTIRQ, "s" }, { CONTEXT_HARDIRQ, STYLE_HARDIRQ, "h" },
	{ CONTEXT_GUEST, STYLE_USER, "g" },	 { CONTEXT_UNEXPLAINED, STYLE_PLAIN, "?" },
	{ CONTEXT_UNKNOWN, STYLE_PLAIN, "?" },
};

static long line_count(const struct panel *panel)
{
	return panel->listing.lines.count;
}

struct subject panel_subject(const struct panel *panel)
{
	if (panel->cursor >= line_count(panel))
		return (struct subject){};
	return panel->listing.lines.items[panel->cursor].subject;
}

void panel_move(struct panel *panel, long lines)
{
	long wanted = min(panel->cursor + lines, line_count(panel) - 1);

	panel->cursor = max(wanted, 0L);
}

void panel_scroll_sideways(struct panel *panel, int direction)
{
	long wanted = panel->first_column + direction * SIDEWAYS_STEP;
	int widest = 0;

	vector_for_each(line, &panel->listing.lines)
		widest = max(widest, terminal_width(line->text));
	if (wanted >= 0 && (direction < 0 || panel->first_column + COLS < widest))
		panel->first_column = wanted;
}

void panel_select(struct panel *panel, const struct subject *subject)
{
	vector_for_each(line, &panel->listing.lines) {
		if (subject_equal(&line->subject, subject)) {
			panel->cursor = line - panel->listing.lines.items;
			return;
		}
	}
}

bool panel_find(struct panel *panel, const struct search *search, int direction)
{
	long count = line_count(panel);

	for (long step = 1; step <= count; step++) {
		long at = (panel->cursor + direction * step + count) % count;

		if (search_matches(search, &panel->listing.lines.items[at].subject)) {
			panel->cursor = at;
			return true;
		}
	}
	return false;
}

static void draw_meter(int row, int column, const struct profile_totals *totals)
{
	int columns = COLS - column - 2, filled = 0;
	u64 weight = 0;

	if (columns < MIN_METER_COLUMNS || !totals->weight)
		return;
	terminal_put(row, column++, columns + 1, STYLE_PLAIN, "[");
	for (size_t i = 0; i < ARRAY_SIZE(meter_parts); i++) {
		weight += totals->by_context[meter_parts[i].context];
		for (; filled + 0.5 < (double)columns * weight / totals->weight; filled++)
			terminal_put(row, column + filled, 1, meter_parts[i].style,
				     meter_parts[i].letter);
	}
	terminal_put(row, column + columns, 1, STYLE_PLAIN, "]");
}

static void draw_text(const struct panel *panel, int row, enum style style, const char *text)
{
	int skipped;

	terminal_put(row, 0, COLS, style, text + text_fit(text, panel->first_column, &skipped));
}

static void keep_cursor_in_view(struct panel *panel)
{
	long first = min(panel->first_line, line_count(panel) - panel->rows);

	panel_move(panel, 0);
	first = max(first, panel->cursor - panel->rows + 1);
	first = min(first, panel->cursor);
	panel->first_line = max(first, 0L);
}

void panel_draw(struct panel *panel, struct area area, bool active, const struct search *search)
{
	if (area.height < 1)
		return;
	panel->rows = area.height - 1;
	keep_cursor_in_view(panel);
	draw_text(panel, area.top, STYLE_HEADING, panel->listing.heading ?: "");

	for (long i = 0; i < panel->rows && panel->first_line + i < line_count(panel); i++) {
		const struct line *line = &panel->listing.lines.items[panel->first_line + i];
		const struct function *code = line->subject.function ?: line->subject.member;
		enum style style = line->title ? STYLE_TITLE : STYLE_PLAIN;

		if (code && code->is_user)
			style = STYLE_USER;
		if (search_matches(search, &line->subject))
			style = STYLE_MATCH;
		if (active && panel->first_line + i == panel->cursor)
			style = STYLE_SELECTED;
		draw_text(panel, area.top + 1 + i, style, line->text);
		if (line->meter && !panel->first_column)
			draw_meter(area.top + 1 + i, terminal_width(line->text) + 2, line->meter);
	}
}
