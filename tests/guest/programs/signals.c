// SPDX-License-Identifier: GPL-2.0-or-later
/* signals BUILD: handlers that burn time over known code, each case in a task called BUILD/CASE. */
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "program.h"

#define STACK_BYTES (128 << 10)

static volatile sig_atomic_t awaited;
static const char *build;
static char *guarded;

__whole void spin(void)
{
	burn(ROUNDS_PER_MS);
}

/* A signal that comes before await() has begun is let go, so that the truth is certain. */
__whole void on_leaf(int number)
{
	if (awaited)
		burn(ROUNDS_PER_MS);
	awaited = 0;
}

__whole void on_alarm(int number)
{
	if (awaited)
		spin();
	awaited = 0;
}

__whole void on_signal(int number)
{
	spin();
	barrier();
}

__whole void on_fault(int number)
{
	spin();
	must(!mprotect(guarded, 1, PROT_READ));
}

__whole void on_nothing(int number)
{
	barrier();
}

static void handle(int number, void (*handler)(int), int flags)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	must(!sigaction(number, &action, NULL));
}

__whole void await(void)
{
	for (awaited = 1; awaited;)
		;
}

__whole void interrupted(void)
{
	static const struct itimerval on = { { 0, 3000 }, { 0, 300 } }, off;

	setitimer(ITIMER_REAL, &on, NULL);
	await();
	setitimer(ITIMER_REAL, &off, NULL);
	barrier();
}

__whole void on_outer(int number)
{
	interrupted();
	barrier();
}

__whole void send(void)
{
	kill(getpid(), SIGUSR1);
	barrier();
}

/* It faults on its first instruction, so the one before is another function's. */
__whole char load(const volatile char *byte)
{
	return *byte;
}

__whole void faulting(void)
{
	load(guarded);
	barrier();
}

__whole void suspended(void)
{
	sigset_t only, none;

	sigemptyset(&none);
	sigemptyset(&only);
	sigaddset(&only, SIGUSR1);
	sigprocmask(SIG_BLOCK, &only, NULL);
	send();
	sigsuspend(&none);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
}

/* Its time goes into the kernel's making and undoing of signal frames. */
__whole void storm(void)
{
	for (int i = 0; i < 1500; i++)
		send();
}

static void use_stack(void *memory)
{
	stack_t stack = { .ss_sp = memory, .ss_size = STACK_BYTES };

	must(!sigaltstack(&stack, NULL));
}

static __inlined void run(const char *name, void (*function)(void))
{
	char task[32];

	snprintf(task, sizeof(task), "%s/%s", build, name);
	name_task(task);
	function();
	name_task("signals");
}

int main(int argc, char **argv)
{
	static char below[STACK_BYTES];
	char above[STACK_BYTES];

	must(argc == 2);
	build = argv[1];
	guarded = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	handle(SIGALRM, on_leaf, 0);
	run("leaf", interrupted);
	handle(SIGALRM, on_alarm, 0);
	run("caller", interrupted);
	handle(SIGUSR1, on_outer, 0);
	run("nested", send);

	handle(SIGALRM, on_alarm, SA_ONSTACK);
	use_stack(below);
	run("below", interrupted);
	use_stack(above);
	run("above", interrupted);

	handle(SIGSEGV, on_fault, 0);
	run("fault", faulting);
	handle(SIGUSR1, on_signal, 0);
	run("call", suspended);
	handle(SIGUSR1, on_nothing, 0);
	run("storm", storm);
	return 0;
}
