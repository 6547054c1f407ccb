// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/text/perf_line.h"

#include "base/text.h"

#define BLANKS " \t"
#define HEX_DIGITS "0123456789abcdefABCDEF"
/* Enough for any comm, and for the fields up to the event. */
#define MAX_WORDS 24

struct word {
	char *start, *end;
};

static int split_words(char *line, struct word *words)
{
	int count = 0;

	for (char *at = line; count < MAX_WORDS; count++) {
		while (is_blank(*at))
			at++;
		if (!*at)
			break;
		words[count].start = at;
		while (*at && !is_blank(*at))
			at++;
		words[count].end = at;
	}
	return count;
}

/* Reads at most 18 digits, so nothing overflows. Returns how many. */
static int read_digits(const char **at, u64 *number)
{
	int digits = 0;

	for (*number = 0; **at >= '0' && **at <= '9' && digits < 18; digits++)
		*number = *number * 10 + *(*at)++ - '0';
	return digits;
}

static bool is_number(const struct word *word)
{
	return word->start + strspn(word->start, "0123456789") == word->end;
}

static bool parse_time(const struct word *word, u64 *time_ns)
{
	const char *at = word->start;
	u64 seconds, fraction;
	int decimals;

	if (word->end[-1] != ':' || !read_digits(&at, &seconds) || *at++ != '.')
		return false;
	decimals = read_digits(&at, &fraction);
	if (decimals < 6 || decimals > 9 || at + 1 != word->end ||
	    seconds >= UINT64_MAX / NSEC_PER_SEC)
		return false;
	while (decimals++ < 9)
		fraction *= 10;
	*time_ns = seconds * NSEC_PER_SEC + fraction;
	return true;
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

static bool parse_cpu(const struct word *word, u16 *cpu)
{
	const char *at = word->start + 1;
	u64 number;

	if (*word->start != '[' || word->end[-1] != ']')
		return false;
	if (*at == '-')
		*cpu = CPU_UNKNOWN;
	else if (read_digits(&at, &number) && at + 1 == word->end)
		*cpu = number < MAX_CPUS ? number : CPU_UNKNOWN;
	else
		return false;
	return true;
}

/* Parses "[PID/]TID [[CPU]]" backwards from words[@last]. Returns where it starts, or -1. */
static int parse_ids(const struct word *words, int last, struct perf_header *header)
{
	const char *at;

	header->cpu = CPU_UNKNOWN;
	header->pid = -1;
	if (last >= 0 && parse_cpu(&words[last], &header->cpu))
		last--;
	if (last < 0)
		return -1;
	at = words[last].start;
	if (!read_id(&at, &header->tid))
		return -1;
	if (*at == '/') {
		at++;
		header->pid = header->tid;
		if (!read_id(&at, &header->tid))
			return -1;
	}
	return at == words[last].end ? last : -1;
}

/*
 * A comm may hold anything, so the line is parsed outwards from its time or, if there is none, from
 * its event. Sets @next to the word after the ids and the time, and returns the first of the ids.
 */
static int find_ids(const struct word *words, int count, struct perf_header *header, int *next)
{
	int ids;

	header->timed = true;
	for (int i = 1; i < count; i++) {
		*next = i + 1;
		if (parse_time(&words[i], &header->time_ns) &&
		    (ids = parse_ids(words, i - 1, header)) >= 0)
			return ids;
	}
	header->timed = false;
	header->time_ns = 0;
	for (int i = 2; i < count; i++) {
		*next = i;
		if (words[i].end[-1] != ':' || words[i].end - words[i].start < 2)
			continue;
		if (is_number(&words[i - 1]) && (ids = parse_ids(words, i - 2, header)) > 0)
			return ids;
		if ((ids = parse_ids(words, i - 1, header)) > 0)
			return ids;
	}
	return -1;
}

bool perf_parse_header(char *line, struct perf_header *header)
{
	struct word words[MAX_WORDS];
	int count = split_words(line, words), next;
	int ids = find_ids(words, count, header, &next), event;

	if (ids < 0 || (!header->timed && *line == '#' && is_blank(line[1])))
		return false;
	header->comm = header->event = "";
	header->rest = words[next - 1].end;
	event = next + (next < count && is_number(&words[next]));
	header->period = event > next ? strtoull(words[next].start, NULL, 10) : 1;
	if (event < count && words[event].end[-1] == ':') {
		words[event].end[-1] = '\0';
		header->event = words[event].start;
		header->rest = words[event].end;
	}
	header->rest += strspn(header->rest, BLANKS);
	if (ids) {
		*words[ids - 1].end = '\0';
		header->comm = words->start;
	}
	return true;
}

bool perf_is_frame(const char *line)
{
	size_t digits;

	line += strspn(line, BLANKS);
	digits = strspn(line, HEX_DIGITS);
	return digits && digits <= 16 && (!line[digits] || is_blank(line[digits]));
}

/* Both a symbol and a module may hold spaces and parentheses, so this takes the last group. */
static char *split_off_module(char *text)
{
	char *end = text + strlen(text);
	int depth = 0;

	if (end == text || end[-1] != ')')
		return end;
	for (char *at = end; at-- > text;) {
		depth += (*at == ')') - (*at == '(');
		if (depth)
			continue;
		if (at > text && !is_blank(at[-1]))
			break;
		*at = end[-1] = '\0';
		trim_end(text, at - text);
		return at + 1;
	}
	return end;
}

static bool split_off_offset(char *name, u64 *offset)
{
	char *plus = strrchr(name, '+');

	if (!plus || !text_starts_with(plus, "+0x") || plus[3 + strspn(plus + 3, HEX_DIGITS)])
		return false;
	*offset = strtoull(plus + 1, NULL, 16);
	*plus = '\0';
	return true;
}

static bool is_bracketed_kernel_module(const char *module)
{
	static const char *const user_areas[] = { "[vdso*",    "[vsyscall]", "[vectors]",
						  "[sigpage]", "[heap]",     "[stack*",
						  "[unknown]", "[anon*",     "[uprobes]" };
	size_t length = strlen(module);

	if (length < 3 || *module != '[' || module[length - 1] != ']' || strchr(module, ' '))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(user_areas); i++)
		if (!strncmp(module, user_areas[i], strcspn(user_areas[i], "*")))
			return false;
	return true;
}

