// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/listing.h"

#include <string.h>

#include "base/append.h"

struct line *listing_add(struct listing *listing, const struct subject *subject)
{
	struct line *line = vector_add(&listing->lines);

	line->text = xstrdup("");
	if (subject)
		line->subject = *subject;
	return line;
}

void listing_printf(struct listing *listing, const char *format, ...)
{
	size_t count = listing->lines.count;
	char **text = count ? &listing->lines.items[count - 1].text : &listing->heading;
	va_list args;

	va_start(args, format);
	vappend(text, format, args);
	va_end(args);
}

void listing_name(struct listing *listing, const struct subject *subject)
{
	const char *module = subject->function ? subject->function->module : "";

	if (*module && strcmp(module, KERNEL_IMAGE))
		listing_printf(listing, "%s [%s]", subject->name, module);
	else
		listing_printf(listing, "%s", subject->name);
}

void listing_add_rest(struct listing *listing, size_t count, size_t limit)
{
	if (count <= limit)
		return;
	listing_add(listing, NULL);
	listing_printf(listing, "    ... and %zu more", count - limit);
}

void listing_flush(struct listing *listing, FILE *out)
{
	fprintf(out, "\n%s\n", listing->heading);
	vector_for_each(line, &listing->lines)
		fprintf(out, "%s\n", line->text);
	listing_clear(listing);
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
