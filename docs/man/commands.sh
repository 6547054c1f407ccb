#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
#
# commands.sh FPSTAT: prints the commands and their options in scdoc's markup. They come from
# --help, so the man page cannot fall behind the program.
set -e

commands=$("$1" --help | sed -n 's/^  \([a-z]*\) .*/\1/p')
for command in ${commands:?}; do
	"$1" "$command" --help
done | sed 's/[\\*_]/\\&/g' | awk '
	function option(line) {
		match(line, /--[-a-z]+( [A-Z][^ ]*)?/)
		usage = substr(line, 1, RSTART + RLENGTH - 1)
		text = substr(line, RSTART + RLENGTH)
		sub(/^ +/, "", usage)
		sub(/^ +/, "", text)
		return "*" usage "*\n\t" text "\n"
	}
	function end_command() {
		if (also)
			print "Also these shared options: " also ".\n"
		also = ""
	}
	BEGIN { print "# COMMANDS\n" }
	sub(/^Usage: /, "") { end_command(); print "## " $0 "\n"; getline; print $0 ".\n"; next }
	/^[A-Z].*:$/ {
		group = substr($0, 1, length - 1)
		if (group != "Options" && !seen[group]++)
			order[++count] = group
		next
	}
	!/^ +-/ || / --help / { next }
	group == "Options" { print option($0); next }
	{ also = also (also ? ", " : "") "*" ($1 ~ /^--/ ? $1 : $2) "*" }
	!seen[$0]++ { shared[group] = shared[group] "\n" option($0) }
	END {
		end_command()
		print "# SHARED OPTIONS\n"
		for (i = 1; i <= count; i++)
			print "## " order[i] "\n" shared[order[i]]
	}
'
