// SPDX-License-Identifier: GPL-2.0-or-later
/* Waits, a very deep stack and one on a huge page, each in a task named for it. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "program.h"

#define HUGE_BYTES (2 << 20)

__whole void spin(unsigned long ms)
{
	burn(ms * ROUNDS_PER_MS);
}

/* Not the kernel's. */
__whole void schedule(void)
{
	burn(5 * ROUNDS_PER_MS);
}

__whole void nap(void)
{
	for (int i = 0; i < 5; i++)
		usleep(4000);
}

__whole void compete(void)
{
	pid_t rival = fork();

	name_task("rival");
	spin(20);
	name_task("edges");
	if (!rival)
		_exit(0);
	wait(NULL);
}

__whole void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		spin(3);
	barrier();
}

/* Each record is in another small page's worth of the huge one. */
__whole void stride(int depth)
{
	volatile char room[70000];

	room[0] = 0;
	if (depth)
		stride(depth - 1);
	else
		spin(3);
	room[1] = room[0];
}

__whole void *on_huge_page(void *unused)
{
	name_task("huge");
	stride(2);
	name_task("edges");
	return NULL;
}

/* Prints how much of this process is on huge pages. */
static void use_huge_page(void)
{
	char *stack = aligned_alloc(HUGE_BYTES, HUGE_BYTES);
	pthread_attr_t attributes;
	pthread_t thread;

	must(stack && !madvise(stack, HUGE_BYTES, MADV_HUGEPAGE));
	memset(stack, 1, HUGE_BYTES);
	pthread_attr_init(&attributes);
	must(!pthread_attr_setstack(&attributes, stack, HUGE_BYTES));
	must(!pthread_create(&thread, &attributes, on_huge_page, NULL));
	pthread_join(thread, NULL);
	must(!system("grep AnonHugePages /proc/$PPID/smaps_rollup"));
}

int main(void)
{
	name_task("nap");
	nap();
	name_task("namesake");
	schedule();
	name_task("deep");
	descend(2000);
	name_task("edges");
	compete();
	use_huge_page();
	return 0;
}
