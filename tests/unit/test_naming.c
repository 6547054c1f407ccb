// SPDX-License-Identifier: GPL-2.0-or-later
/* From made-up records to who asked: processes, parents, cgroups and causes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "source/live/causes.h"
#include "source/live/naming.h"
#include "listings.h"

size_t __sanitizer_get_current_allocated_bytes(void);

/* Above every real pid, so that /proc knows none of them. */
#define PID(n) (5000000 + (n))
#define FLUSH 0x10000
#define POLL 0x10100
#define KERNEL (FPSAMPLE_PROCESS_KERNEL | FPSAMPLE_PROCESS_FORKED)
#define FORKED FPSAMPLE_PROCESS_FORKED

struct actor {
	struct fpsample_process process;
	const char *args; /* with '|' for NUL */
	const char *cgroup;
	const struct actor *parent;
	u32 flags;
};

static struct naming *naming;
static u64 now_ns;
static u32 cpu;
static struct labels seen; /* of the last sample or wait */

static int keep_labels(struct sink *sink, struct event *event)
{
	if (event->type != EVENT_LOSS) {
		labels_put(&seen);
		seen = event->task->labels;
		labels_get(&seen);
	}
	return 0;
}

static int set_up(void **state)
{
	static const char listing[] =
		"10000 T _stext\n10000 t flush\n10100 t poll\n10200 D _etext\n";

	naming = naming_create(names_create(read_listing(listing)), NULL, 2, 1);
	naming_want_causes(naming, true);
	cpu = 0;
	return 0;
}

static int tear_down(void **state)
{
	naming_destroy(naming);
	labels_put(&seen);
	seen = (struct labels){};
	return value_count();
}

static void put(struct fpsample_record *record, u16 type, u16 size)
{
	*record = (struct fpsample_record){ type, size, cpu, now_ns += 10 };
	assert_int_equal(naming_put(naming, record, size, &(struct sink){ keep_labels }), 0);
}

static struct actor actor(u32 pid, const char *comm, u32 flags, const char *args)
{
	struct actor made = {
		.process = { .start_ns = ++now_ns, .host_pid = pid, .pid = pid, .flags = flags },
		.args = args,
		.cgroup = "/"
	};

	strcpy(made.process.comm, comm);
	return made;
}

/* Writes a TASK record, and returns the task for the record that needs it. */
static struct fpsample_task describe(const struct actor *actor)
{
	struct described {
		struct fpsample_description head;
		struct fpsample_process ancestors[4];
		char args[FPSAMPLE_MAX_ARGS], cgroup[32];
	} record = { .head = {
			     .task = { .pid = actor->process.pid, .tid = actor->process.pid },
			     .process = actor->process,
			     .host_tid = actor->process.host_pid,
			     .flags = actor->flags,
			     .ancestors_offset = offsetof(struct described, ancestors),
			     .ancestor_size = sizeof(struct fpsample_process),
			     .args_offset = offsetof(struct described, args),
			     .args_size = strlen(actor->args),
			     .cgroup_offset = offsetof(struct described, cgroup),
			     .cgroup_size = strlen(actor->cgroup),
		     } };

	strcpy(record.head.task.comm, actor->process.comm);
	for (const struct actor *outer = actor->parent; outer; outer = outer->parent)
		record.ancestors[record.head.nr_ancestors++] = outer->process;
	for (size_t i = 0; actor->args[i]; i++)
		record.args[i] = actor->args[i] == '|' ? '\0' : actor->args[i];
	strcpy(record.cgroup, actor->cgroup);
	put(&record.head.record, FPSAMPLE_RECORD_TASK, sizeof(record));
	return record.head.task;
}

static struct actor spawn(const struct actor *creator, u32 pid)
{
	struct actor child = actor(pid, creator->process.comm, FORKED, creator->args);
	struct fpsample_fork record = { .task = describe(creator), .child = child.process };

	put(&record.record, FPSAMPLE_RECORD_FORK, sizeof(record));
	return child;
}

static void exec(struct actor *actor, const char *comm, const char *args)
{
	strcpy(actor->process.comm, comm);
	actor->process.flags = 0;
	actor->args = args;
}

static void bury(const struct actor *actor)
{
	struct fpsample_gone record = { .start_ns = actor->process.start_ns,
					.host_pid = actor->process.host_pid };

	put(&record.record, FPSAMPLE_RECORD_GONE, sizeof(record));
}

