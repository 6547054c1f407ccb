#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
#
# selftest.sh FPSAMPLE_KO WORKLOAD_KO [HZ]: checks fpsample on the running kernel, as root.
# The status is 0 if every answer is right.
set -eu

sampler=$1 workload=$2 hz=${3:-2000}
here=$(dirname "$0")
folder='' job='' loaded=''

refuse() {
	echo "selftest: $*" >&2
	exit 1
}

# A load ends at its next step, and its module is busy until then.
unload() {
	tries=0
	until rmmod "$1" 2>/dev/null || [ ! -e "/sys/module/$1" ]; do
		[ $((tries += 1)) -lt 100 ] || {
			echo "selftest: $1 is still in use; remove it with 'sudo rmmod $1'" >&2
			return
		}
		sleep 0.1
	done
}

# After a hang-up or a closed pipe nothing can be printed, and that must not stop it.
clean_up() {
	set +e
	trap '' HUP INT QUIT PIPE TERM
	[ -z "$job" ] || kill -KILL "-$job" "$job" 2>/dev/null
	for module in $loaded; do
		unload "$module"
	done
	[ -z "$folder" ] || rm -rf "$folder"
	[ -z "$loaded" ] || echo "Unloaded: ${loaded% }"
}

# load NAME FILE
load() {
	loaded="$1 $loaded"
	insmod "$2" || refuse "the kernel refused $2; dmesg and 'fpstat doctor' say why"
}

# In the background, so that a signal is handled at once, and in a group that can be ended whole.
step() {
	setsid sh "$@" &
	job=$!
	wait "$job"
	job=
}

announce() {
	echo "This loads into the running kernel, and unloads again when it ends for any reason:"
	if [ -e /sys/module/fpsample ]; then
		echo "  (fpsample is loaded already, and is used and left as it is)"
	else
		echo "  $sampler: the sampler"
	fi
	echo "  $workload: test loads, which keep the last CPU busy and"
	echo "    mask its interrupts for up to 5 ms at a time. Stop real-time work first."
	echo "It takes about $((137000 / hz + 5)) seconds."
}

[ "$(id -u)" = 0 ] || refuse "it loads modules, so run it as root"
[ ! -e /sys/module/workload ] || refuse "a module called workload is loaded; 'sudo rmmod workload'"
announce
trap clean_up EXIT
trap 'exit 1' HUP INT QUIT PIPE TERM
folder=$(mktemp -d)
[ -e /sys/module/fpsample ] || load fpsample "$sampler"
load workload "$workload"

step "$here/answers.sh" "$folder" "$hz" >"$folder/answers"
step "$here/board.sh" "$folder" >"$folder/board"

failed=$(grep -c FAILED "$folder/answers") || true
printf '\n---- fpsample selftest: paste from here into a bug report ----\n'
cat "$folder/board"
printf '\n%9s %9s %-3s %-7s %s\n' expected measured '' verdict 'known answer'
cat "$folder/answers"
echo
fpstat report "$folder/answers.fps" | sed -n '/^lost/,/^all /p'
echo "$(grep -c -v FAILED "$folder/answers") passed, $failed failed, 0 skipped"
echo '---- to here ----'
[ "$failed" = 0 ]
