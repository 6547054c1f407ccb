#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Runs in the guest for guest.py. A request is "KIND SIZE\n" and a script; the
# reply is "STATUS OUT_SIZE ERR_SIZE\n" and both outputs.

SYSCTLS="kernel.kptr_restrict kernel.perf_event_paranoid"
TRACING=/sys/kernel/tracing

# shellcheck disable=SC2086 # a list of words
sysctl -e $SYSCTLS >/run/sysctl.conf
modules=$(find . -name '*.ko' | sed 's|.*/||; s/\.ko$//; s/-/_/g')

loaded() {
	cut -d ' ' -f 1 /proc/modules | grep -x -F "$modules"
}

# Killed readers take a moment to drop their references.
unload() {
	tries=0
	while left=$(loaded); do
		for module in $left; do
			rmmod "$module" 2>/run/rmmod.err || sleep 0.1
		done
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
	sysctl -q -p /run/sysctl.conf
	rm -rf /tmp/* /tmp/.[!.]*
	unload && dmesg -c
}

echo ready
while read -r kind size; do
	# Fresh files each time: a background job may still hold the old ones.
	rm -f /run/script /run/out /run/err
	head -c "$size" >/run/script
	case $kind in
	strict) sh -e /run/script ;;
	lax) sh /run/script ;;
	reset) reset ;;
	esac </dev/null >/run/out 2>/run/err
	status=$?
	out=$(stat -c %s /run/out) err=$(stat -c %s /run/err)
	echo "$status $out $err"
	head -c "$out" /run/out
	head -c "$err" /run/err
done
