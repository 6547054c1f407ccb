# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Sourced by every script that uses the lab's cache.
set -euo pipefail
shopt -s inherit_errexit

LAB=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
# shellcheck disable=SC2034 # for those scripts
ROOT=$(realpath "$LAB/../..")
PATH=$PATH:/usr/sbin:/sbin
unset MAKEFLAGS MAKELEVEL MFLAGS

# shellcheck source=cache.sh
. "$LAB/cache.sh"
# shellcheck source=kernel.sh
. "$LAB/kernel.sh"
# shellcheck source=emulator.sh
. "$LAB/emulator.sh"
# shellcheck source=rootfs.sh
. "$LAB/rootfs.sh"
