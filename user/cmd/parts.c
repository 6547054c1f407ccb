// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/parts.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/append.h"
#include "base/error.h"
#include "base/progress.h"
#include "base/progress_files.h"
#include "base/table.h"
#include "base/text.h"
#include "cmd/formats.h"
#include "history/folder.h"
#include "recording/scanner.h"
#include "stage/window.h"
#include "symbols/files.h"

/* Further files are closed once their origins are known, and opened again in their turn. */
#define MAX_HELD 16
#define MAX_NAMED 3

static struct source *open_source(const struct parts *parts, const char *path)
{
	struct file_options options = parts->arguments->file;

	options.slices = parts->flags & INPUT_SLICES;
	options.quiet = parts->flags & INPUT_QUIET;
	return source_open_file(path, &options);
}

static bool has_type(const char *path, mode_t type)
{
	struct stat status;

	return strcmp(path, "-") && !stat(path, &status) && (status.st_mode & S_IFMT) == type;
}

static int add_file(struct parts *parts, const char *path)
{
	struct source *source = open_source(parts, path);

	if (!source)
		return -1;
	*vector_add(&parts->all) = (struct part){ .path = xstrdup(path),
						  .operand = path,
						  .origin = source->origin,
						  .is_known = true,
						  .held = source };
	if (parts->all.count > MAX_HELD && has_type(path, S_IFREG))
		source_destroy(take(parts->all.items[parts->all.count - 1].held));
	return 0;
}

static int fail_private(const char *path)
{
	return fail("cannot read %s: %s; a history is private, so run fpstat with sudo", path,
		    strerror(EACCES));
}

/* One bad file does not hide a folder's others. Returns whether it can be read, or -1. */
static int read_origin(struct parts *parts, struct part *part)
{
	struct scanner scanner __cleanup(scanner_deinit) = {};
	int found = 0;

	if (part->is_known)
		return 1;
	if (access(part->path, R_OK) && errno == EACCES)
		return fail_private(part->path);
	/* An agent may have dropped it just now. */
	if (access(part->path, F_OK))
		return 0;
	if (has_type(part->path, S_IFREG)) {
		scanner.reader = reader_create(part->path);
		found = scanner.reader ? scanner_find_origin(&scanner, &part->origin) : -1;
	}
	if (!found) {
		notice("%s is damaged, or no recording; reading the rest", part->path);
		parts->unreadable++;
	}
	part->is_known = found > 0;
	return found;
}

static int add_folder(struct parts *parts, const char *path)
{
	struct folder folder __cleanup(folder_clear) = {};

	if (folder_has(path, "snapshot.ini") || folder_has(path, "kcore_dir"))
		return add_file(parts, path);
	if (folder_list(&folder, path))
		return -1;
	if (!folder.entries.count && folder_has(path, "data"))
		return add_file(parts, path);
	if (!folder.entries.count && !(parts->flags & INPUT_GROWING))
		return fail(
			"%s is a folder, but it has no snapshot.ini of a trace, and no recording (*.fps); name a file in it, or if an agent has just started there, wait a minute",
			path);
	vector_for_each(entry, &folder.entries) {
		struct part part = {
			.path = xasprintf("%s%s%s", path, *basename(path) ? "/" : "", entry->name),
			.operand = path,
			.origin = { .start_unix_ns = entry->start_unix_ns,
				    .history = entry->history,
				    .number = entry->number },
			.in_folder = true,
		};
		int found = entry->history ? 1 : read_origin(parts, &part);

		if (found > 0)
			*vector_add(&parts->all) = part;
		else
			free(part.path);
		if (found < 0)
			return -1;
	}
	return 0;
}

/* As in "why 1234" or "top make". */
static bool is_stray_word(const char *operand)
{
	return strcmp(operand, "-") && !strpbrk(operand, "./") && access(operand, F_OK);
}

static int add_operand(struct parts *parts, const char *path)
{
	if (has_type(path, S_IFDIR))
		return add_folder(parts, path);
	if (parts->arguments->may_sample && is_stray_word(path))
		return fail("there is no file %s; " SAMPLING_ADVICE, path);
	if (strcmp(path, HISTORY_DEFAULT_DIR))
		return add_file(parts, path);
	if (access(path, F_OK) && errno == EACCES)
		return fail_private(path);
	return fail(
		"there is no history in %s; start one with 'sudo systemctl enable --now fpstat-agent' or 'sudo fpstat agent', or name a folder",
		path);
}

static const char *name_operands(const struct arguments *arguments)
{
	char *name __free = NULL;

	for (int i = 0; i < min(arguments->nr_operands, MAX_NAMED); i++)
		append(&name, "%s%s", i ? ", " : "",
		       strcmp(arguments->operands[i], "-") ? arguments->operands[i] :
							     "standard input");
	if (arguments->nr_operands > MAX_NAMED)
		append(&name, " and %d more", arguments->nr_operands - MAX_NAMED);
	return text_intern(name);
}

