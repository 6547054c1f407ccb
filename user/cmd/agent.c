// SPDX-License-Identifier: GPL-2.0-or-later
#include <libgen.h>
#include <malloc.h>
#include <sys/statvfs.h>
#include <sys/timerfd.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/output.h"
#include "cmd/input.h"
#include "export/prometheus.h"
#include "history/folder.h"
#include "history/journal.h"
#include "history/redate.h"
#include "source/live/machine.h"
#include "stage/digest.h"
#include "stage/lateness.h"
#include "symbols/program.h"

/* A prime, so that it keeps step with nothing. */
#define DEFAULT_HZ 19
#define DEFAULT_MAX_BYTES (512 << 20)
#define DEFAULT_MAX_MEMORY (64 << 20)
#define LARGE_BLOCK_BYTES (64 << 10)
#define MIN_INTERVAL_NS (100 * NSEC_PER_MSEC)
/* A restart costs a second of samples, so one that cannot help must be rare. */
#define ROUNDS_BEFORE_RESTART 60

struct agent {
	struct arguments arguments;
	const char *dir, *textfile;
	u64 max_bytes, max_memory, interval_ns;

	struct input *input;
	/* In the order in which events pass them; @prometheus only if it is asked for. */
	struct stage *lateness, *prometheus, *digest;
	struct journal *journal;
	int timer_fd;
	u64 rounds;
	bool textfile_is_failing, wants_restart;
};

static void agent_deinit(struct agent *self)
{
	struct stage *stages[] = { self->lateness, self->prometheus, self->digest };

	for (size_t i = 0; i < ARRAY_SIZE(stages); i++)
		if (stages[i])
			stages[i]->destroy(stages[i]);
	if (self->journal)
		journal_destroy(self->journal);
	if (self->input)
		input_destroy(self->input);
	close_scoped(&self->timer_fd);
}

static int save_textfile(struct agent *self)
{
	const struct journal *journal = self->journal;
	const struct agent_health health = { calendar_now_ns(), journal->store->bytes,
					     journal->dropped_ns, journal->is_failing };
	struct output *output __scoped(output_destroy) = output_create(self->textfile);

	prometheus_print(self->prometheus, &health, output ? output->file : NULL);
	return output ? output_commit(output) : -1;
}

static void update_textfile(struct agent *self)
{
	bool was_failing = self->textfile_is_failing;

	if (!self->textfile)
		return;
	self->textfile_is_failing = save_textfile(self);
	if (self->textfile_is_failing && !was_failing)
		notice("%s; counting goes on, and writing resumes by itself", error_message());
	if (was_failing && !self->textfile_is_failing)
		notice("writing %s again", self->textfile);
}

/* A disk that is full or read-only may mend. Any other failure at the start is a mistake. */
static int start_textfile(struct agent *self)
{
	char *path __free = xstrdup(self->textfile);
	struct statvfs disk;

	if (statvfs(dirname(path), &disk) || (disk.f_bavail && !(disk.f_flag & ST_RDONLY)))
		return save_textfile(self) ? fail_within("--prometheus") : 0;
	update_textfile(self);
	return 0;
}

static int follow_calendar(struct agent *self)
{
	struct journal *journal = self->journal;
	struct origin now = journal->origin;

	machine_date(&now);
	now.features &= ~ORIGIN_SYNCHRONISED;
	now.features |= machine_is_synchronised() ? ORIGIN_SYNCHRONISED : 0;
	if (!journal_is_outdated(journal, &now))
		return 0;
	if (calendar_was_set(&journal->origin, &now))
		notice("the clock was set to %s",
		       format_time(TIME_IN_FULL, calendar_now_ns()).text);
	if (self->digest->finish(self->digest))
		return -1;
	return journal_set_origin(journal, &now);
}

/* Names are kept for good, and some programs make new ones without end. */
static bool has_outgrown(const struct agent *self)
{
	return self->rounds >= ROUNDS_BEFORE_RESTART && !until_is_set(&self->arguments.until) &&
	       !self->journal->is_failing && machine_resident_bytes() > self->max_memory;
}

static int end_round(struct agent *self)
{
	if (self->digest->finish(self->digest) || journal_write(self->journal))
		return -1;
	output_forget_files();
	update_textfile(self);
	malloc_trim(0);
	self->rounds++;
	self->wants_restart = has_outgrown(self);
	return 0;
}

static bool round_is_over(const struct agent *self)
{
	u64 expirations;

	return read(self->timer_fd, &expirations, sizeof(expirations)) > 0 ||
	       journal_is_pressed(self->journal);
}

static int start_timer(struct agent *self)
{
	const struct timespec interval = { self->interval_ns / NSEC_PER_SEC,
					   self->interval_ns % NSEC_PER_SEC };
	const struct itimerspec timer = { interval, interval };

	self->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (self->timer_fd < 0 || timerfd_settime(self->timer_fd, 0, &timer, NULL))
		return fail_errno("cannot set a timer");
	return 0;
}

