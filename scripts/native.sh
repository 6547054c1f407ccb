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

lacks_own_headers() {
	[[ ! -e $kdir/Makefile && $kdir == /lib/modules/$release/build ]]
}

# Prints the packages of the running kernel's headers, if they are needed and apt knows them.
headers_packages() {
	local exact=linux-headers-$release flavour=linux-headers-rpi-${release##*-rpi-} depends

	lacks_own_headers || return 0
	# The flavour's package follows upgrades, but may already have moved on to a newer kernel.
	if [[ $release == *-rpi-* ]] && depends=$(apt-cache depends "$flavour" 2>/dev/null); then
		echo "+$flavour"
		[[ $depends$'\n' != *" $exact"$'\n'* ]] || return 0
	fi
	! apt-cache show "$exact" &>/dev/null || echo "+$exact"
}

# user/doctor/checks.c gives the same advice.
check_packaged() {
	local flavour

	case $release in
	*-v8+) flavour=rpi-v8 ;;
	*-v8-16k+) flavour=rpi-2712 ;;
	*-v8-rt+) flavour=rpi-v8-rt ;;
	*) return 0 ;;
	esac
	refuse "No package has the headers of $release, an rpi-update kernel: name its build tree with KDIR=, or go back to the packaged kernel with 'sudo apt-get install --reinstall raspi-firmware linux-image-$flavour linux-headers-$flavour' and reboot."
}

check_headers() {
	[[ -e $kdir/Makefile ]] ||
		refuse "There are no kernel headers in $kdir: run 'sudo apt-get update && sudo apt-get full-upgrade', reboot and try again, or name them with KDIR=."
	grep -q -s -x CONFIG_ARM64=y "$kdir/include/config/auto.conf" ||
		refuse "fpsample.ko is for arm64 kernels, and $kdir is not the prepared tree of one."
}

[[ ${CROSS_COMPILE-} ]] || check_host
! lacks_own_headers || check_packaged
# shellcheck disable=SC2046 # a list of packages
case $action in
check) "$packages" require "${@:3}" $(headers_packages) ;;
prepare) "$packages" install build $(headers_packages) ;;
esac
check_headers
