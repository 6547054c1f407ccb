# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# The QEMU for guests whose CPUs run side by side. Before 8.1, one of them could translate code
# while another patched it, and keep the old text: a tracepoint then stayed off for good.

make_emulator() {
	unpack trixie "$(dpkg --print-architecture)" install . qemu-system-arm
	relocate . "$DEST" usr/bin/qemu-system-aarch64
	rm -rf usr/share
}

parallel_emulator() {
	local tree

	tree=$(cached qemu-trixie make_emulator)
	echo "$tree/usr/bin/qemu-system-aarch64"
}
