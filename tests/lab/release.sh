#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# release.sh COMMIT source|host|guest: prints a folder of the cache that holds that release's
# files, its fpstat for this host, or its programs and modules for the 6.12 guest.

# shellcheck source=lab.sh
. "$(dirname "$(realpath "$0")")/lab.sh"

# The tests ask what a release does, not how fast, and this compiles sooner.
QUICK=CFLAGS=-O1

make_source() {
	git -C "$ROOT" archive "$1" | tar -x
}

make_host() {
	local source=$1 flags=$2

	cp -r "$source" tree
	make -s -j"$(nproc)" -C tree VARIANT= "$flags" build/fpstat
	mv tree/build/fpstat .
	rm -rf tree
}

make_guest() {
	local source=$1 kernel=$2 tools=$3 sysroot=$4 flags=$5

	cp -r "$source" tree
	env -u CPPFLAGS -u LDFLAGS PATH="$tools/cross:$PATH" make -s -j"$(nproc)" -C tree \
		VARIANT=arm64 SYSROOT="$sysroot" "$flags" build/arm64/{fpstat,guest-tools/abi}
	kbuild "$kernel" "$tools" "$PWD/tree"
	mv tree/build/arm64/{fpstat,guest-tools/abi} tree/fpsample.ko .
	rm -rf tree
}

[[ $# == 2 && $2 =~ ^(source|host|guest)$ ]] || die "usage: $0 COMMIT source|host|guest" 2
commit=$(git -C "$ROOT" rev-parse --quiet --verify "$1^{commit}") ||
	die "release $1 is not in this checkout's history; use a full clone, or 'git fetch --unshallow'"
source=$(cached "release-$1-source" make_source "$commit")

case $2 in
source) echo "$source" ;;
host) cached "release-$1-host" make_host "$source" "$QUICK" ;;
guest)
	use_kernel 6.12
	sysroot=$(sysroot)
	cached "release-$1-guest" make_guest "$source" "$kernel" "$tools" "$sysroot" "$QUICK"
	;;
esac