/* The start of its last chunks may be looked up, so this costs little even in a long file. */
static u64 end_of(const struct part *part)
{
	struct scanner scanner __cleanup(scanner_deinit) = {};
	struct origin origin;
	u64 end_ns = 0;

	if (has_type(part->path, S_IFREG))
		scanner.reader = reader_create(part->path);
	if (!scanner.reader)
		return UINT64_MAX;
	if (scanner_find_origin(&scanner, &origin) <= 0 ||
	    (!origin.history && scanner_skip_to(&scanner, &origin, UINT64_MAX) < 0))
		return part->origin.start_unix_ns;
	for (; scanner_find(&scanner) > 0; scanner_leave(&scanner))
		if (scanner.header.kind == CHUNK_EVENTS)
			end_ns = max(end_ns, sections_span(&scanner.sections).to_ns);
	return max(end_ns, origin.start_ns) + origin_calendar_offset(&origin);
}

struct period parts_extent(const struct parts *parts)
{
	struct period extent = { UINT64_MAX, 0 };
	const struct part *last = NULL;

	vector_for_each(part, &parts->all) {
		const struct part *next = part + 1;

		extent.from_ns = min(extent.from_ns, part->origin.start_unix_ns);
		if (!last || part->origin.start_unix_ns >= last->origin.start_unix_ns)
			last = part;
		if (next == parts->all.items + parts->all.count || next->operand != part->operand)
			extent.to_ns = max(extent.to_ns, end_of(take(last)));
	}
	return extent;
}

static char *describe_extent(const struct parts *parts)
{
	char *extent __free = period_describe(parts_extent(parts));

	return xasprintf("%s has samples %s", parts->name, extent);
}

static int fail_unreadable(const struct parts *parts)
{
	return fail("no recording in %s can be read; copy or record them again", parts->name);
}

static int fail_empty(const struct parts *parts)
{
	char *wanted __free = period_describe(parts->period);
	char *extent __free = describe_extent(parts);
	struct period all = parts_extent(parts);

	return fail("there is nothing %s; %s%s", wanted, extent,
		    periods_meet(parts->period, all) ? ", with gaps that 'fpstat history' shows" :
						       "");
}

int parts_check_dated(const struct parts *parts, const char *advice)
{
	vector_for_each(part, &parts->all)
		if (!part->origin.start_unix_ns && !part->origin.history)
			return fail("%s holds no times of day; %s", part->path, advice);
	return 0;
}

static int read_period(struct parts *parts)
{
	const struct time_range *range = &parts->arguments->range;
	char *extent __free = NULL, *problem __free = NULL;

	parts->period = ALL_TIME;
	if (!range->since && !range->until)
		return 0;
	if (parts_check_dated(parts, "leave out --since and --until, or use --time"))
		return -1;
	if (!period_parse(range->since, range->until, range->now_ns, &parts->period)) {
		if (range->earlier_ns) {
			parts->period.to_ns = range->until ? parts->period.to_ns : range->now_ns;
			parts->period = period_earlier(parts->period, range->earlier_ns);
		}
		return 0;
	}
	if (!parts->all.count)
		return -1;
	problem = xstrdup(error_message());
	extent = describe_extent(parts);
	return fail_usage("%s; %s", problem, extent);
}

struct parts *parts_create(const struct arguments *arguments, u32 flags)
{
	struct parts *parts __scoped(parts_destroy) = xcalloc(1, sizeof(*parts));

	parts->arguments = arguments;
	parts->flags = flags;
	parts->name = name_operands(arguments);
	for (int i = 0; i < arguments->nr_operands; i++)
		if (add_operand(parts, arguments->operands[i]))
			return NULL;
	if (!parts->all.count && !(flags & INPUT_GROWING)) {
		fail_unreadable(parts);
		return NULL;
	}
	return read_period(parts) ? NULL : take(parts);
}

void parts_destroy(struct parts *parts)
{
	vector_for_each(part, &parts->all) {
		if (part->held)
			source_destroy(part->held);
		free(part->path);
	}
	free(parts->all.items);
	free(parts->chosen.items);
	free(parts);
}

/* Returns whether the period needs it, or -1. Of an agent's, only those near the period are opened. */
static int is_needed(struct parts *parts, struct part *part)
{
	const struct folder_entry entry = { .start_unix_ns = part->origin.start_unix_ns };
	struct period period = parts->period;
	int found;

	if (part->is_left_out ||
	    (!part->is_known && !periods_meet(period, folder_entry_period(&entry))))
		return 0;
	found = read_origin(parts, part);
	if (found <= 0 || period_is_all(period))
		return found;
	/* One that only lies next to it must not lend its kernel or its rate to the result. */
	if (part->origin.start_unix_ns >= period.to_ns)
		return !!(part->origin.features & (ORIGIN_WAITS | ORIGIN_DELAYS));
	return part->origin.start_unix_ns >= period.from_ns || end_of(part) > period.from_ns;
}

static int by_start(const void *first, const void *second)
{
	const struct part *a = *(const struct part *const *)first;
	const struct part *b = *(const struct part *const *)second;

	return compare(a->origin.start_unix_ns, b->origin.start_unix_ns) ?: compare(a, b);
}

