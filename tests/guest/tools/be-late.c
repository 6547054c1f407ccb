// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes a thread late by a known cause, for a known time. It needs root and workload.ko.
 *
 *	be-late SCENE US ROUNDS
 *
 * In each round the victim, which is named after the scene, is due at some moment, and the others
 * keep it waiting for US from then on. Prints the scene, and the most that the victim itself found
 * it was late by, in nanoseconds. But for "moved", keep it on one CPU.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define US UINT64_C(1000)
#define SECOND UINT64_C(1000000000)
#define ORDINARY 0
/* A function of its own, under its own name, which stays on the stack of all that it calls. */
#define distinct __attribute__((noinline, noipa, optimize("no-optimize-sibling-calls")))

/* As in workload_delays.c. */
enum lock {
	LOCK_MUTEX,
	LOCK_INNER_MUTEX,
	LOCK_RT_MUTEX,
	LOCK_FOR_WRITING,
	LOCK_FOR_READING,
};

struct role {
	const char *name; /* NULL for the victim */
	int priority;
	int lead_us; /* it wakes so long before the victim is due */
	void (*act)(uint64_t due_ns, int argument);
	int argument;
};

static const char *scene_name;
static uint64_t first_ns, length_ns, rounds, worst_ns;
static pid_t victim_tid;
static int ends[2];
static __thread int workload; /* threads that shared one would wait for its position */
static pthread_mutex_t mutexes[3] = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER };
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static uint64_t signalled_ns;

