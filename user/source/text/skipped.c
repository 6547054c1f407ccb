// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/text/skipped.h"

#include "base/error.h"
#include "source/text/lines.h"

void skipped_add(struct skipped *skipped, const struct reader *reader, const char *line)
{
	if (skipped->count++)
		return;
	skipped->first_number = reader->line_number;
	snprintf(skipped->first_text, sizeof(skipped->first_text), "%.*s",
		 (int)sizeof(skipped->first_text) - 1, skip_blanks(line));
}

void skipped_report(const struct skipped *skipped, const struct reader *reader, const char *whole)
{
	bool is_one = skipped->count == 1;

	if (skipped->count)
		notice("%s:%" PRIu64 ": left out %" PRIu64 " %s no part of %s%s: %s", reader->name,
		       skipped->first_number, skipped->count,
		       is_one ? "line that is" : "lines that are", whole, is_one ? "" : ", first",
		       skipped->first_text);
}
