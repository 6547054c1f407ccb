// SPDX-License-Identifier: GPL-2.0-or-later
#include <poll.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/output.h"
#include "base/progress.h"
#include "cmd/parts.h"
#include "push/batcher.h"

#define DEFAULT_PATIENCE_NS NSEC_PER_MINUTE
/* Nothing announces a change on a network's disk. */
#define LOOK_ANYWAY_MS 60000

/* A folder in which bookmarks are kept. */
struct keeper {
	const char *folder;
	struct bookmarks *bookmarks;
};

struct push {
	struct arguments arguments;
	const char *url, *headers_path, *ca_file, *service, *state;
	bool follow;

	struct headers headers;
	struct courier courier;
	VECTOR(struct keeper) keepers;
	struct table sizes; /* that each file had when it was last read */
	int watch_fd;
	u64 samples;
	size_t file_index; /* among the chosen, of the one that is being sent */
};

static void push_deinit(struct push *self)
{
	vector_for_each(keeper, &self->keepers)
		bookmarks_destroy(keeper->bookmarks);
	free(self->keepers.items);
	if (self->courier.http)
		http_destroy(self->courier.http);
	headers_clear(&self->headers);
	table_clear(&self->sizes);
	close_scoped(&self->watch_fd);
}

static struct bookmarks *bookmarks_for(struct push *self, const char *operand)
{
	const char *folder = self->state ?: operand;
	struct bookmarks *bookmarks;

	vector_for_each(keeper, &self->keepers)
		if (!strcmp(keeper->folder, folder))
			return keeper->bookmarks;
	bookmarks = bookmarks_create(folder, http_name(self->courier.http));
	if (bookmarks)
		*vector_add(&self->keepers) = (struct keeper){ folder, bookmarks };
	return bookmarks;
}

static bool is_queued(const struct part *part)
{
	return part->origin.history && strcmp(part->path, part->operand);
}

/* An agent's file is read again when it has grown. Any other is sent once. */
static bool is_news(struct push *self, const struct part *part)
{
	const u64 key[] = { (uintptr_t)part->operand, part->origin.history };
	struct stat status = {};
	u64 *seen;
	bool added;

	if (!is_queued(part)) {
		table_intern(&self->sizes, part->path, strlen(part->path), 0, &added);
		return added;
	}
	seen = table_intern(&self->sizes, key, sizeof(key), 2 * sizeof(u64), NULL);
	stat(part->path, &status);
	if (seen[0] == part->origin.number && seen[1] == (u64)status.st_size)
		return false;
	seen[0] = part->origin.number;
	seen[1] = status.st_size;
	return true;
}

static int send_part(struct push *self, struct parts *parts, struct part *part,
		     struct bookmarks *bookmarks, bool is_whole)
{
	struct source *source __scoped(source_destroy) = parts_open_whole(parts, part);
	struct batcher batcher __cleanup(batcher_deinit) = {
		.resource = { self->service, part->host },
		.period = parts->period,
		.courier = &self->courier,
		.bookmarks = bookmarks,
	};
	int more;

	if (!source)
		return -1;
	batcher.origin = &source->origin;
	batcher_init(&batcher);
	while ((more = source->read(source, &batcher.sink)) > 0 && !batcher.is_past_period) {
		progress_show("sent %" PRIu64 " samples; at file %zu of %zu",
			      self->samples + batcher.samples, self->file_index + 1,
			      parts->chosen.count);
		if (batcher_end_chunk(&batcher))
			return -1;
	}
	if (more >= 0)
		more = batcher_finish(&batcher, is_whole);
	self->samples += batcher.samples;
	return more;
}

static int by_queue(const void *first, const void *second)
{
	const struct part *a = *(const struct part *const *)first;
	const struct part *b = *(const struct part *const *)second;

	return compare(a, b);
}

/* @next may be NULL. An agent starts a file only when it has done with the one before. */
static int send_queued(struct push *self, struct parts *parts, struct part *part,
		       const struct part *next)
{
	const struct origin *origin = &part->origin;
	bool is_whole =
		next && next->operand == part->operand && next->origin.history == origin->history;
	struct bookmarks *bookmarks = bookmarks_for(self, part->operand);
	struct place place;

	if (!bookmarks)
		return -1;
	place = bookmarks_get(bookmarks, origin->history);
	if (origin->number < place.number || (!is_news(self, part) && !is_whole))
		return 0;
	if (place.number && origin->number > place.number && period_is_all(parts->period))
		notice("the agent has dropped %" PRIu64 " of the files in %s before they were sent",
		       origin->number - place.number, part->operand);
	return send_part(self, parts, part, bookmarks, is_whole);
}

/* Before any origin is read, so that a long history that has been sent costs only its listing. */
static bool is_sent(void *context, const struct part *part)
{
	struct push *self = context;
	const char *folder = self->state ?: part->operand;

	vector_for_each(keeper, &self->keepers)
		if (is_queued(part) && !strcmp(keeper->folder, folder))
			return part->origin.number <
			       bookmarks_get(keeper->bookmarks, part->origin.history).number;
	return false;
}

#define LIST_AGAIN 1

