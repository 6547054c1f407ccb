#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Whether fpsample.ko can be built against the kernel headers in KDIR. Each refusal is one sentence.
#
#   native.sh check KDIR [PURPOSE...]   stops if it cannot, or if PURPOSEs' packages are missing
#   native.sh prepare KDIR              installs what the build lacks, the headers too
set -euo pipefail

action=$1 kdir=$2
packages=$(dirname "$0")/packages.sh
release=$(uname -r)

refuse() {
	echo "$*" >&2
	exit 1
}

check_host() {
	case $(uname -m) in
	aarch64)
		[[ $(getconf LONG_BIT) == 64 ]] ||
			refuse "This is a 32-bit system on a 64-bit kernel, which cannot build modules for it: install the 64-bit Raspberry Pi OS."
		;;
	arm*) refuse "fpsample needs a 64-bit kernel, as 32-bit ones have no frame chain to walk: install the 64-bit Raspberry Pi OS." ;;
	*) refuse "fpsample.ko is for arm64 kernels and this is $(uname -m): 'make run' shows it in a guest, and 'make fpstat' builds the tool alone." ;;
	esac
}

# Prints the package of the running kernel's headers, if it is needed and apt knows it.
headers_package() {
	[[ ! -e $kdir/Makefile && $kdir == /lib/modules/$release/build ]] || return 0
	! apt-cache show "linux-headers-$release" &>/dev/null || echo "+linux-headers-$release"
}

check_headers() {
	[[ -e $kdir/Makefile ]] ||
		refuse "There are no kernel headers in $kdir: run 'sudo apt-get update && sudo apt-get full-upgrade', reboot and try again, or name them with KDIR=."
	grep -q -s -x CONFIG_ARM64=y "$kdir/include/config/auto.conf" ||
		refuse "fpsample.ko is for arm64 kernels, and $kdir is not the prepared tree of one."
}

[[ ${CROSS_COMPILE-} ]] || check_host
# shellcheck disable=SC2046 # one word or none
case $action in
check) "$packages" require "${@:3}" $(headers_package) ;;
prepare) "$packages" install build $(headers_package) ;;
esac
check_headers