/* As when a folder is named, and a file in it too. */
static bool is_repeated(struct table *seen, const struct origin *origin)
{
	const u64 key[] = { origin->history, origin->number, origin->start_ns };
	bool added = true;

	if (origin->history)
		table_intern(seen, key, sizeof(key), 0, &added);
	return !added;
}

/* Many a board is called "raspberrypi". Such histories are told apart by their folders. */
static void name_hosts(struct parts *parts)
{
	struct table folders __cleanup(table_clear) = {};
	static const char several[] = "";

	vector_for_each(each, &parts->chosen) {
		struct part *part = *each;
		const char **folder;

		part->host = part->origin.host ?: text_intern(part->operand);
		if (!part->origin.history || !part->in_folder)
			continue;
		folder = table_intern(&folders, &part->host, sizeof(char *), sizeof(*folder), NULL);
		*folder = !*folder || *folder == part->operand ? part->operand : several;
	}
	vector_for_each(each, &parts->chosen) {
		struct part *part = *each;
		const char **folder = table_find(&folders, &part->host, sizeof(char *));

		if (folder && *folder == several) {
			char *name __free = xasprintf("%s (%s)", part->host, part->operand);

			part->host = text_intern(name);
		}
	}
}

void parts_leave_out(struct parts *parts, bool (*test)(void *context, const struct part *part),
		     void *context)
{
	vector_for_each(part, &parts->all)
		part->is_left_out = test(context, part);
}

int parts_choose(struct parts *parts)
{
	const struct arguments *arguments = parts->arguments;
	struct table seen __cleanup(table_clear) = {};

	vector_for_each(part, &parts->all) {
		int found = is_needed(parts, part);

		if (found < 0)
			return -1;
		progress_show("opened %zu of %zu files", (size_t)(part - parts->all.items) + 1,
			      parts->all.count);
		if (found && !is_repeated(&seen, &part->origin))
			*vector_add(&parts->chosen) = part;
	}
	if (!parts->chosen.count && !(parts->flags & INPUT_GROWING))
		return period_is_all(parts->period) ? fail_unreadable(parts) : fail_empty(parts);
	vector_sort(&parts->chosen, by_start);
	name_hosts(parts);
	parts->wants_hosts = arguments->device.labels & LABEL_BIT(LABEL_HOST);
	vector_for_each(part, &parts->chosen)
		parts->wants_hosts |= (*part)->host != parts->chosen.items[0]->host;
	return 0;
}

static u64 on_clock_of(const struct origin *origin, u64 unix_ns)
{
	if (unix_ns == UINT64_MAX)
		return unix_ns;
	if (unix_ns >= origin->start_unix_ns)
		return origin->start_ns + (unix_ns - origin->start_unix_ns);
	return origin->start_ns - min(origin->start_ns, origin->start_unix_ns - unix_ns);
}

u32 parts_added_labels(const struct parts *parts, const struct origin *origin)
{
	return pipeline_added_labels(origin, parts->flags, arguments_want_pids(parts->arguments)) |
	       (parts->wants_hosts ? LABEL_BIT(LABEL_HOST) : 0);
}

static struct source *open_narrowed(struct parts *parts, struct part *part, struct period own)
{
	struct source *source = part->held ? take(part->held) : open_source(parts, part->path);
	struct source *pipeline __scoped(source_destroy) = source ? pipeline_create(source) : NULL;

	if (!pipeline || (source->narrow && !period_is_all(own) && source->narrow(source, own)))
		return NULL;
	pipeline_interpret(pipeline, parts->flags, arguments_want_pids(parts->arguments));
	return take(pipeline);
}

struct source *parts_open_whole(struct parts *parts, struct part *part)
{
	return open_narrowed(parts, part, ALL_TIME);
}

struct source *parts_open(struct parts *parts, struct part *part)
{
	struct period own = ALL_TIME;
	struct source *pipeline;
	struct origin *origin;

	progress_next_file(parts->name, parts->nr_opened++, parts->chosen.count);
	if (!period_is_all(parts->period))
		own = (struct period){ on_clock_of(&part->origin, parts->period.from_ns),
				       on_clock_of(&part->origin, parts->period.to_ns) };
	pipeline = open_narrowed(parts, part, own);
	if (!pipeline)
		return NULL;
	if (!period_is_all(parts->period) || parts->wants_hosts)
		pipeline_add(pipeline, window_create(own, parts->wants_hosts ? part->host : NULL,
						     &parts->has_events));
	origin = &pipeline->origin;
	origin->labels |= parts_added_labels(parts, origin);
	if (own.from_ns > origin->start_ns) {
		origin->start_unix_ns += own.from_ns - origin->start_ns;
		origin->start_ns = own.from_ns;
	}
	return pipeline;
}

int parts_check_found(const struct parts *parts)
{
	return parts->has_events || period_is_all(parts->period) ? 0 : fail_empty(parts);
}
