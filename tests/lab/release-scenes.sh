#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
#
# release-scenes.sh FPSTAT MODULE FILE...: in a guest, makes the recordings of those names in
# /share. Together they hold every kind of record. Every release runs this, so give a newer flag
# only to an fpstat that has it.
# shellcheck disable=SC2016 # the scripts are for the inner shell
set -eu

# record FILE FLAGS SCRIPT: in SCRIPT, "work JOB..." gives jobs to workload.ko.
record() {
	# shellcheck disable=SC2086 # a list of flags
	"$fpstat" record -o "/share/$1" $2 -- \
		sh -ec 'work() { for job; do echo "$job" >/proc/workload; done; }; '"$3"
}

if_known() {
	"$fpstat" record --help | grep -ow -- "$1" | head -n 1
}

record_scene() {
	case $1 in
	mixed.fps)
		# A wait of over a second comes in pieces.
		record "$1" '-F 200 --off-cpu --irqs' '
			work "sleep 1 1500000" &
			work "chain 200" "softirq 100 1" "work 50" "fault 50" "clobber 50 1"
			work "recurse 20 200" "stall 2 20000 1000" "irq 200 2000 3700 1" "block 2 10000"
			i=0; while [ $((i += 1)) -lt 10000 ]; do :; done
			wait'
		;;
	binder.fps)
		modprobe binder_linux
		record "$1" '-F 200 --binder' 'binder-peers /dev/binder scenarios'
		;;
	flight-1.fps)
		record flight.fps '--last 100ms --stall 4ms --max-files 1' \
			'work "chain 20" "stall 1 10000 1000"'
		;;
	lossy.fps)
		record "$1" '-F 2000 --buffer-kb 4' 'kill -STOP $PPID; work "chain 100"; kill -CONT $PPID'
		;;
	late.fps)
		# Ticks that are held up, with no flag that asks for the cause.
		record "$1" '-F 500 --depth 3' 'work "timer 20 1000 4000 1" "far 10"'
		;;
	one-pid.fps)
		sh -c 'while :; do echo chain 5 >/proc/workload; usleep 20000; done' &
		record "$1" "-p $! $(if_known --user) $(if_known --why)" 'sleep 0.3'
		kill $!
		;;
	esac
}

fpstat=$1
insmod "$2"
insmod workload.ko
shift 2
for file; do
	record_scene "$file"
done
