// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A mangled name can refer to its own parts, so that a few hundred bytes stand for terabytes, or
 * keep libiberty busy for years without a byte of output. Its callback interface has no way to say
 * "stop", but holds next to no memory either, so we jump out of it.
 */
#include "event/demangle.h"

/* First, as libiberty has an ARRAY_SIZE too. */
#include "base/signals.h"
#include "base/text.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <time.h>
#include <unistd.h>

/* Of this thread's CPU time. An honest name takes microseconds. */
#define TICK_NS (10 * NSEC_PER_MSEC)
#define MAX_TICKS 5
/* After this many for all names together, none is demangled. */
#define MAX_TICKS_IN_ALL 500
/* At 64 bytes each. */
#define MAX_TEMPLATE_COPIES (1 << 16)

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

static struct {
	sigjmp_buf way_out;
	volatile sig_atomic_t is_running, ticks, ticks_in_all;
	size_t length;
	char text[NAME_MAX_BYTES];
} job;

static void on_tick(int signal)
{
	job.ticks_in_all++;
	if (++job.ticks >= MAX_TICKS && job.is_running)
		siglongjmp(job.way_out, 1);
}

/*
 * libiberty calls malloc() only for Punycode, which it then prints. By leaving here a tick early,
 * we see to it that on_tick() leaves only from a loop that prints nothing.
 */
static void on_output(const char *text, size_t length, void *unused)
{
	length = min(length, sizeof(job.text) - job.length);
	memcpy(job.text + job.length, text, length);
	job.length += length;
	if (job.length == sizeof(job.text) || job.ticks >= MAX_TICKS - 1)
		siglongjmp(job.way_out, 1);
}

/* For C++, libiberty takes stack for every pair of a template and a reference. */
static bool fits_stack(const char *name)
{
	size_t templates = 0, references = 0;

	for (; *name; name++) {
		templates += *name == 'I';
		references += *name == 'R' || *name == 'O';
	}
	return templates * references <= MAX_TEMPLATE_COPIES;
}

/* Rust goes first, as its older scheme is also good C++. */
static bool run_demanglers(const char *name)
{
	job.length = 0;
	if (rust_demangle_callback(name, DMGL_NO_OPTS, on_output, NULL))
		return true;
	job.length = 0;
	/* That limit is only one on length, of 1,024 bytes. */
	return fits_stack(name) &&
	       cplus_demangle_v3_callback(name, DMGL_NO_RECURSE_LIMIT, on_output, NULL);
}

static bool run_until_stopped(const char *name, timer_t timer)
{
	static const struct itimerspec every_tick = { { 0, TICK_NS }, { 0, TICK_NS } };
	bool is_done;

	job.ticks = 0;
	if (sigsetjmp(job.way_out, false)) {
		job.is_running = false;
		return job.length == sizeof(job.text);
	}
	job.is_running = true;
	is_done = !timer_settime(timer, 0, &every_tick, NULL) && run_demanglers(name);
	job.is_running = false;
	return is_done;
}

static bool run_timed(const char *name)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM };
	struct sigaction action = { .sa_handler = on_tick };
	sigset_t tick;
	timer_t timer;
	bool is_done;

	/* No other handler must be left half done. This also undoes the mask of ours. */
	guard_signals();
	event.sigev_notify_thread_id = gettid();
	if (sigaction(SIGVTALRM, &action, NULL) ||
	    timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer))
		return false;
	sigemptyset(&tick);
	sigaddset(&tick, SIGVTALRM);
	pthread_sigmask(SIG_UNBLOCK, &tick, NULL);
	is_done = run_until_stopped(name, timer);
	timer_delete(timer);
	return is_done;
}

char *demangle(const char *name)
{
	const char *suffix = strchrnul(name, '@');
	char *mangled __free = NULL;
	int room;

	if ((!text_starts_with(name, "_R") && !text_starts_with(name, "_Z")) ||
	    job.ticks_in_all >= MAX_TICKS_IN_ALL)
		return NULL;
	mangled = xasprintf("%.*s", (int)min(suffix - name, MANGLED_MAX_BYTES), name);
	if (!run_timed(mangled))
		return NULL;
	room = NAME_MAX_BYTES - job.length;
	return xasprintf("%.*s%.*s", (int)job.length, job.text, room, suffix);
}
