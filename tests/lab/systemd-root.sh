#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Prints a folder that holds an arm64 Debian with systemd, to make a disk of.

# shellcheck source=lab.sh
. "$(dirname "$0")/lab.sh"

make_systemd_root() {
	unpack "$GUEST_SUITE" arm64 install root systemd kmod base-files busybox-static
	rm -rf root/usr/share/{doc,man,locale}
	mkdir -p root/{dev,proc,run,sys,tmp,var/lib}
	printf '%s\n' root:x:0:0::/root:/bin/sh nobody:x:65534:65534::/:/bin/sh >root/etc/passwd
	printf '%s\n' root:x:0: nogroup:x:65534: >root/etc/group
	# With none, the first boot would enable every unit.
	echo 0123456789abcdef0123456789abcdef >root/etc/machine-id
	echo pi-under-systemd >root/etc/hostname
}

echo "$(cached systemd-root make_systemd_root)/root"
