#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# lint.sh [FILE|DIR...]: runs every linter that applies, and fails if any has a complaint.

# shellcheck source=lab.sh
. "$(dirname "$0")/lab.sh"
cd "$ROOT"

KERNEL_CODE='^(module|tests/guest/modules)/'
USER_CODE='^(user|tests/(unit|fuzz|tools|guest/tools|lab))/.*\.c$'

lint_format() {
	clang-format --dry-run --Werror "$@"
}

# Optimised, since some warnings come only from the optimiser.
lint_warnings() {
	local objects=("${@/%.c/.o}")

	make -s -k -j"$(nproc)" VARIANT=lint "${objects[@]/#/build/lint/}"
}

# The objects are those that lint_warnings has made.
lint_layers() {
	local file objects=()

	for file; do
		[[ $file != *.c ]] || objects+=("build/lint/${file%.c}.o")
	done
	python3 "$LAB/layers.py" user "$@" "${objects[@]}"
}

lint_cppcheck() {
	cppcheck --quiet -j"$(nproc)" --error-exitcode=1 --std=c11 --inline-suppr -Iuser -Imodule \
		-D__GNUC__ --enable=warning,performance,portability --template=gcc \
		--suppressions-list="$LAB/cppcheck.txt" "$@"
}

make_checkpatch() {
	unpack bookworm arm64 download package linux-source-6.12
	tar -xf package/usr/src/linux-source-6.12.tar.xz --strip-components=1 --wildcards \
		'*/scripts/checkpatch.pl' '*/scripts/spelling.txt' '*/scripts/const_structs.checkpatch'
	rm -rf package
}

lint_checkpatch() {
	# An out-of-tree module has to test versions.
	"$(cached checkpatch make_checkpatch)/scripts/checkpatch.pl" --no-tree --terse --no-summary \
		--show-types --ignore LINUX_VERSION_CODE,CONSTANT_COMPARISON --file "$@"
}

# strict_modules KERNEL MAKE_ARG...: anything that Kbuild prints is a complaint.
strict_modules() {
	local dir=$ROOT/build/lint/modules output

	use_kernel "$1"
	rm -rf "$dir"
	output=$(build_modules "$kernel" "$tools" "$dir" W=1 KCFLAGS=-Werror "${@:2}" 2>&1) ||
		output+=$'\n'"the build for $1 failed"
	[[ ! $output ]] || die "$output" 1
}

# The oldest kernel, whose headers sparse can read, and the newest.
lint_modules() {
	strict_modules 6.1 C=1
	strict_modules latest
}

lint_shell() {
	shellcheck --external-sources --source-path=SCRIPTDIR --source-path="$LAB" "$@"
}

lint_python() {
	flake8 --max-line-length 100 "$@"
}

lint_javascript() {
	NODE_PATH=/usr/share/nodejs eslint --no-eslintrc --config "$LAB/eslint.json" --format unix "$@"
}

# Debian has no package of it.
make_prettier() {
	command -v micromamba >/dev/null || die "Prettier needs micromamba; see docs/testing.md" 1
	micromamba create --yes --quiet --no-deps --override-channels --channel conda-forge \
		--prefix "$PWD/env" prettier=3.8.1
}

lint_prettier() {
	"$(cached prettier make_prettier)/env/bin/prettier" --config "$LAB/prettier.json" \
		--log-level warn --check "$@"
}

# The page's modules are one program, so all are checked together.
lint_types() {
	tsc --project "$LAB/tsconfig.json"
}

# lint NAME PATTERN: runs lint_NAME on the chosen files that match.
lint() {
	local files

	mapfile -t files < <(grep -E "$2" <<<"$chosen")
	((${#files[@]})) || return 0
	echo "lint: $1"
	# In the background only so that errexit holds inside.
	"lint_$1" "${files[@]}" &
	wait $! || failed+=("$1")
}

chosen=$(comm -23 <(git ls-files --cached --others --exclude-standard -- "$@" | sort -u) \
	<(git ls-files --deleted | sort) | grep -v -E '^tests/(data|fuzz/corpus)/') ||
	die "no file of the project matches: $*" 2
failed=()

lint format '\.[ch]$'
lint shell '\.(sh|bash)$|^(tests/vm|\.ci/run|tests/lab/guest/(init|as-user)|debian/.*\.(postinst|postrm))$'
lint python '\.py$'
lint javascript '\.m?js$'
lint prettier '\.(mjs|ts|css|html)$'
lint types '^user/.*\.(mjs|ts)$'
lint warnings "$USER_CODE"
lint layers '^user/.*\.[ch]$'
lint cppcheck "$USER_CODE"
lint checkpatch "$KERNEL_CODE.*\.[ch]$"
lint modules "$KERNEL_CODE|^Kbuild$"

((${#failed[@]} == 0)) || {
	echo "lint: complaints from ${failed[*]}"
	exit 1
}