static void lose_jobs(void)
{
	struct fpsample_loss record = { .jobs = 1 };

	put(&record.record, FPSAMPLE_RECORD_LOSS, sizeof(record));
}

static const char *text_of(enum label label)
{
	const struct value *value = seen.of[label];

	return value ? value->command ?: value->name : "NULL";
}

static const char *tick(const struct actor *actor, u8 context, enum label label)
{
	struct fpsample_sample record = { .task = describe(actor), .context = context };

	put(&record.record, FPSAMPLE_RECORD_SAMPLE, sizeof(record));
	return text_of(label);
}

#define expect(actor, label, text) \
	assert_string_equal(tick(actor, FPSAMPLE_CONTEXT_TASK, LABEL_##label), text)
#define expect_in_softirq(actor, text) \
	assert_string_equal(tick(actor, FPSAMPLE_CONTEXT_SOFTIRQ, LABEL_CAUSE), text)

static void put_job(const struct actor *actor, struct fpsample_job job,
		    struct fpsample_job_handler handler)
{
	struct {
		struct fpsample_job job;
		struct fpsample_job_handler handler;
	} record = { job, handler };

	record.job.task = describe(actor);
	record.job.handler_offset = handler.irq.number ? sizeof(job) : 0;
	put(&record.job.record, FPSAMPLE_RECORD_JOB, sizeof(record));
}

#define JOB(what, how, where, ...)                                  \
	((struct fpsample_job){ .kind = FPSAMPLE_JOB_##what,        \
				.step = FPSAMPLE_JOB_##how,         \
				.context = FPSAMPLE_JOB_IN_##where, \
				__VA_ARGS__ })
#define step(actor, ...) put_job(actor, JOB(__VA_ARGS__), (struct fpsample_job_handler){})
#define ITEM .key = 0x800, .function = FLUSH
#define OTHER_ITEM .key = 0x900, .function = POLL
#define TASKLET .key = 6

static const struct fpsample_job_handler disk = { .irq = { 40, "mmc0" } };

static void a_command_line_is_the_best_that_is_known(void **state)
{
	struct actor shell = actor(PID(1), "sh", 0, "/bin/sh|-c|a\033b|"), child, brief;
	const struct value *before;

	expect(&shell, PID, "/bin/sh -c a?b");
	child = spawn(&shell, PID(2));
	child.args = "";
	expect(&child, PID, "/bin/sh -c a?b");
	before = seen.of[LABEL_PID];
	exec(&child, "python3", "python3|a.py|");
	expect(&child, PID, "python3 a.py");
	assert_ptr_equal(seen.of[LABEL_PID], before);
	child.args = "";
	expect(&child, PID, "python3 a.py");
	exec(&child, "worker", "python3|a.p");
	child.flags = FPSAMPLE_TASK_ARGS_CUT;
	expect(&child, PID, "worker: python3 a.p...");

	brief = spawn(&shell, PID(3));
	exec(&brief, "true", "");
	expect(&brief, PID, "true");
}

static void a_reused_pid_is_another_process_even_before_the_first_is_gone(void **state)
{
	struct actor shell = actor(PID(1), "sh", 0, "sh|"), first = spawn(&shell, PID(2)), second;
	const struct value *earlier __scoped(value_put) = NULL;

	expect(&first, PID, "sh");
	earlier = value_get(seen.of[LABEL_PID]);
	second = spawn(&shell, PID(2));
	bury(&first);
	expect(&second, PARENT, "sh");
	assert_ptr_not_equal(seen.of[LABEL_PID], earlier);
}

static void the_parent_is_the_creator_past_any_subshells(void **state)
{
	struct actor init = actor(PID(1), "init", 0, ""),
		     script = actor(PID(2), "sh", 0, "sh|job|");
	struct actor subshell, orphan, renamed, worker;

	script.parent = &init;
	expect(&script, PARENT, "init");
	subshell = spawn(&script, PID(3));
	orphan = spawn(&subshell, PID(4));
	bury(&subshell);
	orphan.parent = &init;
	exec(&orphan, "gzip", "gzip|");
	expect(&orphan, PARENT, "sh job");
	assert_int_equal(seen.of[LABEL_PARENT]->pid, PID(2));
	assert_int_equal(seen.of[LABEL_PID]->creator->pid, PID(3));

	renamed = spawn(&script, PID(5));
	strcpy(renamed.process.comm, "pool");
	worker = spawn(&renamed, PID(6));
	expect(&worker, PARENT, "pool: sh job");
}

static void a_kernel_thread_is_never_its_creators_copy(void **state)
{
	struct actor kthreadd = actor(PID(1), "kthreadd", KERNEL, ""), thread, helper;

	thread = spawn(&kthreadd, PID(2));
	thread.process.flags = KERNEL;
	helper = spawn(&thread, PID(3));
	expect(&helper, PARENT, "kthreadd");
	assert_int_equal(seen.of[LABEL_PARENT]->pid, PID(2));
}

static u64 own_start_ns(void)
{
	FILE *stat = fopen("/proc/self/stat", "r");
	u64 tick_ns = NSEC_PER_SEC / sysconf(_SC_CLK_TCK), ticks = 0;
	struct timespec now;
	char word[64];

	for (int i = 0; i < 22 && fscanf(stat, "%63s", word) == 1; i++)
		ticks = atoll(word);
	fclose(stat);
	clock_gettime(CLOCK_BOOTTIME, &now);
	return ticks * tick_ns + monotonic_ns() - now.tv_sec * NSEC_PER_SEC - now.tv_nsec;
}

static void proc_is_believed_only_about_the_same_process(void **state)
{
	struct actor self = actor(getpid(), "test_naming", 0, "");
	struct actor child = actor(PID(1), "a", 0, ""), other = actor(PID(2), "b", 0, "");

	child.parent = other.parent = &self;
	self.process.start_ns = own_start_ns() - NSEC_PER_SEC;
	expect(&child, PARENT, "test_naming");
	self.process.start_ns += NSEC_PER_SEC;
	assert_non_null(strstr(tick(&other, FPSAMPLE_CONTEXT_TASK, LABEL_PARENT), "/test_naming"));
}

static void an_outsider_has_a_cgroup_and_no_process(void **state)
{
	struct actor outsider = actor(PID(1), "sh", 0, "sh|");

	outsider.process.pid = FPSAMPLE_NO_PID;
	outsider.cgroup = "/a\n";
	expect(&outsider, PID, "NULL");
	expect(&outsider, CGROUP, "/a?");
	outsider.flags = FPSAMPLE_TASK_CGROUP_CUT;
	expect(&outsider, CGROUP, "/a?/...");
}

static struct actor kworker(u32 pid)
{
	return actor(pid, "kworker/0:1", KERNEL | FPSAMPLE_PROCESS_WORKER, "");
}

static void work_keeps_its_asker_when_it_moves_and_is_queued_again(void **state)
{
	struct actor a = actor(PID(1), "a", 0, ""), b = actor(PID(2), "b", 0, "");
	struct actor worker = kworker(PID(3));

	expect(&a, CAUSE, "a");
	step(&a, WORK, ASKED, TASK, ITEM);
	step(&worker, WORK, BEGAN, TASK, ITEM);
	step(&b, WORK, ASKED, TASK, ITEM);
	cpu = 1;
	expect(&worker, CAUSE, "a");
	expect_in_softirq(&worker, "[unknown]");
	step(&worker, WORK, ASKED, TASK, OTHER_ITEM);
	step(&worker, WORK, ENDED, TASK, ITEM);
	expect(&worker, CAUSE, "[unknown]");
	step(&worker, WORK, BEGAN, TASK, ITEM);
	expect(&worker, CAUSE, "b");
	step(&worker, WORK, BEGAN, TASK, OTHER_ITEM);
	expect(&worker, CAUSE, "a");
}

static void what_was_not_seen_is_unknown(void **state)
{
	struct actor a = actor(PID(1), "a", 0, ""), worker = kworker(PID(2));

	/* Cancelled, and its memory used for another. */
	step(&a, WORK, ASKED, TASK, ITEM);
	step(&worker, WORK, BEGAN, TASK, .key = 0x800, .function = POLL);
	expect(&worker, CAUSE, "[unknown]");

	step(&a, WORK, ASKED, HARDIRQ, ITEM);
	step(&worker, WORK, BEGAN, TASK, ITEM);
	expect(&worker, CAUSE, "[unknown]");

	step(&a, WORK, ASKED, TASK, ITEM);
	step(&worker, WORK, BEGAN, TASK, ITEM);
	lose_jobs();
	expect(&worker, CAUSE, "[unknown]");

	step(&a, SOFTIRQ, ASKED, TASK, TASKLET, .flags = FPSAMPLE_JOB_PENDING);
	step(&a, SOFTIRQ, BEGAN, SOFTIRQ, TASKLET);
	expect_in_softirq(&a, "[unknown]");
}

static void delayed_work_is_its_armers_or_else_its_timers(void **state)
{
	struct actor a = actor(PID(1), "a", 0, ""), b = actor(PID(2), "b", 0, "");
	struct actor worker = kworker(PID(3));

	step(&a, WORK, DEFERRED, TASK, ITEM);
	for (int i = 0; i < 2; i++) {
		step(&b, WORK, ASKED, SOFTIRQ, ITEM, .flags = FPSAMPLE_JOB_DELAYED);
		step(&worker, WORK, BEGAN, TASK, ITEM);
		expect(&worker, CAUSE, i ? "[timer:flush]" : "a");
	}
}

static void a_softirq_is_its_raisers_wherever_it_runs(void **state)
{
	struct actor a = actor(PID(1), "a", 0, ""), b = actor(PID(2), "b", 0, "");
	struct actor daemon = actor(PID(3), "ksoftirqd/0", KERNEL, "");

	put_job(&a, JOB(SOFTIRQ, ASKED, HARDIRQ, TASKLET), disk);
	put_job(&b, JOB(SOFTIRQ, ASKED, HARDIRQ, TASKLET, .flags = FPSAMPLE_JOB_PENDING), disk);
	cpu = 1;
	step(&b, SOFTIRQ, ASKED, TASK, TASKLET);
	cpu = 0;
	expect(&daemon, CAUSE, "[unknown]");
	step(&daemon, SOFTIRQ, BEGAN, SOFTIRQ, TASKLET);
	expect(&a, CAUSE, "a"); /* which preempts it */
	expect_in_softirq(&daemon, "[irq/40:mmc0]");
	step(&daemon, TIMER, BEGAN, SOFTIRQ, OTHER_ITEM);
	expect_in_softirq(&daemon, "[timer:poll]");
	step(&daemon, TIMER, ENDED, SOFTIRQ, .key = 0x900);
	expect_in_softirq(&daemon, "[irq/40:mmc0]");
	step(&daemon, SOFTIRQ, ENDED, SOFTIRQ, TASKLET);

	step(&a, SOFTIRQ, ASKED, TASK, TASKLET);
	step(&b, SOFTIRQ, ASKED, TASK, TASKLET, .flags = FPSAMPLE_JOB_PENDING);
	step(&b, SOFTIRQ, BEGAN, SOFTIRQ, TASKLET);
	expect_in_softirq(&b, "[several]");
}

static void a_vector_raised_while_it_waits_its_turn_runs_twice(void **state)
{
	struct actor a = actor(PID(1), "a", 0, "");

	step(&a, SOFTIRQ, ASKED, TASK, TASKLET);
	step(&a, SOFTIRQ, BEGAN, SOFTIRQ, .key = 1);
	put_job(&a, JOB(SOFTIRQ, ASKED, HARDIRQ, TASKLET), disk);
	step(&a, SOFTIRQ, ENDED, SOFTIRQ, .key = 1);
	step(&a, SOFTIRQ, BEGAN, SOFTIRQ, TASKLET);
	expect_in_softirq(&a, "[several]");
	step(&a, SOFTIRQ, BEGAN, SOFTIRQ, TASKLET);
	expect_in_softirq(&a, "[irq/40:mmc0]");
}

static void a_handlers_ticks_and_its_thread_are_the_interrupts(void **state)
{
	struct actor thread = actor(PID(1), "irq/40-mmc0", KERNEL, "");
	struct actor impostor = actor(PID(2), "irq/40-mmc0", 0, "");
	struct fpsample_handler record = { .task = describe(&impostor), .irq = disk.irq };

	put(&record.record, FPSAMPLE_RECORD_HANDLER, sizeof(record));
	assert_string_equal(text_of(LABEL_CAUSE), "[irq/40:mmc0]");
	strcpy(record.ipi, "Rescheduling");
	put(&record.record, FPSAMPLE_RECORD_HANDLER, sizeof(record));
	assert_string_equal(text_of(LABEL_CAUSE), "[ipi:Rescheduling]");
	record.callback = POLL;
	put(&record.record, FPSAMPLE_RECORD_HANDLER, sizeof(record));
	assert_string_equal(text_of(LABEL_CAUSE), "[timer:poll]");
	expect(&thread, CAUSE, "[irq/40:mmc0]");
	expect(&impostor, CAUSE, "irq/40-mmc0");
}

static void a_wait_has_the_labels_of_its_start(void **state)
{
	struct actor a = actor(PID(1), "a", 0, ""), worker = kworker(PID(2));
	struct {
		struct fpsample_switch head;
		u64 pc;
	} record = { { .stack = { .offset = sizeof(record.head), .words = 1 } }, FLUSH };

	step(&a, WORK, ASKED, TASK, ITEM);
	step(&worker, WORK, BEGAN, TASK, ITEM);
	record.head.task = describe(&worker);
	put(&record.head.record, FPSAMPLE_RECORD_SWITCH, sizeof(record));
	bury(&a);
	record.head.task = (struct fpsample_task){ .comm = "swapper/0" };
	record.head.next_tid = PID(2);
	record.head.stack.words = 0;
	put(&record.head.record, FPSAMPLE_RECORD_SWITCH, sizeof(record));
	assert_string_equal(text_of(LABEL_PID), "kworker/0:1");
	assert_string_equal(text_of(LABEL_CAUSE), "a");
}

/* Each starts the next, in a cgroup of its own. A third lose their GONE, and their work's start. */
static void run_short_processes(struct actor *last, u32 count)
{
	static char comm[16], cgroup[16];
	static u32 number;
	struct actor worker = kworker(PID(1));

	while (count--) {
		struct actor child = spawn(last, PID(2 + ++number));

		if (number % 3)
			bury(last);
		sprintf(comm, "p%u", number);
		sprintf(cgroup, "/%u", number);
		exec(&child, comm, comm);
		child.cgroup = cgroup;
		step(&child, WORK, ASKED, TASK, .key = number);
		if (number % 3) {
			step(&worker, WORK, BEGAN, TASK, .key = number);
			expect(&worker, CAUSE, comm);
		}
		*last = child;
	}
}

static void memory_stays_flat_over_millions_of_records(void **state)
{
	struct actor last = actor(PID(2), "first", 0, "");
	size_t values, bytes;

	run_short_processes(&last, 4 * MAX_PROCESSES);
	values = value_count();
	bytes = __sanitizer_get_current_allocated_bytes();
	run_short_processes(&last, 4 * MAX_PROCESSES);
	assert_in_range(value_count(), 0, values + 100);
	assert_in_range(__sanitizer_get_current_allocated_bytes(), 0, bytes + bytes / 20);
}

static void a_process_that_is_gone_leaves_nothing(void **state)
{
	struct actor script = actor(PID(1), "sh", 0, "");

	for (u32 i = 2; i < 10000; i++) {
		struct actor child = spawn(&script, PID(i));

		expect(&child, PARENT, "sh");
		bury(&child);
	}
	assert_in_range(value_count(), 0, FPSAMPLE_TASK_SLOTS + 5);
}

#define test(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		test(a_command_line_is_the_best_that_is_known),
		test(a_reused_pid_is_another_process_even_before_the_first_is_gone),
		test(the_parent_is_the_creator_past_any_subshells),
		test(a_kernel_thread_is_never_its_creators_copy),
		test(proc_is_believed_only_about_the_same_process),
		test(an_outsider_has_a_cgroup_and_no_process),
		test(work_keeps_its_asker_when_it_moves_and_is_queued_again),
		test(what_was_not_seen_is_unknown),
		test(delayed_work_is_its_armers_or_else_its_timers),
		test(a_softirq_is_its_raisers_wherever_it_runs),
		test(a_vector_raised_while_it_waits_its_turn_runs_twice),
		test(a_handlers_ticks_and_its_thread_are_the_interrupts),
		test(a_wait_has_the_labels_of_its_start),
		test(memory_stays_flat_over_millions_of_records),
		test(a_process_that_is_gone_leaves_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
