// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/text/perf_header.h"

#include <ctype.h>

#include "source/text/perf_frame.h"

/* The kernel's have 15 bytes, and converted traces allow more. */
#define MAX_COMM_WORDS 16
#define COMM_COLUMNS 16
/* At least; later releases give it 7. */
#define TID_COLUMNS 5
#define PERIOD_COLUMNS 10
#define MISC_LETTERS "KUHGgMESp"

/* Reads at most 18 digits, so nothing overflows. Returns how many. */
static int read_digits(const char **at, u64 *number)
{
	int digits = 0;

	for (*number = 0; isdigit((u8) * *at) && digits < 18; digits++)
		*number = *number * 10 + *(*at)++ - '0';
	return digits;
}

/* perf writes -1 for an id that it does not know. */
static bool read_id(const char **at, s32 *id)
{
	u64 number;

	if (text_starts_with(*at, "-1")) {
		*at += 2;
		*id = -1;
		return true;
	}
	if (!read_digits(at, &number) || number > INT32_MAX)
		return false;
	*id = number;
	return true;
}

/* perf sets a number in columns, so one that follows a single blank may belong to the comm. */
static bool may_end_comm(struct word word)
{
	return *word.padding == ' ' && word.padding + 1 == word.start;
}

/* Each of these takes @word if it is the field, and leaves @header alone if not. */
static bool parse_ids(struct word word, const struct perf_layout *layout,
		      struct perf_header *header)
{
	const char *at = word.start;
	s32 pid = -1, tid;

	if (!read_id(&at, &tid))
		return false;
	if (*at == '/') {
		at++;
		pid = tid;
		if (!read_id(&at, &tid))
			return false;
	} else if (layout->lacks_ids && may_end_comm(word)) {
		return false;
	}
	if (at != word.end)
		return false;
	header->pid = pid;
	header->tid = tid;
	header->has_ids = true;
	header->has_squeezed_ids = pid < 0 && word_width(word) < TID_COLUMNS && may_end_comm(word);
	return true;
}

static bool parse_cpu(struct word word, struct perf_header *header)
{
	const char *at = word.start + 1;
	u64 number;

	if (*word.start != '[' || word.end[-1] != ']')
		return false;
	if (*at == '-')
		return true;
	if (!read_digits(&at, &number) || at + 1 != word.end)
		return false;
	header->cpu = number < MAX_CPUS ? number : CPU_UNKNOWN;
	return true;
}

static bool parse_misc(struct word word, struct perf_header *header)
{
	if (word_length(word) > 2 || !isalpha((u8)*word.start) ||
	    !word_consists_of(word, MISC_LETTERS))
		return false;
	if (*word.start == 'K')
		header->context = CONTEXT_TASK;
	else if (*word.start == 'U')
		header->context = CONTEXT_USER;
	return true;
}

/* "2026-01-31 12:00:00.000001" */
static bool is_time_of_day(struct word date)
{
	return word_length(date) == 10 && date.start[4] == '-' &&
	       word_consists_of(date, DIGITS "-") &&
	       word_consists_of(word_at(date.end), DIGITS ":.");
}

static bool parse_time(struct word word, struct perf_header *header)
{
	const char *at = word.start;
	u64 seconds, fraction;
	int decimals;

	if (!read_digits(&at, &seconds) || *at++ != '.')
		return false;
	decimals = read_digits(&at, &fraction);
	if (!decimals || decimals > 9 || *at != ':' || at + 1 != word.end)
		return false;
	header->anchor = decimals < 6 ? ANCHOR_SHORT_TIME : ANCHOR_TIME;
	for (decimals = max(decimals, 6); decimals < 9; decimals++)
		fraction *= 10;
	/* perf dates what it sums up at the end, such as time off the CPU, at the clock's end. */
	header->has_time = seconds < INT64_MAX / NSEC_PER_SEC;
	if (header->has_time)
		header->time_ns = seconds * NSEC_PER_SEC + fraction;
	return true;
}

static bool is_event(struct word word)
{
	return word_length(word) > 1 && word.end[-1] == ':' &&
	       (!isdigit((u8)*word.start) || !word_consists_of(word, DIGITS ".:")) &&
	       !perf_starts_trailer(word);
}

