#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# debian-programs.sh: prints a folder that holds Debian 13's own arm64 programs and its perf, as
# root/ for the host to read and as root.tar for a guest. Debian 12's Python has no -X perf.

# shellcheck source=lab.sh
. "$(dirname "$0")/lab.sh"

make_debian_programs() {
	download trixie arm64 install debs "$@"
	mkdir root
	find debs -name '*.deb' -exec dpkg-deb -x {} root \;
	rm -rf debs root/usr/share/{doc,info,locale,man}
	mkdir -p root/{dev,proc,sys,tmp}
	ln -s usr/lib root/lib
	tar -cf root.tar --owner=0 --group=0 -C root .
}

cached debian-programs make_debian_programs linux-perf sqlite3 openssl zstd python3-minimal \
	ninja-build ripgrep rustfmt age