static int start(struct agent *self)
{
	struct origin origin;

	/* Tables and caches then take only the pages that they touch, and give them all back. */
	mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES);
	self->journal = journal_create(self->dir, self->max_bytes);
	if (!self->journal)
		return -1;
	program_limit_memory(self->max_memory / 2);
	self->input = input_create(&self->arguments, INPUT_RAW);
	if (!self->input)
		return -1;
	origin = *self->input->origin;
	origin.features |= ORIGIN_JUDGED | (machine_is_synchronised() ? ORIGIN_SYNCHRONISED : 0);
	if (journal_set_origin(self->journal, &origin) || start_timer(self))
		return -1;

	self->digest = digest_create(&self->journal->origin);
	self->digest->next = &self->journal->sink;
	self->lateness = lateness_create();
	self->lateness->next = &self->digest->sink;
	if (self->textfile) {
		self->prometheus = prometheus_create(origin.hz);
		self->prometheus->next = &self->digest->sink;
		self->lateness->next = &self->prometheus->sink;
		if (start_textfile(self))
			return -1;
	}
	notice("sampling at %u Hz into %s, which keeps under %s; writing every %s", origin.hz,
	       self->dir, format_size(self->max_bytes).text,
	       (self->interval_ns < NSEC_PER_MINUTE ? format_duration :
						      format_span)(self->interval_ns)
		       .text);
	return 0;
}

/* What has been sampled is written even if sampling fails. */
static int keep_history(struct agent *self)
{
	char *failure __free = NULL;
	int more, err;

	do {
		more = input_step(self->input, &self->lateness->sink, self->timer_fd);
		if (more >= 0 && follow_calendar(self))
			more = -1;
		if (more > 0 && round_is_over(self) && end_round(self))
			more = -1;
	} while (more > 0 && !self->wants_restart);
	if (more < 0)
		failure = xstrdup(error_message());
	err = self->digest->finish(self->digest) || journal_finish(self->journal);
	output_forget_files();
	if (!err)
		update_textfile(self);
	if (failure)
		return fail("%s", failure);
	return err ? -1 : 0;
}

/* @argv is the command's, and the program's name stands before it. */
static int restart(const struct agent *self, char **argv)
{
	if (until_release_signals())
		return 0;
	notice("the names that it holds take over %s (--max-memory), so the agent starts afresh",
	       format_size(self->max_memory).text);
	execvp(argv[-1], argv - 1);
	return fail_errno("cannot run %s again", argv[-1]);
}

static int check_limits(const struct agent *self)
{
	if (self->max_bytes < JOURNAL_MIN_BYTES)
		return fail_usage("--max-size must be at least %s; write a unit, as in 500M",
				  format_size(JOURNAL_MIN_BYTES).text);
	if (self->max_memory < 1 << 20)
		return fail_usage("--max-memory must be at least 1 MiB; write a unit, as in 64M");
	if (self->interval_ns < MIN_INTERVAL_NS || self->interval_ns > HISTORY_FILE_NS)
		return fail_usage("--interval must be from 100ms to 1h");
	return 0;
}

static int run(const struct command *command, int argc, char **argv)
{
	struct agent self __cleanup(agent_deinit) = {
		.dir = HISTORY_DEFAULT_DIR,
		.max_bytes = DEFAULT_MAX_BYTES,
		.max_memory = DEFAULT_MAX_MEMORY,
		.interval_ns = NSEC_PER_MINUTE,
		.timer_fd = -1,
	};
	struct device_options *device = &self.arguments.device;
	enum group group = GROUP_FUNCTION;
	bool why = false;
	const struct flag flags[] = {
		{ "dir", 0, "DIR", "where to keep the history (" HISTORY_DEFAULT_DIR ")",
		  flag_string, &self.dir },
		{ "max-size", 0, "SIZE", "drop the oldest files to stay under this (512M)",
		  flag_size, &self.max_bytes },
		{ "prometheus", 0, "FILE", "keep counters there, for node_exporter", flag_string,
		  &self.textfile },
		{ "interval", 0, "TIME",
		  "between writes, and so the most that a power cut loses (1m)", flag_duration,
		  &self.interval_ns },
		{ "max-memory", 0, "SIZE", "start afresh when more is resident (64M)", flag_size,
		  &self.max_memory },
		STORED_GROUP_FLAG(&group),
		WHY_FLAG(&why),
		{}
	};

	arguments_parse(&self.arguments, command, flags, argc, argv);
	if (check_limits(&self))
		return -1;
	device->hz = device->hz ?: DEFAULT_HZ;
	device->is_frugal = !why && !device->waits;
	device->user = device->user ?: USER_STACKS_OR_NOTICE;
	arguments_need_group(&self.arguments, group);
	if (why)
		arguments_need_delays(&self.arguments, DELAYS_TOO);
	if (start(&self) || keep_history(&self))
		return -1;
	return self.wants_restart ? restart(&self, argv) : 0;
}

const struct command agent_command = {
	.name = "agent",
	.summary = "Keep a history of stacks for weeks, in a folder of bounded size",
	.takes = TAKES_SAMPLING,
	.run = run,
};
