# SPDX-License-Identifier: GPL-2.0-or-later
#
# The verdicts of answers.sh. Reads "time NAME NS" as the loads measured themselves, folded
# stacks after "ticks", "wait" and "user", and the JSON of a thread's worst delay after "why NAME".

$1 == "time" {
	true_ms[$2] = $3 / 1e6
}

$1 == "why" && $3 == "\"cause\":" {
	parts[$2]++
}

# Its longest part comes first.
$1 == "why" && parts[$2] == 1 {
	part[$2] = part[$2] " " $3 $4
	if ($3 == "\"ns\":")
		late_ms[$2] = $4 / 1e6
}

$1 != "time" && $1 != "why" {
	stack = $0
	sub(/ [0-9]+$/, "", stack)
	ms[stack] = $1 == "wait" ? $NF / 1e6 : $NF * 1000 / hz
}

function sum(pattern,    stack, total) {
	for (stack in ms)
		if (stack ~ pattern)
			total += ms[stack]
	return total
}

function percent(part, whole) {
	return sum(whole) ? 100 * sum(part) / sum(whole) : -1
}

function verdict(name, expected, measured, unit, tolerance,    ok) {
	ok = measured >= expected - tolerance && measured <= expected + tolerance
	printf "%9.1f %9.1f %-3s %-7s %s\n", expected, measured, unit, ok ? "ok" : "FAILED", name
}

# A true cause must read within a tenth of its size, and a load that did not run proves nothing.
function cause(name, expected, measured, unit) {
	verdict(name, expected, measured, unit, expected ? expected / 10 : -1)
}

function masked(name) {
	cause("masked time in " name, true_ms[name], sum("^ticks masks;.*;" name ";\\[irqs-off\\]$"), "ms")
}

function handler(name, load, frame) {
	cause(name, true_ms[load], sum("^ticks \\[hardirq\\];.*" frame "$"), "ms")
}

function late(name, kind, code) {
	cause(name, 8, part[kind] ~ ("^ \"cause\":\"" kind "\".*\"culprit\".*\"" code "\"") ? late_ms[kind] : 0, "ms")
}

END {
	verdict("a leaf's callers are right", 100,
		percent("^ticks leaf;.*;workload_write;wl_outer;wl_middle;wl_inner;wl_spin$",
			"^ticks leaf;.*;wl_spin$"), "%", 0.01)
	cause("the heavier of two callers", 75,
	      percent("^ticks split;.*;wl_heavy", "^ticks split;.*;wl_(heavy|light)"), "%")
	cause("work in step with the rate", 10,
	      percent("^ticks lockstep;.*;wl_in_step", "^ticks lockstep;.*;wl_(in|out_of)_step"), "%")

	masked("wl_mask_1us")
	masked("wl_mask_20us")
	masked("wl_mask_300us")
	masked("wl_mask_5ms")
	verdict("masked time where there is none", 0,
		percent("^ticks .*;wl_(spin|burn|unmasked|masks|brief);\\[irqs-off\\]$", "^ticks .*;wl_"), "%", 1)

	handler("a timer's callback", "timer", ";wl_callback")
	handler("an inter-processor interrupt", "ipi", ";\\[ipi:IRQ work interrupts\\]")
	if (lines ~ /handler/)
		handler("a handler", "handler", ":wl_handler\\]")
	if (lines ~ /irq/)
		handler("a handler on a real line", "irq", ":workload\\]")

	cause("sleeping", 200, sum("^wait waits;.*;wl_sleep;.*\\[sleeping\\]$"), "ms")
	cause("blocked", 300, sum("^wait waits;.*;wl_block;.*\\[uninterruptible\\]$"), "ms")
	cause("two tasks waiting for one CPU", 500,
	      sum("^wait rivals;.*;workload_write;.*\\[runnable\\]$"), "ms")

	late("a thread late by masked interrupts", "masked", "wl_keep_masked")
	late("a thread late by preemption off", "preempt-off", "wl_keep_cpu")

	verdict("a user leaf's callers are right", 100,
		percent("^user two-callers;_start;.*;main;(heavy|light);spin$",
			"^user two-callers;.*spin$"), "%", 0.1)
	cause("the heavier of two user callers", 75,
	      percent("^user .*;heavy;spin$", "^user .*;(heavy|light);spin$"), "%")
	# The task also has that name for part of the two calls that rename it.
	verdict("system calls are followed to main", 100,
		percent("^user asking;.*;main;(ask_kernel;_*getppid|_*prctl);el0t_64_sync;.*;do_el0_svc",
			"^user asking;.*;do_el0_svc"), "%", 1)
}
