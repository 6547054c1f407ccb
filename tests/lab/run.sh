#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# run.sh KDIR: "make run", from the top of the checkout.
set -euo pipefail

kdir=$1
PATH=$PATH:/usr/sbin:/sbin

is_native() {
	grep -q -s 'Raspberry Pi' /proc/device-tree/model ||
		[[ $(uname -m) == aarch64 && -e $kdir/Makefile ]]
}

run_here() {
	local sudo=

	((EUID == 0)) || sudo=sudo
	tests/lab/native.sh prepare "$kdir"
	MAKEFLAGS='' make -j"$(nproc)" KDIR="$kdir"
	if [[ -e /sys/module/fpsample ]]; then
		echo "\$ ${sudo:+sudo }rmmod fpsample"
		$sudo rmmod fpsample || {
			echo "The loaded module is in use: end the programs that read /dev/fpsample, and try again." >&2
			exit 1
		}
	fi
	SUDO=${sudo:+sudo } FPSTAT=build/fpstat sh tests/lab/demo.sh
	echo "The module stays loaded, and costs nothing while unread; 'sudo rmmod fpsample' removes it."
}

run_in_guest() {
	local load='stress-ng --quiet --temp-path /tmp --pipe 1 --mmap 1 --open 1 </dev/null &'
	local label='an emulated arm64 guest under stress-ng, not this machine'

	echo "This is not a Raspberry Pi, so what follows shows $label."
	tests/vm -- sh -c "$load $(<tests/lab/demo.sh)"
	echo "That was $label."
}

if is_native; then
	run_here
else
	run_in_guest
fi
