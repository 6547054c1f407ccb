# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Completion for fpstat. Commands, flags and choices all come from its --help.

# _fpstat_choices HELP FLAG: prints the values of a flag whose help lists them as "a, b or c".
_fpstat_choices() {
	grep -E -e "^ +(-., )?$2[ ,]" <<<"$1" | grep -o -E '([a-z]+, )+[a-z]+ or [a-z]+' |
		sed 's/,\| or / /g'
}

_fpstat() {
	local fpstat=$1 word=$2 previous=$3 help value words

	if ((COMP_CWORD == 1)); then
		words="--help --version $("$fpstat" --help 2>/dev/null | sed -n 's/^  \([a-z]\+\) .*/\1/p')"
	elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
		[[ $previous != -- ]] || words=$(compgen -c -- "$word")
	else
		help=$("$fpstat" "${COMP_WORDS[1]}" --help 2>/dev/null)
		value=$(awk -v flag="$previous" '$1 == flag "," { print $3 } $1 == flag { print $2 }
			$1 ~ /^-.,$/ && $2 == flag { print $3 }' <<<"$help" | grep -x '[A-Z][^a-z]*')
		if [[ $previous == -* && $value ]]; then
			[[ $value == FILE || $value == DIR ]] || compopt +o default 2>/dev/null
			words=$(_fpstat_choices "$help" "$previous")
		elif [[ $word == -* ]]; then
			words=$(sed -n 's/^ \+\(-., \)\?\(--[-a-z]\+\).*/\2/p' <<<"$help")
		elif ((COMP_CWORD == 2)); then
			words=$(sed -n 1p <<<"$help" | grep -o -E '[a-z]+(\|[a-z]+)+' | tr '|' ' ')
		fi
	fi
	mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$word")
}

complete -o default -F _fpstat fpstat
