// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/text/perf_frame.h"

#include <ctype.h>

static bool is_hexadecimal(struct word word)
{
	return word_length(word) <= 16 && word_is_number(word, 16);
}

bool perf_is_address_column(struct word word)
{
	return word_width(word) >= PERF_ADDRESS_COLUMNS && is_hexadecimal(word);
}

/* An entry of -F brstack or brstacksym: "FROM/TO/P/-/-/CYCLES". */
static bool is_branch(struct word word)
{
	const char *at = word.start;

	for (; (at = memchr(at, '/', word.end - at)) && at + 6 < word.end; at++)
		if (strchr("PM-", at[1]) && at[2] == '/' && strchr("X-", at[3]))
			return true;
	return false;
}

static bool is_page_size(struct word word)
{
	size_t digits = isdigit((u8)*word.start) ? strspn(word.start, DIGITS) : 0;

	return word_is(word, "N/A") ||
	       (digits && digits + 1 == word_length(word) && strchr("BKMG", word.end[-1]));
}

bool perf_starts_trailer(struct word word)
{
	return word_is(word, "=>") || word_is(word, "insn:") || word_is(word, "ilen:") ||
	       word_is(word, "IPC:") || text_starts_with(word.start, "ABI:") || is_branch(word) ||
	       is_page_size(word);
}

bool perf_is_frame(const char *line)
{
	struct word address = word_at(line);

	return is_hexadecimal(address) && !perf_starts_trailer(word_at(address.end));
}

bool perf_is_surely_frame(const char *line)
{
	struct word address = word_at(line);

	return *line == '\t' && perf_is_address_column(address) &&
	       !perf_starts_trailer(word_at(address.end));
}

/* Names hold single blanks, and columns are set apart by more. */
static bool continues_frame(struct word word)
{
	return word_length(word) && word.start == word.padding + 1 && *word.padding == ' ' &&
	       !perf_starts_trailer(word) && !perf_is_address_column(word);
}

/* "read_write.c:476" or "libc.so.6[bc2cc]" */
static bool ends_source(struct word word)
{
	const char *colon = memrchr(word.start, ':', word_length(word));

	if (colon && colon > word.start && !is_blank(colon[1]) &&
	    word_consists_of(word_at(colon + 1), DIGITS "?"))
		return true;
	return word.end[-1] == ']' && memchr(word.start, '[', word_length(word));
}

/* Its path may hold blanks, and the trailers of a sample without a call graph follow it. */
static bool is_source_line(const char *line)
{
	struct word last = word_at(line), next;

	if (!is_blank(*line) || !word_length(last) || perf_is_frame(line))
		return false;
	while (continues_frame(next = word_at(last.end)))
		last = next;
	return ends_source(last);
}

bool perf_is_annex(const char *line)
{
	struct word first = word_at(line);

	/* The first is of -F srccode, and the last of -F phys_addr: a frame would follow a tab. */
	return *line == '|' || perf_starts_trailer(first) || is_source_line(line) ||
	       (*line == ' ' && word_width(first) == PERF_ADDRESS_COLUMNS &&
		is_hexadecimal(first) && (!*first.end || perf_starts_trailer(word_at(first.end))));
}

char *perf_find_frame(char *rest)
{
	struct word first = word_at(rest), address = {}, word;
	bool is_named = false;

	/* Data and its address come first, so the last column that a name follows is the one. */
	for (word = first; word_length(word); word = word_at(word.end)) {
		if ((address.start && word_is(word, "=>")) || text_starts_with(word.start, "ABI:"))
			break;
		/* What -F data_src prints: "10268100142 |OP LOAD|LVL L1". */
		if (*skip_blanks(word.end) == '|')
			continue;
		if (perf_is_address_column(word) &&
		    (!is_named || continues_frame(word_at(word.end)))) {
			address = word;
			is_named = continues_frame(word_at(word.end));
		}
	}
	/* Mail and web pages squeeze the columns. */
	if (!address.start && is_hexadecimal(first) && word.padding[-1] == ')')
		address = first;
	if (!address.start)
		return NULL;

	for (word = word_at(address.end); continues_frame(word); word = word_at(word.end))
		;
	*word.padding = '\0';
	return address.start;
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

/* perf writes "+0x20", and bpftrace "+32". */
static bool split_off_offset(char *name, u64 *offset)
{
	char *plus = strrchr(name, '+'), *end;

	if (!plus || !isdigit((u8)plus[1]))
		return false;
	*offset = strtoull(plus + 1, &end, plus[2] == 'x' ? 16 : 10);
	if (*end)
		return false;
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

/* Without a module only the address tells. On 32 bits, its upper half is shared out in many ways. */
static enum symbol_kind kind_of_address(u64 address)
{
	if (address >> 56 == 0xff)
		return SYMBOL_KERNEL;
	return !address || address >> 31 == 1 ? SYMBOL_UNPLACED : SYMBOL_USER;
}

/* Gives the kernel and its modules the names that they have live. */
static struct symbol describe_module(char *module, u64 address)
{
	char *slash = strrchr(module, '/'), *file = slash ? slash + 1 : module;
	char *suffix = *file ? strstr(file + 1, ".ko") : NULL;
	enum symbol_kind kind = SYMBOL_KERNEL;

	if (text_starts_with(module, "[kernel.kallsyms]") || strstr(file, "vmlinux") ||
	    text_starts_with(file, "vmlinuz"))
		return (struct symbol){ .image = image_intern(KERNEL_IMAGE, "", 0) };
	if (!*file || !strcmp(file, "[unknown]") || !strcmp(file, "inlined"))
		return (struct symbol){ .kind = kind_of_address(address), .by_name = true };

	if (suffix && (!suffix[3] || suffix[3] == '.')) {
		*suffix = '\0';
		for (char *dash = file; (dash = strchr(dash, '-'));)
			*dash = '_';
	} else if (is_bracketed_kernel_module(module)) {
		file = module + 1;
		file[strlen(file) - 1] = '\0';
	} else if (kind_of_address(address) != SYMBOL_KERNEL &&
		   !text_starts_with(file, "bpf_prog_")) {
		kind = SYMBOL_USER;
	}
	return (struct symbol){ .image = image_intern(file, "", 0), .kind = kind };
}

struct perf_frame perf_parse_frame(char *line)
{
	char *name, *module, unknown[sizeof("0x") + 16] = "[unknown]";
	u64 address = strtoull(line, &name, 16), offset;
	struct symbol description;
	struct perf_frame parsed;

	name = skip_blanks(name);
	module = split_off_module(name);
	parsed = (struct perf_frame){ .has_symbol = *name, .has_module = *module };
	split_off_offset(module, &offset);
	description = describe_module(module, address);
	/* A program's addresses differ from run to run, and would only multiply its symbols. */
	if (split_off_offset(name, &offset) && description.kind == SYMBOL_KERNEL && address)
		description.start = address - offset;
	if (!*name || !strcmp(name, unknown)) {
		name = unknown;
		if (description.kind == SYMBOL_KERNEL && address)
			snprintf(unknown, sizeof(unknown), "0x%" PRIx64, address);
	}
	parsed.frame = importer_frame(name, address, description);
	return parsed;
}