/* Gives the kernel and its modules the names that they have live. */
static struct symbol describe_module(char *module, u64 address)
{
	char *slash = strrchr(module, '/'), *file = slash ? slash + 1 : module;
	char *suffix = *file ? strstr(file + 1, ".ko") : NULL;
	bool kernel = true;

	if (text_starts_with(module, "[kernel.kallsyms]") || strstr(file, "vmlinux") ||
	    text_starts_with(file, "vmlinuz"))
		return (struct symbol){ .image = image_intern(KERNEL_IMAGE, "", 0) };
	if (suffix && (!suffix[3] || suffix[3] == '.')) {
		*suffix = '\0';
		for (char *dash = file; (dash = strchr(dash, '-'));)
			*dash = '_';
	} else if (is_bracketed_kernel_module(module)) {
		file = module + 1;
		file[strlen(file) - 1] = '\0';
	} else {
		if (!strcmp(file, "[unknown]") || !strcmp(file, "inlined"))
			*file = '\0';
		kernel = !*file && address >> 56 == 0xff;
	}
	return (struct symbol){ .image = *file ? image_intern(file, "", 0) : NULL,
				.kind = kernel ? SYMBOL_KERNEL : SYMBOL_USER };
}

struct text_frame perf_parse_frame(char *line)
{
	char *name, unknown[sizeof("0x") + 16] = "[unknown]";
	u64 address = strtoull(line, &name, 16), offset;
	struct symbol description;

	name += strspn(name, BLANKS);
	description = describe_module(split_off_module(name), address);
	/* A program's addresses differ from run to run, and would only multiply its symbols. */
	if (split_off_offset(name, &offset) && description.kind == SYMBOL_KERNEL && address)
		description.start = address - offset;
	if (!*name || !strcmp(name, unknown)) {
		name = unknown;
		if (description.kind == SYMBOL_KERNEL && address)
			snprintf(unknown, sizeof(unknown), "0x%" PRIx64, address);
	}
	return importer_frame(name, address, description);
}
