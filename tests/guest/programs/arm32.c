// SPDX-License-Identifier: GPL-2.0-or-later
/* A 32-bit program without a C library, which spends time in its own code and in system calls. */

#define NR_EXIT 1
#define NR_GETPPID 64

static inline __attribute__((always_inline)) void call(int number)
{
	register int r0 __asm__("r0") = 0;
	register int r7 __asm__("r7") = number;

	__asm__ volatile("svc 0" : "+r"(r0) : "r"(r7));
}

void _start(void)
{
	for (int i = 0; i < 10000; i++) {
		for (volatile int round = 0; round < 50; round++)
			;
		call(NR_GETPPID);
	}
	call(NR_EXIT);
}
