// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/progress.h"
#include "cmd/command.h"
#include "version.h"

static const struct command *const commands[] = {
	&top_command,	   &why_command,    &locks_command,  &latency_command,
	&record_command,   &report_command, &flame_command,  &diff_command,
	&annotate_command, &export_command, &agent_command,  &history_command,
	&push_command,	   &trace_command,  &binder_command, &doctor_command,
};

/* The completion and the man page take each line that starts with two spaces for a command. */
static void print_help(void)
{
	puts("Where does the time go?    sudo fpstat top\n"
	     "Who asked for it?          sudo fpstat top -g cause   (or cgroup, or parent)\n"
	     "Why was my thread late?    sudo fpstat why --task NAME\n"
	     "What happened last night?  sudo fpstat history        (if the agent was running)\n"
	     "\n"
	     "Usage: fpstat COMMAND [OPTIONS]; 'fpstat COMMAND --help' lists the options.\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %-9s %s\n", commands[i]->name, commands[i]->summary);
}

static int dispatch(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "help";

	if (!strcmp(name, "help") && argc > 2)
		return dispatch(3, (char *[]){ argv[0], argv[2], "--help", NULL });
	if (!strcmp(name, "help") || !strcmp(name, "--help") || !strcmp(name, "-h")) {
		print_help();
		return EXIT_SUCCESS;
	}
	if (!strcmp(name, "--version") || !strcmp(name, "version")) {
		puts("fpstat " FPSAMPLE_VERSION);
		return EXIT_SUCCESS;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i]->name))
			return commands[i]->run(commands[i], argc - 1, argv + 1);
	return fail_usage("there is no command '%s'; 'fpstat --help' lists them", name);
}

/* The write then fails, as on a full disk. SIG_IGN would pass to the command that we run. */
static void on_file_too_large(int number)
{
}

/* If one is closed, the next file takes its number, and messages would land in that file. */
static void reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
}

int main(int argc, char **argv)
{
	int status;

	reserve_standard_descriptors();
	/* Names are UTF-8 in every output, whatever sudo or ssh has made of the locale. */
	setlocale(LC_CTYPE, "C.UTF-8");
	signal(SIGXFSZ, on_file_too_large);

	progress_start();
	status = dispatch(argc, argv);
	if (status >= 0 && (fflush(stdout) || ferror(stdout)))
		status = fail_errno("cannot write standard output");
	if (status >= 0)
		return status;
	notice("%s", error_message());
	return error_is_usage() ? EXIT_USAGE : EXIT_FAILURE;
}
