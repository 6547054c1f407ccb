// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/calendar.h"

#include <ctype.h>
#include <time.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"

#define SECONDS_PER_DAY 86400
/* In 2242. Later times would overflow a difference. */
#define MAX_SECONDS (INT64_C(1) << 33)

/* What a text says. Without a date, the day is for the caller to choose. */
struct reading {
	struct tm tm;
	bool has_date, has_zone;
};

u64 calendar_now_ns(void)
{
	return clock_ns(CLOCK_REALTIME);
}

static struct tm local_time(u64 time_ns)
{
	time_t seconds = time_ns / NSEC_PER_SEC;
	struct tm tm = {};

	localtime_r(&seconds, &tm);
	return tm;
}

static u64 to_ns(s64 seconds)
{
	return min(max(seconds, (s64)0), MAX_SECONDS) * NSEC_PER_SEC;
}

/* Moves @text past what fits @format. Only then does @tm change. */
static bool take_format(const char **text, const char *format, struct tm *tm)
{
	struct tm trial = *tm;
	const char *rest = strptime(*text, format, &trial);

	if (rest) {
		*text = rest;
		*tm = trial;
	}
	return rest;
}

static bool take_date(const char **text, u64 now_ns, struct tm *tm)
{
	struct tm today = local_time(now_ns), written;

	*tm = (struct tm){ .tm_year = today.tm_year,
			   .tm_mon = today.tm_mon,
			   .tm_mday = today.tm_mday };
	if (take_format(text, "yesterday", tm)) {
		tm->tm_mday--;
		return true;
	}
	if (take_format(text, "today", tm))
		return true;
	if (strspn(*text, "0123456789") != strlen("2027") || !take_format(text, "%Y-%m-%d", tm))
		return false;
	/* strptime() knows of no short months. */
	written = *tm;
	timegm(&written);
	if (written.tm_mon != tm->tm_mon)
		*text = "?";
	take_format(text, "T", tm);
	return true;
}

static bool read_text(const char *text, u64 now_ns, struct reading *reading)
{
	struct tm *tm = &reading->tm;
	bool has_time;

	reading->has_date = take_date(&text, now_ns, tm);
	has_time = take_format(&text, " %H:%M:%S", tm) || take_format(&text, " %H:%M", tm);
	reading->has_zone =
		has_time && (take_format(&text, " %z", tm) || take_format(&text, " UTC", tm));
	return !*text && (reading->has_date || has_time);
}

/* Returns how many moments have that local time: 1, or around a change of the clocks 0 or 2. */
static int find_moments(struct tm tm, s64 *seconds)
{
	s64 as_utc = timegm(&tm);
	s64 zones[] = { local_time(to_ns(as_utc - SECONDS_PER_DAY)).tm_gmtoff,
			local_time(to_ns(as_utc + SECONDS_PER_DAY)).tm_gmtoff };
	int count = 0;

	*seconds = as_utc - zones[0];
	for (int i = 0; i < 1 + (zones[0] != zones[1]); i++) {
		if (local_time(to_ns(as_utc - zones[i])).tm_gmtoff == zones[i]) {
			*seconds = as_utc - zones[i];
			count++;
		}
	}
	return count;
}

static int resolve(struct reading reading, u64 *time_ns)
{
	s64 zone = reading.tm.tm_gmtoff, seconds;
	int count = 1;

	if (reading.has_zone)
		seconds = timegm(&reading.tm) - zone;
	else
		count = find_moments(reading.tm, &seconds);
	*time_ns = to_ns(seconds);
	return count;
}

/* The last such time up to @anchor_ns, or the first after it. */
static int resolve_near(struct reading reading, u64 anchor_ns, bool after, u64 *time_ns)
{
	struct tm day = local_time(anchor_ns);
	int count = 0;

	reading.tm.tm_year = day.tm_year;
	reading.tm.tm_mon = day.tm_mon;
	for (int days = -2; days <= 2; days++) {
		reading.tm.tm_mday = day.tm_mday + (after ? days : -days);
		count = resolve(reading, time_ns);
		if ((*time_ns > anchor_ns) == after)
			break;
	}
	return count;
}

