#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# packages.sh list|require|install WHAT...
#
# WHAT is a purpose named in one of the lists, or +PACKAGE. "build" includes "libraries".
set -euo pipefail
shopt -s nullglob

# The lab calls this through a link, whose name is part of its cache's keys.
here=$(dirname "$(realpath "$0")")
lists=("$here/packages.txt" "$here"/../tests/lab/packages/*.txt)

list() {
	local what

	for what; do
		case $what in
		+*) echo "${what#+}" ;;
		build) list libraries ;&
		*) sed -n "s/\r//; s/#.*//; s/^$what://p" "${lists[@]}" ;;
		esac
	done | xargs -r -n 1 | sort -u
}

# Another package may provide one, and would be removed to make way for it.
missing() {
	# shellcheck disable=SC2016 # dpkg-query expands these
	comm -23 <(list "$@") <(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' |
		sed -n 's/^installed //p' | tr -s ', ' '\n' | sort -u)
}

# Installs nothing. Other systems have no such names, and learn what they lack from the compiler.
require() {
	local packages

	command -v dpkg-query >/dev/null || return 0
	packages=$(missing "$@" | xargs)
	[[ $packages ]] || return 0
	echo "Packages are missing. To get them: sudo apt-get install $packages"
	return 1
}

install() {
	local packages apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)

	if ! command -v dpkg-query >/dev/null; then
		echo "This is not a Debian system; it needs its own equivalents of: $(list "$@" | xargs)"
		return
	fi
	mapfile -t packages < <(missing "$@")
	((${#packages[@]})) || return 0

	echo "Installing: ${packages[*]}"
	if ((EUID)); then
		if ! command -v sudo >/dev/null; then
			echo "That needs root, and there is no sudo. As root: apt-get install ${packages[*]}"
			return 1
		fi
		apt=(sudo "${apt[@]}")
	fi
	# One unreachable source must not stop us: the install says whether it mattered.
	"${apt[@]}" update || true
	"${apt[@]}" install -y --no-install-recommends "${packages[@]}" >/dev/null </dev/null
}

case ${1-} in
list) "$@" ;;
require | install) "$@" >&2 ;;
*)
	echo "usage: $0 list|require|install PURPOSE|+PACKAGE..." >&2
	exit 2
	;;
esac
