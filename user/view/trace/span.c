// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/trace/span.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/units.h"

int span_parse(const char *text, struct span *span)
{
	char *copy __free = xstrdup(text), *rest = copy;
	const char *first = strsep(&rest, ",");
	const char *second = rest ? rest + strspn(rest, " ") : "+10";
	bool relative = *second == '+' || *second == '-';
	u64 number, other;

	if (parse_number(first, 1, INT64_MAX, &number) ||
	    parse_number(second + relative, 1, INT64_MAX, &other))
		return fail("'%s' is not a range; write N,M or N,+K or N,-K, counting from 1",
			    text);
	if (*second == '-')
		*span = (struct span){ other < number ? number - other + 1 : 1, number };
	else
		*span = (struct span){ number, relative ? number + other - 1 : other };
	return span->last < span->first ? fail("the range '%s' ends before it starts", text) : 0;
}

int span_check(struct span span, u64 count, const char *things)
{
	if (span.first <= max(count, UINT64_C(1)))
		return 0;
	return fail("the range starts at %" PRIu64 ", but the last %s is %" PRIu64, span.first,
		    things, count);
}
