// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A program, or a library, whose one busy function is called NAME. Builds with names of one length
 * have the same addresses. The arguments are steps:
 *
 *	spin TASK		runs NAME, in a task called TASK
 *	open TASK LIBRARY	likewise the library's, which it then closes; prints its address
 *	jit TASK		likewise generated code, at JIT_ADDRESS
 *	fork			goes on in a child
 *	exec PROGRAM		goes on in another program
 *	await FILE		sleeps until it exists
 *	touch FILE
 *	hide			makes the process one that cannot be dumped
 *	nap
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "program.h"

#define JIT_ADDRESS ((void *)0x10000000)
#define QUOTED(name) #name
#define TEXT(name) QUOTED(name)

typedef void busy_fn(unsigned long rounds);

__whole void NAME(unsigned long rounds)
{
	burn(rounds);
}

/* A build id covers this, but need not cover the names of symbols. */
const char own_name[] = TEXT(NAME);
busy_fn *const own_function = NAME;

static __inlined void run(const char *task, busy_fn *function)
{
	name_task(task);
	function(4 * ROUNDS_PER_MS);
	name_task("named");
}

static __inlined void run_library(const char *task, const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	busy_fn **function;

	must(library && (function = dlsym(library, "own_function")));
	printf("%p\n", *function);
	run(task, *function);
	must(!dlclose(library));
}

static busy_fn *generate(void)
{
	/* 1: subs x0, x0, 1; b.ne 1b; ret */
	static const unsigned int code[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
	char *memory = mmap(JIT_ADDRESS, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	must(memory == JIT_ADDRESS);
	memcpy(memory, code, sizeof(code));
	__builtin___clear_cache(memory, memory + sizeof(code));
	return (busy_fn *)memory;
}

static void go_on_in_child(void)
{
	int status;

	if (fork())
		_exit(wait(&status) < 0 || status);
}

int main(int argc, char **argv)
{
	for (char **word = argv + 1; *word; word++) {
		const char *step = *word;

		if (!strcmp(step, "spin")) {
			run(*++word, NAME);
		} else if (!strcmp(step, "open")) {
			run_library(word[1], word[2]);
			word += 2;
		} else if (!strcmp(step, "jit")) {
			run(*++word, generate());
		} else if (!strcmp(step, "fork")) {
			go_on_in_child();
		} else if (!strcmp(step, "exec")) {
			must(!execv(word[1], word + 1));
		} else if (!strcmp(step, "await")) {
			for (word++; access(*word, F_OK);)
				usleep(50000);
		} else if (!strcmp(step, "touch")) {
			must(!close(creat(*++word, 0644)));
		} else if (!strcmp(step, "hide")) {
			must(!prctl(PR_SET_DUMPABLE, 0));
		} else {
			must(!strcmp(step, "nap") && !usleep(1000));
		}
	}
	return 0;
}
