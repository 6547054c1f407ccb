# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# The guest's files: a cached base, and what is built from the checkout.

# The same on every host, so that results are too.
GUEST_SUITE=bookworm

archive() {
	(cd "$1" && find . -mindepth 1 | cpio --quiet -o -H newc -R 0:0)
}

# add_libraries SYSROOT DIR BASE FILE...: copies to DIR/lib what FILEs load and BASE/lib lacks.
add_libraries() {
	local name file added=()

	mkdir -p "$2/lib"
	for name in $(readelf -d "${@:4}" 2>/dev/null | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | sort -u); do
		[[ ! -e $2/lib/$name && ! -e $3/lib/$name ]] || continue
		for file in "$1"/{,usr/}lib/{aarch64-linux-gnu/,}"$name" ""; do
			[[ ! -e $file ]] || break
		done
		cp -L "${file:?no $name for arm64}" "$2/lib/"
		added+=("$2/lib/$name")
	done
	((${#added[@]} == 0)) || add_libraries "$1" "$2" "$3" "${added[@]}"
}

make_sysroot() {
	unpack "$GUEST_SUITE" arm64 install . libc6-dev "$@"
}

sysroot() {
	# shellcheck disable=SC2046 # a list of packages
	cached sysroot make_sysroot uthash-dev $("$LAB/packages.sh" list libraries)
}

make_base() {
	# Static, because loading libraries is half the cost of a small command.
	unpack "$GUEST_SUITE" arm64 install all busybox-static linux-perf stress-ng ncurses-base \
		libc-bin util-linux
	mkdir -p root/{bin,dev,etc,proc,root,run,share,sys,tmp,usr/{bin,lib/locale}}
	cp all/bin/busybox root/bin/
	ln -s busybox root/bin/sh
	cp all/usr/bin/{perf,stress-ng,setpriv} root/usr/bin/
	add_libraries all root root root/usr/bin/* all/usr/lib/aarch64-linux-gnu/libstdc++.so.6
	cp -r all/lib/terminfo root/lib/
	cp -r all/usr/lib/locale/C.utf8 root/usr/lib/locale/
	printf '%s\n' root:x:0:0::/root:/bin/sh user:x:1000:1000::/tmp:/bin/sh \
		nobody:x:65534:65534::/:/bin/sh >root/etc/passwd
	printf '%s\n' root:x:0: user:x:1000: nogroup:x:65534: >root/etc/group
	echo '127.0.0.1 localhost' >root/etc/hosts
	chmod -R a+rX root
	archive root >root.cpio
	rm -rf all
}

# The programs of one more package, with their libraries.
make_extra() {
	local base=$1 package=$2

	unpack "$GUEST_SUITE" arm64 install all "$package"
	unpack "$GUEST_SUITE" arm64 download own "$package"
	mkdir -p root/usr/bin
	find own -path '*bin/*' ! -type d -exec cp -a -t root/usr/bin {} +
	add_libraries all root "$base/root" root/usr/bin/*
	archive root >root.cpio
	rm -rf all own root
}

# kbuild KERNEL TOOLCHAIN DIR ARG...
kbuild() {
	cross_make "$2" -C "$1/build" M="$3" CONFIG_DEBUG_INFO_BTF_MODULES= \
		PAHOLE=/nonexistent CONFIG_PAHOLE_VERSION=0 "${@:4}" modules >&2
}

module_sources() {
	find Kbuild module tests/guest/modules \( -name '*.[chS]' -o -name Kbuild \) \
		! -name '*.mod.c' | sort
}

# build_modules KERNEL TOOLCHAIN DIR ARG...: Kbuild writes beside the sources, so it gets a copy.
build_modules() {
	local dir=$3 state

	state=$({ echo "$1"; module_sources | xargs sha256sum; } | digest)
	[[ ! -e $dir/built-$state ]] || return 0
	mkdir -p "$dir"
	find "$dir" \( -name '*.ko' -o -name 'built-*' -o -name '*.[chS]' \) -delete
	module_sources | xargs cp -p --parents -t "$dir"
	kbuild "$1" "$2" "$dir" "${@:4}"
	kbuild "$1" "$2" "$dir/tests/guest/modules" "${@:4}"
	touch "$dir/built-$state"
}

build_programs() {
	local tools sysroot

	tools=$(toolchain "$GUEST_SUITE")
	sysroot=$(sysroot)
	env -u CFLAGS -u CPPFLAGS -u LDFLAGS PATH="$tools/cross:$PATH" \
		make -s -j"$(nproc)" VARIANT=arm64 SYSROOT="$sysroot" guest-programs >&2
}

# stage DIR BASE MODULES: fills DIR with what comes from the checkout.
stage() {
	local source

	mkdir -p "$1"/{usr/bin,work}
	cp "$LAB/guest/init" "$1/"
	cp build/arm64/{fpstat,relay} "$LAB/guest/as-user" "$1/usr/bin/"
	for source in tests/guest/tools/*.c; do
		cp "build/arm64/guest-tools/$(basename "$source" .c)" "$1/usr/bin/"
	done
	find "$3" -name '*.ko' -exec cp -t "$1/work" {} +
	add_libraries "$(sysroot)" "$1" "$2/root" "$1"/usr/bin/*
}
