# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash source-path=SCRIPTDIR
#
# Sourced by every script that uses the lab's cache.
set -euo pipefail
shopt -s inherit_errexit

LAB=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
# shellcheck disable=SC2034 # for those scripts
ROOT=$(realpath "$LAB/../..")
PATH=$PATH:/usr/sbin:/sbin
unset MAKEFLAGS MAKELEVEL MFLAGS

. "$LAB/cache.sh"
. "$LAB/kernel.sh"
. "$LAB/rootfs.sh"
