#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
#
# The three commands, each shown as it is run. SUDO and FPSTAT say how to spell them.

show() {
	echo "\$ ${SUDO-}$1"
	eval "${SUDO-}$1"
}

show "insmod fpsample.ko" || {
	echo "The kernel refused the module; '${FPSTAT:-fpstat} doctor' and dmesg say why." >&2
	exit 1
}
if [ -t 0 ] && [ -t 1 ]; then
	show "${FPSTAT:-fpstat} top"
else
	show "cat /dev/fpsample | head" && show "${FPSTAT:-fpstat} top --batch -d 3"
fi
