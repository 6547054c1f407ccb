#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# debian-root.sh KERNEL RELEASE: prints a folder from which a guest can become a Debian system that
# builds fpsample by itself, with no network. It holds root.tar, the essential packages unpacked;
# essential/, the same to install; and pool/, an apt archive with the headers of RELEASE.

# shellcheck source=lab.sh
. "$(dirname "$0")/lab.sh"

make_debian_root() {
	local suite=$1 essential=('?essential' apt mawk)

	download "${suite%-backports}" arm64 install essential "${essential[@]}"
	mkdir root
	find essential -name '*.deb' -exec dpkg-deb -x {} root \;
	tar -cf root.tar --owner=0 --group=0 -C root .
	rm -rf root

	download "${suite%-backports}" arm64 install pool "${essential[@]}" "${@:3}"
	# shellcheck disable=SC2046 # a list of packages
	download "$suite" arm64 download pool "$2" $(dependencies "$suite" 'linux-.*[0-9].*' "$2")
	download "${suite%-backports}" arm64 install pool linux-base pahole gcc-14-for-host
	(cd pool && dpkg-scanpackages --multiversion . >Packages)
}

use_kernel "$1"
# shellcheck disable=SC2046 # a list of packages
cached debian-root make_debian_root "$suite" "linux-headers-$2" git sudo kmod passwd \
	libcap2-bin dkms $("$LAB/packages.sh" list build extras deb)
