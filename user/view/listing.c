// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/listing.h"

#include "base/append.h"
#include "base/text.h"

struct line *listing_add(struct listing *listing, const struct subject *subject)
{
	struct line *line = vector_add(&listing->lines);

	line->text = xstrdup("");
	if (subject)
		line->subject = *subject;
	return line;
}

void listing_line(struct listing *listing, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vappend(&listing_add(listing, NULL)->text, format, args);
	va_end(args);
}

void listing_printf(struct listing *listing, const char *format, ...)
{
	size_t count = listing->lines.count;
	va_list args;

	va_start(args, format);
	vappend(count ? &listing->lines.items[count - 1].text : &listing->heading, format, args);
	va_end(args);
}

void listing_column(struct listing *listing, const char *text, int columns)
{
	int used, length = text_fit(text, columns, &used);
	bool cut = text[length] && columns > 0;

	if (cut)
		length = text_fit(text, columns - 1, &used);
	listing_printf(listing, "%.*s%-*s", length, text, columns - used, cut ? "~" : "");
}

void listing_name(struct listing *listing, const struct subject *subject)
{
	char *name __free =
		subject->function ? function_describe(subject->function) : subject_brief(subject);

	listing_printf(listing, "%s", name);
}

void listing_add_rest(struct listing *listing, size_t count, size_t limit)
{
	if (count > limit)
		listing_line(listing, "    ... and %zu more", count - limit);
}

void listing_print(struct listing *listing, FILE *out)
{
	fprintf(out, "%s\n", listing->heading);
	vector_for_each(line, &listing->lines)
		fprintf(out, "%s\n", line->text);
	listing_clear(listing);
}

void listing_flush(struct listing *listing, FILE *out)
{
	putc('\n', out);
	listing_print(listing, out);
}

void listing_clear(struct listing *listing)
{
	vector_for_each(line, &listing->lines) {
		free(line->text);
		free(line->meter);
	}
	free(listing->lines.items);
	free(listing->heading);
	*listing = (struct listing){};
}