static void check(bool holds, const char *what)
{
	if (holds)
		return;
	fprintf(stderr, "be-late: %s: %s\n", what, strerror(errno));
	exit(1);
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

static void sleep_until(uint64_t until_ns)
{
	const struct timespec until = { until_ns / SECOND, until_ns % SECOND };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static void ask(const char *job, uint64_t first, uint64_t second, uint64_t third)
{
	char line[80];
	int size = snprintf(line, sizeof(line), "%s %ju %ju %ju", job, (uintmax_t)first,
			    (uintmax_t)second, (uintmax_t)third);

	check(write(workload, line, size) == size, job);
}

static void note_lateness(uint64_t late_ns)
{
	worst_ns = late_ns > worst_ns ? late_ns : worst_ns;
}

/* Emulators are slow to read the clock. Returns the longest time between two readings. */
static inline __attribute__((always_inline)) uint64_t spin_until(uint64_t until_ns)
{
	uint64_t longest_ns = 0;

	for (uint64_t last_ns = now_ns(), next_ns; last_ns < until_ns; last_ns = next_ns) {
		for (int i = 0; i < 40; i++)
			asm volatile(".rept 30; nop; .endr");
		next_ns = now_ns();
		if (next_ns - last_ns > longest_ns)
			longest_ns = next_ns - last_ns;
	}
	return longest_ns;
}

static distinct void hog_cpu(uint64_t due_ns, int halves)
{
	spin_until(due_ns + length_ns * halves / 2);
}

/* A victim that never sleeps is late by the time that it loses. */
static distinct void work_on(uint64_t due_ns, int unused)
{
	note_lateness(spin_until(due_ns + length_ns));
}

static void work_to_deadline(uint64_t due_ns, int unused)
{
	const struct {
		uint32_t size, policy;
		uint64_t flags;
		uint32_t nice, priority;
		uint64_t runtime_ns, deadline_ns, period_ns;
	} attributes = { .size = sizeof(attributes),
			 .policy = SCHED_DEADLINE,
			 .runtime_ns = length_ns / 20,
			 .deadline_ns = length_ns / 2,
			 .period_ns = length_ns / 2 };

	check(!syscall(SYS_sched_setattr, 0, &attributes, 0), "SCHED_DEADLINE");
	work_on(due_ns, 0);
}

static void be_slack(uint64_t due_ns, int unused)
{
	prctl(PR_SET_TIMERSLACK, length_ns);
}

static void mask(uint64_t due_ns, int unused)
{
	ask("mask", due_ns + length_ns, 0, 0);
}

static void keep_cpu(uint64_t due_ns, int masked_thirds)
{
	ask("keep", due_ns + length_ns, masked_thirds ? due_ns + length_ns * masked_thirds / 3 : 0,
	    0);
}

static void raise_tasklet(uint64_t due_ns, int unused)
{
	ask("tasklet", due_ns + length_ns, 0, 0);
}

static void raise_interrupt(uint64_t due_ns, int wakes)
{
	ask("interrupt", due_ns + length_ns, wakes ? due_ns : 0, 0);
}

static void await_interrupt(uint64_t due_ns, int unused)
{
	ask("await", 0, 0, 0);
}

static void hold_running(uint64_t due_ns, int lock)
{
	ask("hold", lock, due_ns + length_ns, false);
}

static void hold_asleep(uint64_t due_ns, int lock)
{
	ask("hold", lock, due_ns + length_ns, true);
}

static void take(uint64_t due_ns, int lock)
{
	ask("hold", lock, 0, false);
}

static void nest(uint64_t due_ns, int unused)
{
	ask("nest", 0, 0, 0);
}

static void read_pipe(uint64_t due_ns, int unused)
{
	char byte;

	check(read(ends[0], &byte, 1) == 1, "read");
}

static distinct void write_pipe(uint64_t due_ns, int unused)
{
	check(write(ends[1], "", 1) == 1, "write");
	hog_cpu(due_ns, 2);
}

static distinct void hold_mutex(uint64_t due_ns, int which)
{
	pthread_mutex_lock(&mutexes[which]);
	hog_cpu(due_ns, 2);
	pthread_mutex_unlock(&mutexes[which]);
}

static distinct void take_mutex(uint64_t due_ns, int which)
{
	pthread_mutex_lock(&mutexes[which]);
	pthread_mutex_unlock(&mutexes[which]);
}

static distinct void nest_mutexes(uint64_t due_ns, int unused)
{
	pthread_mutex_lock(&mutexes[0]);
	take_mutex(due_ns, 1);
	pthread_mutex_unlock(&mutexes[0]);
}

static distinct void await_signal(uint64_t due_ns, int unused)
{
	pthread_mutex_lock(&mutexes[0]);
	while (signalled_ns < due_ns)
		pthread_cond_wait(&condition, &mutexes[0]);
	pthread_mutex_unlock(&mutexes[0]);
}

static distinct void give_signal(uint64_t due_ns, int unused)
{
	hog_cpu(due_ns, 2);
	pthread_mutex_lock(&mutexes[0]);
	signalled_ns = due_ns;
	pthread_mutex_unlock(&mutexes[0]);
	pthread_cond_signal(&condition);
}

static void pin(pid_t tid, int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	check(!sched_setaffinity(tid, sizeof(set), &set), "two CPUs");
}

static void go_back(uint64_t due_ns, int cpu)
{
	pin(0, cpu);
}

static distinct void hog_and_push(uint64_t due_ns, int cpu)
{
	hog_cpu(due_ns, 1);
	pin(victim_tid, cpu);
}

/* No sooner than it must: an emulated CPU stands still while another one runs. */
static distinct void hog_other_cpu(uint64_t due_ns, int cpu)
{
	pin(0, cpu);
	sleep_until(due_ns + length_ns / 2 - 4000 * US);
	hog_cpu(due_ns, 2);
}

/* clang-format off */
#define CULPRIT(act, argument) { "culprit", 10, 700, act, argument }
#define VICTIM(act, argument) { NULL, 50, 0, act, argument }
#define SLEEPER VICTIM(NULL, 0)
#define HOG { "hog", 30, 700, hog_cpu, 2 }

/* The victim comes last. */
static const struct scene {
	const char *name;
	struct role roles[4];
} scenes[] = {
	{ "alone", { SLEEPER } },
	{ "slack", { { NULL, ORDINARY, 0, be_slack, 0 } } },
	{ "masked", { CULPRIT(mask, 0), SLEEPER } },
	{ "preempt-off", { CULPRIT(keep_cpu, 0), SLEEPER } },
	{ "two-causes", { CULPRIT(keep_cpu, 2), SLEEPER } },
	/* With PREEMPT_RT a softirq has the priority of the thread that runs it. */
	{ "softirq", { { "culprit", 60, 700, raise_tasklet, 0 }, SLEEPER } },
	{ "hardirq", { CULPRIT(raise_interrupt, false), SLEEPER } },
	{ "irq-wakes", { CULPRIT(raise_interrupt, true), { NULL, 50, 1400, await_interrupt, 0 } } },
	{ "other-task", { { "culprit", 60, 700, hog_cpu, 2 }, SLEEPER } },
	{ "task-wakes", { { "culprit", 60, 0, write_pipe, 0 }, { NULL, 50, 700, read_pipe, 0 } } },
	{ "moved", { { "culprit", 60, 3000, hog_and_push, 1 }, { "hog", 70, 4000, hog_other_cpu, 1 },
		     VICTIM(go_back, 0) } },

	{ "mutex", { CULPRIT(hold_running, LOCK_MUTEX), VICTIM(take, LOCK_MUTEX) } },
	{ "sleepy-holder", { CULPRIT(hold_asleep, LOCK_MUTEX), VICTIM(take, LOCK_MUTEX) } },
	{ "rt-mutex", { CULPRIT(hold_running, LOCK_RT_MUTEX), VICTIM(take, LOCK_RT_MUTEX) } },
	{ "writer", { CULPRIT(hold_asleep, LOCK_FOR_WRITING), VICTIM(take, LOCK_FOR_READING) } },
	{ "reader", { CULPRIT(hold_asleep, LOCK_FOR_READING), VICTIM(take, LOCK_FOR_WRITING) } },
	{ "chain", { { "culprit", 10, 2100, hold_running, LOCK_INNER_MUTEX },
		     { "middleman", 20, 1400, nest, 0 }, HOG, VICTIM(take, LOCK_MUTEX) } },
	{ "user-chain", { { "culprit", 10, 2100, hold_mutex, 1 },
			  { "middleman", 20, 1400, nest_mutexes, 0 }, HOG, VICTIM(take_mutex, 0) } },
	{ "user-pi", { CULPRIT(hold_mutex, 2), VICTIM(take_mutex, 2) } },
	{ "condition", { CULPRIT(give_signal, 0), VICTIM(await_signal, 0) } },

	/* In these the victim works for US. From Linux 6.12 on, only a rival gets it throttled. */
	{ "rt-spin", { { "rival", ORDINARY, 3000, hog_cpu, 2 }, VICTIM(work_on, 0) } },
	{ "spin", { { NULL, ORDINARY, 0, work_on, 0 } } },
	{ "deadline", { { NULL, ORDINARY, 0, work_to_deadline, 0 } } },
};
/* clang-format on */

static void *play(void *context)
{
	const struct role *role = context;
	/* In step with no tick. */
	uint64_t period_ns = length_ns + 5317 * US;

	workload = open("/proc/workload", O_WRONLY);
	check(workload >= 0, "/proc/workload");
	prctl(PR_SET_NAME, role->name ?: scene_name);
	if (!role->name)
		victim_tid = gettid();
	errno = pthread_setschedparam(pthread_self(), role->priority ? SCHED_FIFO : SCHED_OTHER,
				      &(struct sched_param){ role->priority });
	check(!errno, "a real-time priority");
	for (uint64_t round = 0; round < rounds; round++) {
		uint64_t due_ns = first_ns + round * period_ns,
			 wake_ns = due_ns - role->lead_us * US;

		sleep_until(wake_ns);
		if (role->act)
			role->act(due_ns, role->argument);
		if (!role->name && role->act != work_on && role->act != work_to_deadline)
			note_lateness(now_ns() - due_ns);
	}
	/* A thread's exit contends for locks, and so would add delays of other causes. */
	errno = pthread_setschedparam(pthread_self(), SCHED_OTHER, &(struct sched_param){ 0 });
	check(!errno, "an ordinary priority");
	return NULL;
}

static const struct scene *find_scene(const char *name)
{
	for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++)
		if (!strcmp(scenes[i].name, name))
			return &scenes[i];
	return NULL;
}

int main(int argc, char **argv)
{
	const struct scene *scene = argc == 4 ? find_scene(argv[1]) : NULL;
	pthread_mutexattr_t inheriting;
	pthread_t threads[4];
	size_t count = 0;

	if (!scene) {
		fputs("usage: be-late SCENE US ROUNDS\n", stderr);
		return 2;
	}
	scene_name = scene->name;
	length_ns = strtoull(argv[2], NULL, 10) * US;
	rounds = strtoull(argv[3], NULL, 10);
	check(!pipe(ends), "a pipe");
	pthread_mutexattr_init(&inheriting);
	pthread_mutexattr_setprotocol(&inheriting, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&mutexes[2], &inheriting);
	first_ns = now_ns() + 20000 * US;
	do {
		errno = pthread_create(&threads[count], NULL, play, (void *)&scene->roles[count]);
		check(!errno, "a thread");
	} while (scene->roles[count++].name);
	while (count--)
		pthread_join(threads[count], NULL);
	printf("%s %ju\n", scene_name, (uintmax_t)worst_ns);
	return 0;
}
