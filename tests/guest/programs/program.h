/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For programs whose stacks are known: the optimiser may shape each function, but not the calls. */
#ifndef FPSTAT_GUEST_PROGRAMS_PROGRAM_H
#define FPSTAT_GUEST_PROGRAMS_PROGRAM_H

#include <err.h>
#include <sys/prctl.h>

#ifdef __clang__
#define __whole __attribute__((noinline))
#else
#define __whole __attribute__((noipa))
#endif
#define __inlined inline __attribute__((always_inline))

/* After a call, it keeps that from becoming a jump. In a loop, it keeps the loop. */
#define barrier() __asm__ volatile("" ::: "memory")

#define must(condition)                           \
	do {                                      \
		if (!(condition))                 \
			err(1, "%s", #condition); \
	} while (0)

/* Two instructions a round, and so two nanoseconds in a guest that counts them. */
static __inlined void burn(unsigned long rounds)
{
	__asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(rounds) : : "cc", "memory");
}

#define ROUNDS_PER_MS 500000UL

/* The task's name tells a test what the truth was, whatever the stack says. */
static __inlined void name_task(const char *name)
{
	prctl(PR_SET_NAME, name);
	barrier();
}

#endif