/* A number may be the end of a comm, a tid, a period or an address; only its columns tell. */
static bool is_period(struct word word, const struct perf_layout *layout, bool follows_id)
{
	bool is_padded = word.start - word.padding > 1;

	if (!word_is_number(word, 10))
		return false;
	if (word_width(word) < PERIOD_COLUMNS && layout->lacks_periods && may_end_comm(word))
		return false;
	if (word_width(word) < PERIOD_COLUMNS)
		return is_event(word_at(word.end)) && !(follows_id && is_padded);
	return word_width(word) < PERF_ADDRESS_COLUMNS || is_event(word_at(word.end));
}

/* The blanks that pad "PID/TID" and MISC stand after them, and are not the next word's. */
static struct word word_after(const char *start, const char *end, int columns)
{
	struct word next = word_at(end);
	int padding = columns - (end - start);

	if (padding > 0 && padding < next.start - next.padding)
		next.padding += padding;
	return next;
}

/* Reads the fields up to the time. Returns the word after them. */
static struct word parse_place(struct word word, const struct perf_layout *layout,
			       struct perf_header *header)
{
	struct word first = word;

	if (parse_ids(word, layout, header)) {
		const char *slash = memchr(word.start, '/', word_length(word));

		word = slash ? word_after(slash + 1, word.end, TID_COLUMNS) : word_at(word.end);
	}
	if (parse_cpu(word, header))
		word = word_at(word.end);
	if (parse_misc(word, header))
		word = word_after(word.start, word.end, 5);
	if (is_time_of_day(word))
		word = word_at(word_at(word.end).end);
	if (parse_time(word, header))
		return word_at(word.end);

	/* Too wide for a tid. */
	if (header->has_ids && header->pid < 0 && word_width(first) >= PERIOD_COLUMNS) {
		header->has_ids = false;
		header->tid = -1;
		return first;
	}
	return word;
}

static bool may_follow_header(struct word word)
{
	return !word_length(word) || perf_is_address_column(word) || perf_starts_trailer(word);
}

/* Reads the fields as if @word were the first after the comm. Returns the event, or no word. */
static struct word parse_fields(struct word first, const struct perf_layout *layout,
				struct perf_header *header)
{
	struct word word;

	*header = (struct perf_header){
		.pid = -1,
		.tid = -1,
		.cpu = CPU_UNKNOWN,
		.context = CONTEXT_UNKNOWN,
	};
	word = parse_place(first, layout, header);
	if (is_period(word, layout, header->has_ids && word.padding == first.end)) {
		header->has_period = true;
		header->period = strtoull(word.start, NULL, 10);
		word = word_at(word.end);
	}
	if (is_event(word)) {
		if (!header->anchor)
			header->anchor = header->has_ids ? ANCHOR_IDS_AND_EVENT : ANCHOR_EVENT;
		header->rest = word.end;
		return word;
	}
	if (!header->anchor && header->has_ids && may_follow_header(word))
		header->anchor = header->has_squeezed_ids ? ANCHOR_SQUEEZED_IDS : ANCHOR_IDS;
	header->rest = word.padding;
	return (struct word){};
}

bool perf_parse_header(char *line, const struct perf_layout *layout, struct perf_header *header)
{
	struct word comm = word_at(line), word = comm, first = {}, event = {};

	header->anchor = ANCHOR_NONE;
	for (int i = 0; i <= MAX_COMM_WORDS && word_length(word); i++, word = word_at(word.end)) {
		struct perf_header guess;
		struct word its_event = parse_fields(word, layout, &guess);

		/* Of two guesses that are as good, the one with the shorter comm has more fields. */
		if (guess.anchor > header->anchor) {
			*header = guess;
			first = word;
			event = its_event;
		}
		if (header->anchor == ANCHOR_TIME)
			break;
	}
	if (!header->anchor || header->anchor < layout->weakest)
		return false;
	/* Such is the header that perf prints: "# cpu 0: 4". */
	if (header->anchor != ANCHOR_TIME && *line == '#' && is_blank(line[1]))
		return false;

	header->comm = header->event = "";
	if (event.start) {
		event.end[-1] = '\0';
		header->event = event.start;
	}
	if (first.start != comm.start) {
		*first.padding = '\0';
		header->comm = comm.start;
	}
	return true;
}

bool perf_pads_comm(const char *line)
{
	return *line == ' ' && strnlen(line, COMM_COLUMNS) == COMM_COLUMNS &&
	       !is_blank(line[COMM_COLUMNS - 1]) &&
	       (!line[COMM_COLUMNS] || line[COMM_COLUMNS] == ' ');
}
