#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# run.sh demo|selftest KDIR: "make run" and "make selftest", from the top of the checkout.
set -euo pipefail

action=$1 kdir=$2 sudo=
PATH=$PATH:/usr/sbin:/sbin
((EUID == 0)) || sudo=sudo

is_native() {
	grep -q -s 'Raspberry Pi' /proc/device-tree/model ||
		[[ $(uname -m) == aarch64 && -e $kdir/Makefile ]]
}

build_here() {
	scripts/native.sh prepare "$kdir"
	MAKEFLAGS='' make -j"$(nproc)" KDIR="$kdir"
}

demo_here() {
	build_here
	if [[ -e /sys/module/fpsample ]]; then
		echo "\$ ${sudo:+sudo }rmmod fpsample"
		$sudo rmmod fpsample || {
			echo "The loaded module is in use: end the programs that read /dev/fpsample, and try again." >&2
			exit 1
		}
	fi
	SUDO=${sudo:+sudo } FPSTAT=build/fpstat sh scripts/demo.sh
	echo "The module stays loaded, and costs nothing while unread; 'sudo rmmod fpsample' removes it."
}

# QEMU delivers ticks from a thread of its own. Without a core for that, much time is unexplained.
demo_in_guest() {
	local cpus=$(($(nproc) - 1))
	local load='stress-ng --quiet --temp-path /tmp --pipe 1 --mmap 1 --open 1 </dev/null &'
	local label='an emulated arm64 guest under stress-ng, not this machine'

	echo "This is not a Raspberry Pi, so what follows shows $label."
	tests/vm --cpus $((cpus < 1 ? 1 : cpus > 4 ? 4 : cpus)) -- sh -c "$load $(<scripts/demo.sh)"
	echo "That was $label."
}

selftest_here() {
	build_here
	MAKEFLAGS='' make build/selftest/{Kbuild,two-callers,be-late}
	MAKEFLAGS='' make -j"$(nproc)" -C "$kdir" M="$PWD/build/selftest" modules
	$sudo env PATH="$PWD/build:$PWD/build/selftest:$PATH" \
		sh tests/selftest/selftest.sh fpsample.ko build/selftest/workload.ko
}

selftest_in_guest() {
	echo "This is not a Raspberry Pi, so what follows checks an emulated guest, not this machine."
	tests/vm --icount --share tests/selftest -- sh /share/selftest.sh fpsample.ko workload.ko 10000
}

if is_native; then
	"${action}_here"
else
	"${action}_in_guest"
fi
