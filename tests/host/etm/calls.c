// SPDX-License-Identifier: GPL-2.0-or-later
/* Calls of every kind, with no library, so that the whole run is a few hundred instructions. */
#define function __attribute__((noipa))

static volatile int sum;
static void *jump_buffer[5];

function int leaf(int n)
{
	sum += n;
	return sum;
}

function int tail_inner(int n)
{
	return leaf(n + 1);
}

function int tail_outer(int n)
{
	return tail_inner(n * 2);
}

function int recurse(int n)
{
	int result = n ? recurse(n - 1) : leaf(0);

	sum += result;
	return result;
}

function void thrower(int n)
{
	if (n)
		thrower(n - 1);
	else if (sum)
		__builtin_longjmp(jump_buffer, 1);
	sum++;
}

function void catcher(void)
{
	if (!__builtin_setjmp(jump_buffer))
		thrower(3);
	leaf(2);
	sum++;
}

function void through_pointer(int (*callee)(int))
{
	sum += callee(3);
}

function void middle(void)
{
	tail_outer(1);
	recurse(4);
	through_pointer(tail_inner);
	catcher();
	sum++;
}

function void outer(void)
{
	middle();
	leaf(1);
	sum++;
}

function void _start(void)
{
	outer();
	__asm__ volatile("mov x0, #0; mov x8, #93; svc #0");
}
