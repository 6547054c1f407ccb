// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <time.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"

int parse_number(const char *text, u64 low, u64 high, u64 *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno || *number < low || *number > high)
		return fail("'%s' is not a whole number from %" PRIu64 " to %" PRIu64, text, low,
			    high);
	return 0;
}

int parse_duration(const char *text, u64 *duration_ns)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = {
		{ "ns", 1 }, { "us", 1e3 }, { "ms", 1e6 },   { "s", 1e9 },
		{ "", 1e9 }, { "m", 60e9 }, { "h", 3600e9 }, { "d", 86400e9 },
	};
	size_t digits = strspn(text, "0123456789.");
	char *unit;
	double value = strtod(text, &unit);

	for (size_t i = 0; digits && unit == text + digits && i < ARRAY_SIZE(units); i++) {
		if (!strcmp(unit, units[i].name) && value * units[i].ns < 0x1p62) {
			*duration_ns = value * units[i].ns + 0.5;
			return 0;
		}
	}
	return fail("'%s' is not a duration; write one like 10, 1.5s, 2ms or 300us", text);
}

/* Tables call CPU 2 "cpu2". */
static const char *without_cpu(const char *number)
{
	return text_starts_with(number, "cpu") ? number + strlen("cpu") : number;
}

int cpus_parse(const char *list, cpu_set_t *cpus)
{
	char *copy __free = xstrdup(list);

	CPU_ZERO(cpus);
	for (char *rest = copy, *range; (range = strsep(&rest, ","));) {
		const char *from = strsep(&range, "-");
		u64 first, last;

		if (parse_number(without_cpu(from), 0, CPU_SETSIZE - 1, &first) ||
		    parse_number(without_cpu(range ?: from), first, CPU_SETSIZE - 1, &last))
			return fail("'%s' is not a list of CPUs; write one like 0,2-3", list);
		while (first <= last)
			CPU_SET(first++, cpus);
	}
	return 0;
}

struct formatted format_duration(u64 duration_ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	struct formatted result;
	double value = duration_ns;
	size_t unit = 0;
	int decimals;

	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	decimals = unit ? (value < 99.95) + (value < 9.995) : 0;
	snprintf(result.text, sizeof(result.text), "%.*f%s", decimals, value, units[unit]);
	return result;
}

static s64 monotonic_offset_ns;

void monotonic_set_offset(s64 offset_ns)
{
	monotonic_offset_ns = offset_ns;
}

u64 monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec - monotonic_offset_ns;
}
