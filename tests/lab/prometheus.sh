#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Prints the folder of Debian's Prometheus and node_exporter. Installed, they would start to listen.

# shellcheck source=lab.sh
. "$(dirname "$0")/lab.sh"

make_prometheus() {
	unpack "$GUEST_SUITE" "$(dpkg --print-architecture)" download . prometheus \
		prometheus-node-exporter
}

echo "$(cached prometheus make_prometheus)/usr/bin"
