// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * graph BUILD SCALE: the calls that known_graph.py lists. Each case takes a few million
 * instructions times SCALE, in a task called BUILD:CASE.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "program.h"

#define FAULT_BYTES (256 << 10)

long library_entry(long value);

static const char *build;
static long scale;
static volatile long sink;
static char *fresh;

__whole void spin(unsigned long rounds)
{
	burn(rounds);
}

__whole long tiny(long value)
{
	barrier();
	return value + 1;
}

__whole void heavy(void)
{
	spin(9 * ROUNDS_PER_MS * scale);
	barrier();
}

__whole void light(void)
{
	spin(3 * ROUNDS_PER_MS * scale);
	barrier();
}

__whole void case_split(void)
{
	heavy();
	light();
	barrier();
}

/* These three are little but prologue and epilogue: a bare one, saved registers, a large frame. */
__whole long bare(long value)
{
	return tiny(value) + 1;
}

__whole long saver(long a, long b, long c, long d)
{
	return (((bare(a) ^ a) * b) ^ c) * d;
}

__whole long roomy(long value)
{
	volatile long room[700];

	room[value & 511] = value;
	return saver(value, sink, sink, sink) + room[value & 511];
}

/* Its SP is not at a fixed distance from its record. */
__whole long elastic(long value)
{
	volatile long room[(value & 7) + 1];

	room[0] = value;
	return roomy(value) + room[0];
}

__whole void case_short(void)
{
	for (long i = 0; i < 80000 * scale; i++)
		sink = elastic(i);
}

/* Makes its record only on the path that calls. */
__whole long wrapped(long value)
{
	if (__builtin_expect(value & 3, 1))
		return value * sink;
	return tiny(sink) + 1;
}

__whole void case_shrink(void)
{
	for (long i = 0; i < 200000 * scale; i++)
		sink = wrapped(i);
}

__whole long landing(long value)
{
	return tiny(value) * 3;
}

/* Takes its record down, and jumps. */
__whole long hop(long value)
{
	return landing(bare(value));
}

__whole void case_tail(void)
{
	for (long i = 0; i < 100000 * scale; i++)
		sink = hop(i);
}

__whole void case_plt(void)
{
	for (long i = 0; i < 120000 * scale; i++)
		sink = library_entry(i);
}

__whole void recurse(long depth)
{
	if (depth > 1)
		recurse(depth - 1);
	else
		spin(20);
	barrier();
}

void pong(long depth);

__whole void ping(long depth)
{
	if (depth)
		pong(depth);
	barrier();
}

__whole void pong(long depth)
{
	ping(depth - 1);
	barrier();
}

__whole void case_deep(void)
{
	for (long i = 0; i < 30000 * scale; i++) {
		recurse(4);
		ping(2);
	}
}

/* The worst that x30 can hold is what looks like a return address. */
__whole long scratch(long value)
{
	long rounds = 8;

	__asm__ volatile("mov x30, %1; 1: subs %0, %0, 1; b.ne 1b"
			 : "+&r"(rounds)
			 : "r"(value)
			 : "x30", "cc");
	return tiny(value) + 1;
}

__whole long return_address(void)
{
	barrier();
	return (long)__builtin_return_address(0);
}

__whole long decoy(void)
{
	long address = return_address();

	barrier();
	return address;
}

__whole void case_x30(void)
{
	long address = decoy();

	for (long i = 0; i < 100000 * scale; i++)
		sink = scratch(i & 1 ? address : i);
}

__whole void case_vdso(void)
{
	struct timespec now;

	for (long i = 0; i < 30000 * scale; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

__whole void ask(void)
{
	sink = getppid();
}

__whole void case_calls(void)
{
	for (long i = 0; i < 10000 * scale; i++)
		ask();
}

__whole void touch(volatile char *byte)
{
	*byte = 1;
}

__whole void case_faults(void)
{
	for (long i = 0; i < 10 * scale; i++) {
		for (long at = 0; at < FAULT_BYTES; at += 4096)
			touch(fresh + at);
		madvise(fresh, FAULT_BYTES, MADV_DONTNEED);
	}
}

__whole void case_thread(void)
{
	for (long i = 0; i < 100000 * scale; i++)
		sink = bare(i);
}

static __inlined void run(const char *name, void (*function)(void))
{
	char task[32];

	snprintf(task, sizeof(task), "%s:%s", build, name);
	name_task(task);
	function();
	name_task("graph");
}

__whole void *thread_main(void *unused)
{
	run("thread", case_thread);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[2];

	must(argc == 3);
	build = argv[1];
	scale = atol(argv[2]);
	fresh = mmap(NULL, FAULT_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	must(fresh != MAP_FAILED);

	run("split", case_split);
	run("short", case_short);
	run("shrink", case_shrink);
	run("tail", case_tail);
	run("plt", case_plt);
	run("deep", case_deep);
	run("x30", case_x30);
	run("vdso", case_vdso);
	run("calls", case_calls);
	run("faults", case_faults);
	for (int i = 0; i < 2; i++)
		must(!pthread_create(&threads[i], NULL, thread_main, NULL));
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
