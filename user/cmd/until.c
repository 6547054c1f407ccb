// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/until.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/progress.h"
#include "base/units.h"

static const int ending_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGCHLD };

static volatile sig_atomic_t interrupted;
static u64 start_ns, deadline_ns;
static const char *child_name;
static pid_t child;

static void on_signal(int number)
{
	if (number != SIGCHLD)
		interrupted = true;
}

static void catch_signals(void)
{
	const struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };

	for (size_t i = 0; i < ARRAY_SIZE(ending_signals); i++) {
		struct sigaction old;

		/* nohup's wish stands. A script's "&" ignores SIGINT too, but may well send it. */
		sigaction(ending_signals[i], NULL, &old);
		if (ending_signals[i] != SIGHUP || old.sa_handler != SIG_IGN)
			sigaction(ending_signals[i], &action, NULL);
	}
}

int until_start(const struct until_options *options)
{
	catch_signals();
	start_ns = monotonic_ns();
	deadline_ns = options->duration_ns ? start_ns + options->duration_ns : 0;
	if (!options->command)
		return 0;
	/* A line that redraws itself would garble the command's output. */
	progress_stop();
	child_name = options->command[0];
	errno = posix_spawnp(&child, child_name, NULL, NULL, options->command, environ);
	if (!errno)
		return 0;
	child = 0;
	return fail_errno("cannot run %s", child_name);
}

s32 until_command_pid(void)
{
	return child;
}

void until_show_progress(const char *detail)
{
	struct formatted elapsed = format_span(monotonic_ns() - start_ns);

	if (deadline_ns)
		progress_show("sampled for %s of %s%s", elapsed.text,
			      format_span(deadline_ns - start_ns).text, detail);
	else
		progress_show("sampled for %s%s", elapsed.text, detail);
}

static bool child_has_ended(void)
{
	int status;

	if (!child || waitpid(child, &status, WNOHANG) != child)
		return child_name && !child;
	child = 0;
	if (WIFEXITED(status) && WEXITSTATUS(status))
		notice("%s ended with status %d", child_name, WEXITSTATUS(status));
	else if (WIFSIGNALED(status) && !interrupted)
		notice("%s was ended: %s", child_name, strsignal(WTERMSIG(status)));
	return true;
}

void until_finish(void)
{
	if (!child_has_ended() && child)
		kill(child, SIGTERM);
	child = 0;
	child_name = NULL;
}

bool until_release_signals(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(ending_signals); i++)
		if (signal(ending_signals[i], SIG_DFL) == SIG_IGN)
			signal(ending_signals[i], SIG_IGN);
	return interrupted;
}

static bool has_ended(u64 now_ns)
{
	return interrupted || (deadline_ns && now_ns >= deadline_ns) || child_has_ended();
}

bool until_wait(int first_fd, int second_fd)
{
	struct pollfd fds[] = { { first_fd, POLLIN, 0 }, { second_fd, POLLIN, 0 } };
	u64 now_ns = monotonic_ns(), left_ns = deadline_ns - now_ns;
	struct timespec timeout = { left_ns / NSEC_PER_SEC, left_ns % NSEC_PER_SEC };
	sigset_t blocked, usual;

	/* Blocked, so that none comes between the check and the sleep. */
	sigemptyset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(ending_signals); i++)
		sigaddset(&blocked, ending_signals[i]);
	sigprocmask(SIG_BLOCK, &blocked, &usual);
	if (!has_ended(now_ns))
		ppoll(fds, ARRAY_SIZE(fds), deadline_ns ? &timeout : NULL, &usual);
	sigprocmask(SIG_SETMASK, &usual, NULL);
	return has_ended(monotonic_ns());
}
