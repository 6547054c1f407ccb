# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Completion for fpstat. Commands, flags and choices all come from its --help.

# _fpstat_flag HELP FLAG: prints the value's name and the help of a flag that takes a value.
_fpstat_flag() {
	awk -v flag="$2" '
		$1 ~ /^-.,$/ { if ($1 == flag ",") flag = $2; sub(/-.,/, "") }
		$1 == flag && $2 ~ /^[A-Z]/ { $1 = ""; print }' <<<"$1"
}

# _fpstat_commands FPSTAT
_fpstat_commands() {
	"$1" --help 2>/dev/null | sed -n 's/^  \([a-z]\+\) .*/\1/p'
}

_fpstat() {
	local fpstat=$1 word=$2 previous=$3 help value meaning words

	if ((COMP_CWORD == 1)); then
		words="--help --version $(_fpstat_commands "$fpstat")"
	elif [[ ${COMP_WORDS[1]} == help ]]; then
		words=$(_fpstat_commands "$fpstat")
	elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
		[[ $previous != -- ]] || words=$(compgen -c -- "$word")
	else
		help=$("$fpstat" "${COMP_WORDS[1]}" --help 2>/dev/null)
		read -r value meaning < <(_fpstat_flag "$help" "$previous")
		if [[ $previous == -* && $value ]]; then
			[[ $value == FILE || $value == DIR ]] || compopt +o default 2>/dev/null
			# The help lists the choices for a NAME as "a, b or c".
			[[ $value != NAME* ]] ||
				words=$(grep -o -E '([a-z]+, )+[a-z]+ or [a-z]+' <<<"$meaning" |
					sed 's/,\| or / /g')
		elif [[ $word == -* ]]; then
			words=$(sed -n 's/^ \+\(-., \)\?\(--[-a-z]\+\).*/\2/p' <<<"$help")
		elif ((COMP_CWORD == 2)); then
			words=$(sed -n 1p <<<"$help" | grep -o -E '[a-z]+(\|[a-z]+)+' | tr '|' ' ')
		fi
	fi
	mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$word")
}

complete -o default -F _fpstat fpstat