/* Returns 0, -1 or LIST_AGAIN. */
static int send_parts(struct push *self, struct parts *parts)
{
	vector_for_each(part, &parts->chosen)
		if (!(*part)->origin.hz || (*part)->origin.unit != UNIT_SAMPLES)
			return fail(
				"%s does not tell its rate; push sends only fpstat's recordings",
				(*part)->path);
	/* As they were listed: an agent's by their numbers, whatever the clock did. */
	vector_sort(&parts->chosen, by_queue);
	for (size_t i = 0; i < parts->chosen.count; i++) {
		struct part *part = parts->chosen.items[i];
		struct part *next = i + 1 < parts->chosen.count ? parts->chosen.items[i + 1] : NULL;
		int err = 0;

		/* An outage may have lasted long enough for the agent to drop it, or to rename it. */
		if (is_queued(part) && access(part->path, F_OK))
			return LIST_AGAIN;
		self->file_index = i;
		if (is_queued(part))
			err = send_queued(self, parts, part, next);
		else if (is_news(self, part))
			err = send_part(self, parts, part, NULL, false);
		if (err)
			return -1;
	}
	return 0;
}

static int send_listed(struct push *self)
{
	struct parts *parts __scoped(parts_destroy) =
		parts_create(&self->arguments, INPUT_QUIET | (self->follow ? INPUT_GROWING : 0));

	if (!parts || parts_check_dated(parts, "push sends only fpstat's recordings"))
		return -1;
	parts_leave_out(parts, is_sent, self);
	if (parts_choose(parts))
		return -1;
	return send_parts(self, parts);
}

static int send_news(struct push *self)
{
	int status;

	while ((status = send_listed(self)) == LIST_AGAIN)
		;
	return status;
}

static void wait_for_change(struct push *self)
{
	struct pollfd watch = { self->watch_fd, POLLIN, 0 };
	char events[4096];

	poll(&watch, 1, LOOK_ANYWAY_MS);
	while (read(self->watch_fd, events, sizeof(events)) > 0)
		;
}

static int follow(struct push *self)
{
	const struct arguments *arguments = &self->arguments;

	self->watch_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	for (;; wait_for_change(self)) {
		for (int i = 0; i < arguments->nr_operands; i++)
			inotify_add_watch(self->watch_fd, arguments->operands[i],
					  IN_CLOSE_WRITE | IN_MOVED_TO);
		output_forget_files();
		progress_start();
		if (send_news(self))
			return -1;
		progress_stop();
	}
}

static const char *from_environment(const char *what)
{
	char *own __free = xasprintf("OTEL_EXPORTER_OTLP_PROFILES_%s", what);
	char *common __free = xasprintf("OTEL_EXPORTER_OTLP_%s", what);
	const char *value = getenv(own);

	if (!value || !*value)
		value = getenv(common);
	return value && *value ? value : NULL;
}

static int connect_courier(struct push *self)
{
	const struct http_options options = { self->url, OTLP_PROFILES_PATH,
					      self->ca_file ?: from_environment("CERTIFICATE"),
					      &self->headers };
	const char *list = from_environment("HEADERS");

	if (self->headers_path && headers_read_file(&self->headers, self->headers_path))
		return -1;
	if (!self->headers_path && list && headers_read_list(&self->headers, list))
		return fail_within("OTEL_EXPORTER_OTLP_HEADERS");
	if (options.ca_file && access(options.ca_file, R_OK))
		return fail_errno("cannot read %s", options.ca_file);
	self->courier.http = http_create(&options);
	return self->courier.http ? 0 : -1;
}

static int tell_result(const struct push *self)
{
	const struct courier *courier = &self->courier;

	if (courier->accepted || courier->rejected)
		notice("sent %" PRIu64 " samples in %" PRIu64 " profile%s to %s", self->samples,
		       courier->accepted, plural(courier->accepted), http_name(courier->http));
	else
		notice("there is nothing new to send to %s", http_name(courier->http));
	if (!courier->rejected)
		return 0;
	return fail("the server rejected %" PRIu64
		    " more; the recordings still hold them, and 'push FILE' sends a file again",
		    courier->rejected);
}

static int run(const struct command *command, int argc, char **argv)
{
	struct push self __cleanup(push_deinit) = { .service = "fpsample", .watch_fd = -1 };
	u64 *patience_ns = &self.courier.patience_ns;
	const struct flag flags[] = {
		{ "otlp", 0, "URL", "the server, as in https://collector.example:4318", flag_string,
		  &self.url },
		{ "follow", 0, NULL, "go on sending what the agent writes, through any outage",
		  flag_bool, &self.follow },
		{ "headers", 0, "FILE", "credentials and other headers, as 'Name: value' lines",
		  flag_string, &self.headers_path },
		{ "ca-file", 0, "FILE", "trust this authority, in place of the system's",
		  flag_string, &self.ca_file },
		{ "service", 0, "NAME", "the profiles' service.name (fpsample)", flag_string,
		  &self.service },
		{ "state", 0, "DIR", "where to note what has been sent (in each DIR)", flag_string,
		  &self.state },
		{ "retry-for", 0, "TIME", "give up after so long (1m; with --follow, never)",
		  flag_duration, patience_ns },
		{}
	};

	arguments_parse(&self.arguments, command, flags, argc, argv);
	if (!self.url)
		return fail_usage("push needs --otlp URL, as in '--otlp http://localhost:4318'");
	if (self.follow && self.arguments.range.until)
		return fail_usage("--follow has no end; leave out it or --until");
	if (!*patience_ns)
		*patience_ns = self.follow ? UINT64_MAX : DEFAULT_PATIENCE_NS;
	if (connect_courier(&self))
		return -1;
	if (self.follow)
		return follow(&self);
	return send_news(&self) ? -1 : tell_result(&self);
}

const struct command push_command = {
	.name = "push",
	.operands = "FILE|DIR...",
	.summary = "Send profiles to an OpenTelemetry Collector or Pyroscope",
	.takes = TAKES_RANGE,
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.run = run,
};
