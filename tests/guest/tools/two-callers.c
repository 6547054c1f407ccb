// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * two-callers MS: for so long, heavy() and light() share a frameless leaf, 3 to 1. Then, for a
 * fifth as long and in a task called "asking", ask_kernel() makes system calls.
 */
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define __whole __attribute__((noinline))
/* After a call, it keeps that from becoming a jump. In a loop, it keeps the loop. */
#define barrier() __asm__ volatile("" ::: "memory")

void spin(long rounds);
void heavy(void);
void light(void);
void ask_kernel(void);

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

__whole void spin(long rounds)
{
	while (rounds--)
		barrier();
}

__whole void heavy(void)
{
	spin(3000000);
	barrier();
}

__whole void light(void)
{
	spin(1000000);
	barrier();
}

__whole void ask_kernel(void)
{
	for (int i = 0; i < 10000; i++)
		getppid();
}

int main(int argc, char **argv)
{
	long ms = argc == 2 ? atol(argv[1]) : 0;

	for (long end = now_ms() + ms; now_ms() < end;) {
		heavy();
		light();
	}
	prctl(PR_SET_NAME, "asking");
	for (long end = now_ms() + ms / 5; now_ms() < end;)
		ask_kernel();
	prctl(PR_SET_NAME, "two-callers");
	return !ms;
}
