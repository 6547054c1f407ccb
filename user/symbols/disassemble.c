// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/disassemble.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"

/* Debian has the first name on every architecture; other arm64 systems may have only the second. */
static const char *const programs[] = { "aarch64-linux-gnu-objdump", "objdump" };

static int start_objdump(const char **argv, int input_fd, int output_fd, pid_t *pid)
{
	posix_spawn_file_actions_t actions;
	int error = ENOENT;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input_fd, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
	for (size_t i = 0; i < ARRAY_SIZE(programs) && error == ENOENT; i++) {
		argv[0] = programs[i];
		error = posix_spawnp(pid, argv[0], &actions, NULL, (char **)argv, environ);
	}
	posix_spawn_file_actions_destroy(&actions);
	if (error)
		return fail("cannot run objdump: %s; install binutils-aarch64-linux-gnu",
			    strerror(error));
	return 0;
}

/* "  1c:<TAB>mov<TAB>w0, #0x1    <TAB>// #1" */
static void parse_line(char *line, instruction_fn *take_instruction, void *context)
{
	char *rest, *mnemonic, *text __free = NULL;
	u64 address = strtoull(line, &rest, 16);
	size_t length;

	if (rest == line || !text_starts_with(rest, ":\t"))
		return;
	rest += 2;
	mnemonic = strsep(&rest, "\t\n");
	text = xasprintf("%-7s %s", mnemonic, rest ? strsep(&rest, "\t\n") : "");
	length = (strstr(text, " //") ?: text + strlen(text)) - text;
	while (length && text[length - 1] == ' ')
		length--;
	text[length] = '\0';
	take_instruction(context, address, text_clean(text));
}

/* @argv[0] is left for the program's name. */
static int run_objdump(const char **argv, int input_fd, instruction_fn *take_instruction,
		       void *context)
{
	char *line __free = NULL;
	size_t capacity = 0;
	int ends[2], status;
	FILE *listing;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return fail_errno("cannot run objdump");
	listing = fdopen(ends[0], "r");
	if (listing)
		status = start_objdump(argv, input_fd, ends[1], &pid);
	else
		status = fail_errno("cannot run objdump");
	close(ends[1]);
	while (!status && getline(&line, &capacity, listing) > 0)
		parse_line(line, take_instruction, context);
	if (listing)
		fclose(listing);
	if (status)
		return -1;
	if (waitpid(pid, &status, 0) < 0 || status)
		return fail(
			"%s failed; if it does not know arm64, install binutils-aarch64-linux-gnu",
			argv[0]);
	return 0;
}

int disassemble_bytes(const void *bytes, size_t size, u64 address, instruction_fn *take_instruction,
		      void *context)
{
	char *start __free = xasprintf("--adjust-vma=0x%" PRIx64, address);
	const char *argv[] = { NULL,	    "-Dz", "--no-show-raw-insn", "-bbinary",
			       "-maarch64", start, "/dev/stdin",	 NULL };
	int fd = memfd_create("code", MFD_CLOEXEC), status;

	if (fd < 0 || write(fd, bytes, size) != (ssize_t)size)
		status = fail_errno("cannot pass code to objdump");
	else
		status = run_objdump(argv, fd, take_instruction, context);
	close(fd);
	return status;
}

int disassemble_section(int fd, const char *section, u64 address, u64 size,
			instruction_fn *take_instruction, void *context)
{
	char *only __free = xasprintf("--section=%s", section);
	char *start __free = xasprintf("--start-address=0x%" PRIx64, address);
	char *stop __free = xasprintf("--stop-address=0x%" PRIx64, address + size);
	const char *argv[] = { NULL,  "-dz", "--no-show-raw-insn", only,
			       start, stop,  "/dev/stdin",	   NULL };

	return run_objdump(argv, fd, take_instruction, context);
}
