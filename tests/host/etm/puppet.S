// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Functions whose branches go wherever a test says. Each can call from two places, jump, or return;
 * the conditional branches choose. No CPU runs this.
 */
	.macro	puppet, name, leave=ret
	.globl	\name
	.type	\name, %function
\name:	nop
1:	cbz	x0, 2f
	blr	x1
	b	1b
2:	cbz	x0, 3f
	blr	x1
	b	1b
3:	cbz	x0, 4f
	br	x1
4:	\leave
	.size	\name, . - \name
	.endm

	.text
	.globl	_text
_text:
	.irp	name, _start, a, b, c, d, e
	puppet	\name
	.endr
	puppet	vector, eret

	.type	falls, %function
falls:	nop
	nop
	.type	lands, %function
lands:	ret

	.type	reads_pc, %function
reads_pc:
	bl	1f
1:	ret

	.type	spins, %function
spins:	cbnz	x0, spins
	ret

	.type	runs_off, %function
runs_off:
	nop
	nop
