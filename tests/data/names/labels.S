/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Symbols without sizes, each before code that it must not be taken for. */
	.text
	.global	framed_label, bare_label, sized
	.type	framed_label, %function
framed_label:
	.cfi_startproc
	nop
	ret
	.cfi_endproc
	/* A function with no name, at +8. */
	.cfi_startproc
	ret
	.cfi_endproc
bare_label:
	nop
	ret
	/* Another, at +20. */
	.cfi_startproc
	ret
	.cfi_endproc
	/* Code in no FDE, at +24. */
	nop
	nop
	ret
	.type	sized, %function
sized:
	ret
	.size	sized, 4
