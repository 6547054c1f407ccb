// SPDX-License-Identifier: GPL-2.0-or-later
/* The C library's start-up, callbacks, system calls and longjmp(). */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static jmp_buf escape;

static int by_value(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

__attribute__((noipa)) static int descend(int depth)
{
	if (!depth)
		longjmp(escape, 1);
	return depth < 0 ? 0 : printf("%d", descend(depth - 1));
}

int main(void)
{
	int numbers[] = { 5, 3, 8, 1, 9, 2 };

	qsort(numbers, 6, sizeof(*numbers), by_value);
	if (!setjmp(escape))
		descend(5);
	printf("%d\n", numbers[0]);
	return 0;
}
