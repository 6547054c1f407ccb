#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# libraries.sh COMPILER FLAG...: stops, in one sentence, if a library is too old for fpstat.
#
# It asks the headers for the newest thing that fpstat uses, since most do not tell their version.
set -euo pipefail

compiler=("$@")
wanted=

compiles() {
	"${compiler[@]}" -fsyntax-only -x c - &>/dev/null
}

# need LIBRARY HEADER EXPRESSION
need() {
	compiles <<<"#include <$2>"$'\n'"int probe = sizeof($3);" || wanted+="${wanted:+ and }$1 or later"
}

# The build says better what is wrong with the compiler itself.
compiles <<<'#include <stdio.h>' || exit 0

need "libtracefs 1.6" tracefs.h '&tracefs_tracing_dir_is_mounted'
need "libtraceevent 1.7" kbuffer.h KBUFFER_ENDIAN_SAME_AS_HOST
need "json-c 0.14" json-c/json.h '&json_object_new_uint64'
# Before 0.8, XXH3 gave other values than those in recordings.
need "xxHash 0.8" xxhash.h 'char[XXH_VERSION_NUMBER >= 800 ? 1 : -1]'

[[ $wanted ]] || exit 0
echo "fpstat needs $wanted, and the headers here are older or missing: Debian 12 has new enough ones." >&2
exit 1
