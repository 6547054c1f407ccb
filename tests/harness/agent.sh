#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Runs in the guest for guest.py. A request is "KIND SIZE\n" and a script; the
# reply is "STATUS OUT_SIZE ERR_SIZE\n" and both outputs.
#
# Starting a process takes a tenth of a second on the debug kernel, so builtins do what they can.

TRACING=/sys/kernel/tracing
KPTR_RESTRICT=/proc/sys/kernel/kptr_restrict

read -r kptr_restrict <$KPTR_RESTRICT

# Sets "loaded" to those of our modules that are, and fails if there are none.
find_loaded() {
	loaded=
	while read -r module _; do
		[ ! -e "$module.ko" ] || loaded="$loaded $module"
	done </proc/modules
	[ "$loaded" ]
}

# Killed readers take a moment to drop their references.
unload() {
	tries=0
	while find_loaded; do
		# shellcheck disable=SC2086 # a list of words
		rmmod $loaded 2>/run/rmmod.err || sleep 0.1
		[ $((tries += 1)) -lt 300 ] || { cat /run/rmmod.err >&2; return 1; }
	done
}

reset() {
	kill -KILL -1 2>/dev/null
	for cpu in /sys/devices/system/cpu/cpu*/online; do
		[ -e "$cpu" ] && read -r online <"$cpu" && [ "$online" = 0 ] && echo 1 >"$cpu"
	done
	if read -r tracer 2>/dev/null <$TRACING/current_tracer; then
		[ "$tracer" = nop ] || echo nop >$TRACING/current_tracer
		echo 0 >$TRACING/events/enable
	fi
	echo "$kptr_restrict" >$KPTR_RESTRICT
	rm -rf /tmp/* /tmp/.[!.]* /run/job.*
	unload && dmesg -c
}

echo ready
while read -r kind size; do
	job=/run/reset
	if [ "$kind" != reset ]; then
		# Fresh files each time: a background job may still hold the old ones.
		job=/run/job.$((count += 1))
		head -c "$size" >$job.sh
	fi
	case $kind in
	strict) sh -e $job.sh ;;
	lax) sh $job.sh ;;
	reset) reset ;;
	esac </dev/null >$job.out 2>$job.err
	status=$? out=0 err=0
	[ ! -s $job.out ] || out=$(stat -c %s $job.out)
	[ ! -s $job.err ] || err=$(stat -c %s $job.err)
	echo "$status $out $err"
	[ "$out" = 0 ] || head -c "$out" $job.out
	[ "$err" = 0 ] || head -c "$err" $job.err
done