/* "2h", "-2h" or "2h ago". A bare number could as well be an hour of the day. */
static bool read_age(const char *text, u64 *age_ns)
{
	char *age __free = xstrdup(text + (*text == '-'));
	char *ago = strstr(age, " ago");

	if (ago && !ago[strlen(" ago")])
		*ago = '\0';
	return *age && isalpha((unsigned char)age[strlen(age) - 1]) && !parse_duration(age, age_ns);
}

/* @since_ns is NULL unless this is the end of a period that has a start. */
static int parse_time(const char *text, u64 now_ns, const u64 *since_ns, u64 *time_ns)
{
	struct reading reading;
	u64 number = 0;
	int count;

	if (!strcmp(text, "now") || read_age(text, &number)) {
		*time_ns = now_ns - min(now_ns, number);
		return 0;
	}
	if (*text == '@' && !parse_number(text + 1, 0, MAX_SECONDS, &number)) {
		*time_ns = number * NSEC_PER_SEC;
		return 0;
	}
	if (!read_text(text, now_ns, &reading))
		return fail(
			"'%s' is not a time; write one like '2027-03-01 03:00', 03:00, yesterday or 2h",
			text);
	if (reading.has_date)
		count = resolve(reading, time_ns);
	else
		count = resolve_near(reading, since_ns ? *since_ns : now_ns, since_ns, time_ns);
	if (count == 1)
		return 0;
	return fail("the clocks changed, so '%s' %s; add the zone that you mean, as in '%s %s'",
		    text, count ? "came twice" : "never came", format_time("%F %R", *time_ns).text,
		    format_time("%z", *time_ns).text);
}

int period_parse(const char *since, const char *until, u64 now_ns, struct period *period)
{
	*period = ALL_TIME;
	if (since && parse_time(since, now_ns, NULL, &period->from_ns))
		return -1;
	if (until && parse_time(until, now_ns, since ? &period->from_ns : NULL, &period->to_ns))
		return -1;
	if (period->from_ns >= period->to_ns)
		return fail("the range ends at %s, which is not after its start",
			    format_time(TIME_IN_FULL, period->to_ns).text);
	return 0;
}

s64 calendar_zone_ns(u64 time_ns)
{
	return local_time(time_ns).tm_gmtoff * (s64)NSEC_PER_SEC;
}

static u64 earlier(u64 time_ns, u64 by_ns)
{
	u64 then_ns = time_ns - min(time_ns, by_ns);

	if (then_ns < NSEC_PER_DAY || by_ns % NSEC_PER_DAY)
		return then_ns;
	return then_ns + calendar_zone_ns(time_ns) - calendar_zone_ns(then_ns);
}

struct period period_earlier(struct period period, u64 by_ns)
{
	return (struct period){ earlier(period.from_ns, by_ns), earlier(period.to_ns, by_ns) };
}

struct formatted format_time(const char *format, u64 time_ns)
{
	struct tm tm = local_time(time_ns);
	struct formatted result = {};

	strftime(result.text, sizeof(result.text), format, &tm);
	return result;
}

char *period_describe(struct period period)
{
	struct formatted from = format_time(TIME_IN_FULL, period.from_ns), to;
	bool is_one_day;

	if (period.to_ns == UINT64_MAX)
		return xasprintf("since %s", from.text);
	/* Rounded outwards, so that the text serves as a range that holds all of it. */
	to = format_time(TIME_IN_FULL, period.to_ns + NSEC_PER_SEC - 1);
	if (!period.from_ns)
		return xasprintf("before %s", to.text);
	is_one_day = !strncmp(from.text, to.text, strlen("2027-03-01"));
	return xasprintf("from %s to %s", from.text,
			 to.text + (is_one_day ? strlen("2027-03-01 ") : 0));
}
