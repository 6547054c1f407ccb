// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/units.h"

#include <ctype.h>
#include <errno.h>

#include "base/clock.h"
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
		{ "ns", 1 },   { "us", 1e3 },	{ "ms", 1e6 },	  { "s", 1e9 },	     { "", 1e9 },
		{ "m", 60e9 }, { "h", 3600e9 }, { "d", 86400e9 }, { "w", 604800e9 },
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

int parse_size(const char *text, u64 *bytes)
{
	static const char prefixes[] = "KMGT";
	size_t digits = strspn(text, "0123456789.");
	char *unit;
	double value = strtod(text, &unit);
	bool is_number = digits && unit == text + digits;
	const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;

	if (prefix) {
		value *= UINT64_C(1024) << 10 * (prefix - prefixes);
		unit += unit[1] == 'i' ? 2 : 1;
	}
	if (!is_number || (*unit && strcmp(unit, "B")) || value >= 0x1p62)
		return fail("'%s' is not a size; write one like 500M or 2G", text);
	*bytes = value;
	return 0;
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

struct formatted format_span(u64 duration_ns)
{
	static const struct {
		u32 seconds;
		char name;
	} units[] = { { 86400, 'd' }, { 3600, 'h' }, { 60, 'm' }, { 1, 's' } };
	u64 seconds = (duration_ns + NSEC_PER_SEC / 2) / NSEC_PER_SEC;
	struct formatted result;
	size_t i = 0;
	u32 lesser;
	int length;

	while (units[i].seconds > max(seconds, (u64)1))
		i++;
	length = sprintf(result.text, "%" PRIu64 "%c", seconds / units[i].seconds, units[i].name);
	lesser = units[i].seconds > 1 ? seconds % units[i].seconds / units[i + 1].seconds : 0;
	if (lesser)
		sprintf(result.text + length, "%u%c", lesser, units[i + 1].name);
	return result;
}

struct formatted format_size(u64 bytes)
{
	static const char *const units[] = { "bytes", "KiB", "MiB", "GiB", "TiB" };
	struct formatted result;
	double value = bytes;
	size_t unit = 0;

	for (; value >= 1024 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1024;
	snprintf(result.text, sizeof(result.text), "%.*f %s", unit && value < 10, value,
		 units[unit]);
	return result;
}

static s64 monotonic_offset_ns;

void monotonic_set_offset(s64 offset_ns)
{
	monotonic_offset_ns = offset_ns;
}

u64 monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC) - monotonic_offset_ns;
}
