#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
#
# answers.sh FOLDER HZ: samples loads whose answers are known, and compares. For the guest tests
# and for "make selftest", so it needs only a BusyBox, fpstat, two-callers and be-late from
# tests/guest/tools, and both modules freshly loaded.
#
# Prints a line for each answer: expected, measured, unit, "ok" or "FAILED", and its name. The loads
# are as long as HZ needs for each figure to be good to a few percent. The recordings stay in FOLDER.
#
#   HOOK      a command to run while sampling, with the argument "start", "halfway" and "end"
#   HANDLERS  the workloads that take handlers on a line; "irq" is only for QEMU
set -eu

folder=$1 hz=$2
here=$(dirname "$0")
cpu=$(sed 's/.*[-,]//' /sys/devices/system/cpu/online)
hook=${HOOK:-true} lines=${HANDLERS:-handler}
period_us=$((1000000 / hz))

# ms TICKS: how long so many ticks take.
ms() {
	echo $(($1 * 1000 / hz))
}

# Each load runs under its own task name, so that it can be found in the one recording.
load() {
	echo "printf $1 >/proc/\$\$/comm"
	shift
	printf 'echo %s >/proc/workload\n' "$@"
}

loads() {
	echo "$hook start"
	load leaf "chain $(ms 1000)"
	load split "split $(ms 2000)"
	load lockstep "lockstep $(ms 30000) $period_us"
	load masks "masks $(ms 30000)" "brief $(ms 10000)"
	echo "$hook halfway"
	load masks "masks $(ms 30000)" "brief $(ms 10000)"
	for kind in timer ipi $lines; do
		load "$kind" "$kind $(ms 3000) 100 473 0" "$kind $(ms 3000) 100 473 1"
	done
	load waits "sleep 20 10000" "block 1 300000"
	echo "printf rivals >/proc/\$\$/comm"
	echo "echo chain 500 >/proc/workload & echo chain 500 >/proc/workload; wait"
	echo "$hook end"
}

# record NAME FLAG COMMAND...
record() {
	file=$folder/$1.fps flag=$2
	shift 2
	fpstat record -F "$hz" -C "$cpu" "$flag" -o "$file" -- taskset -c "$cpu" "$@" \
		2>"$folder/messages" || {
		cat "$folder/messages" >&2
		exit 1
	}
}

loads >"$folder/loads.sh"
record answers --off-cpu sh -e "$folder/loads.sh"
record user --user two-callers "$(ms 1500)"
# Handlers and stolen time are rightly not the culprit's. The delay is long enough to keep a theft of
# 300 us, with the handlers' 3%, within the tolerance.
record why --why sh -ec 'be-late masked 8000 5; be-late preempt-off 8000 5' >/dev/null
{
	for victim in masked preempt-off; do
		fpstat why --json --worst 1 --task $victim "$folder/why.fps" | sed "s/^/why $victim /"
	done
	sed 's/^/time /' /proc/workload_times
	fpstat export --format folded "$folder/user.fps" | sed 's/^/user /'
	fpstat export --format folded "$folder/answers.fps" | sed 's/^/ticks /'
	fpstat export --format folded --off-cpu "$folder/answers.fps" | sed 's/^/wait /'
} 2>>"$folder/messages" | awk -v hz="$hz" -v lines="$lines" -f "$here/answers.awk"
