# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Compilers and kernels. A kernel's cache entry holds Image, build/ (for Kbuild),
# modules.cpio and, from Debian's packages, the Pi 3's device tree.

declare -A GCC_OF=([bookworm]=12 [trixie]=14)
GUEST_MODULES="virtio_mmio virtio_console 9pnet_virtio 9p virtio_blk ext4 binder_linux"
# The exit status when this host cannot run a guest; the tests then count a skip.
UNAVAILABLE=77

# relocate TOOLCHAIN HOME DIR...: makes the host programs under DIR use the loader and the
# libraries of TOOLCHAIN, which will live at HOME. So any host runs any suite's, with no chroot.
relocate() {
	local loader libraries program

	loader=$(cd "$1" && find lib/ usr/lib/ -maxdepth 2 -type f -name 'ld-linux*' -print -quit 2>/dev/null) || true
	libraries=${loader%/*}
	libraries=$2/${libraries#usr/}:$2/usr/${libraries#usr/}
	find "${@:3}" -type f -executable ! -name '*.so*' | while read -r program; do
		patchelf --print-interpreter "$program" &>/dev/null || continue
		patchelf --set-interpreter "$2/$loader" "$program"
		patchelf --force-rpath --set-rpath "$libraries" "$program"
	done
}

make_toolchain() {
	local release=$1 gcc=gcc-$2 host

	host=$(dpkg --print-architecture)
	[[ $host == arm64 ]] || gcc+=-aarch64-linux-gnu
	unpack "$release" "$host" install . "$gcc" libelf1 libssl3
	relocate . "$DEST" usr/bin/aarch64-linux-gnu-* usr/lib*/gcc*
	mkdir cross
	ln -sr usr/bin/aarch64-linux-gnu-* cross/
	ln -sfr "usr/bin/aarch64-linux-gnu-gcc-$2" cross/aarch64-linux-gnu-gcc
	rm -rf usr/share
}

# toolchain SUITE: the compiler that Debian built that suite's kernels with.
toolchain() {
	local release=${1%-backports}

	cached "gcc-$release" make_toolchain "$release" "${GCC_OF[$release]}"
}

# cross_make TOOLCHAIN ARG...
cross_make() {
	PATH=$1/cross:$PATH make -s -j"$(nproc)" ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- "${@:2}"
}

# dependencies SUITE PATTERN PACKAGE...
dependencies() {
	private_apt "$1" arm64 apt-cache depends --important "${@:3}" |
		sed -n "s/^ *|\?Depends: \($2\)$/\1/p" | sort -u
}

pack_modules() {
	local root=$1 release=$2 module file

	depmod -b "$root" "$release"
	mkdir -p "picked/lib/modules/$release"
	cp "$root/lib/modules/$release"/modules.{builtin*,order} "picked/lib/modules/$release"
	for module in $GUEST_MODULES; do
		modprobe -C /dev/null -d "$root" -S "$release" --show-depends "$module" 2>/dev/null || true
	done | awk '$1 == "insmod" { print $2 }' | sort -u | while read -r file; do
		xz -dcf "$file" >"picked/lib/modules/$release/$(basename "$file" .xz)"
	done
	depmod -b picked "$release"
	archive picked >modules.cpio
	rm -rf picked
}

make_debian_kernel() {
	local suite=$1 flavour=$2 tools=$3 image headers release

	image=$(dependencies "$suite" 'linux-image-[0-9].*' "linux-image-$flavour")
	release=${image#linux-image-}
	headers=linux-headers-$release
	# shellcheck disable=SC2046 # lists of packages
	{
		unpack "$suite" arm64 download image "$image" \
			$(dependencies "$suite" 'linux-\(binary\|modules\|base\)-[0-9].*' "$image")
		unpack "$suite" arm64 download . "$headers" \
			$(dependencies "$suite" 'linux-\(headers\|base\)-[0-9].*' "$headers")
		unpack "$suite" "$(dpkg --print-architecture)" download . \
			$(dependencies "$suite" 'linux-kbuild-.*' "$headers")
	}
	relocate "$tools" "$tools" usr/lib/linux-kbuild-*
	sed -i "s|/usr/src/|$DEST&|" "usr/src/$headers/Makefile"
	ln -s "usr/src/$headers" build

	[[ -d image/lib ]] || ln -s usr/lib image/lib
	find image -type f -name 'vmlinuz*' -exec cp {} Image \;
	find image -type f -name bcm2837-rpi-3-b.dtb -exec cp {} . \;
	pack_modules "$PWD/image" "$release"
	rm -rf image
}

make_source_kernel() {
	local suite=$1 series=$2 tools=$3 options=$4 lost

	"$LAB/packages.sh" install kernel-source
	unpack "$suite" arm64 download package "linux-source-$series"
	mkdir build
	tar -xf "package/usr/src/linux-source-$series.tar.xz" -C build --strip-components=1
	rm -rf package

	# KASAN doubles the time to compile, and this code touches no memory of the module's.
	find build/{block,crypto,drivers,io_uring,kernel/bpf,net} -name Makefile ! -path '*/char/*' \
		! -path '*/base/*' -exec sed -i '$a KASAN_SANITIZE := n' {} +

	say "building Linux $series, once; this takes some minutes"
	echo "$options" >build/wanted.config
	cross_make "$tools" -C build KCONFIG_ALLCONFIG=wanted.config allnoconfig
	lost=$(grep -v -x -F -f build/.config build/wanted.config) && die "Kconfig dropped: $lost"
	cross_make "$tools" -C build Image modules
	cp build/arch/arm64/boot/Image .
	touch modules.cpio
	# Keep only what building a module needs.
	find build -mindepth 1 -maxdepth 1 \( -type d -o -name '*vmlinux*' \) \
		! -name arch ! -name include ! -name scripts -exec rm -rf {} +
}

# kernel NAME SUITE FLAVOUR TOOLCHAIN
kernel() {
	case $3 in
	source:*)
		cached "linux-$1" make_source_kernel "$2" "${3#source:}" "$4" \
			"$(grep ^CONFIG_ "$LAB/$1.config")"
		;;
	*) cached "linux-$2-$3" make_debian_kernel "$2" "$3" "$4" ;;
	esac
}

# use_kernel NAME: readies that row of kernels.txt, and sets suite, machine, cpu, tools and kernel.
# shellcheck disable=SC2034 # for the caller
use_kernel() {
	local flavour

	read -r _ suite flavour machine cpu < <(awk -v name="$1" '$1 == name ""' "$LAB/kernels.txt") ||
		die "there is no kernel '$1'; try --help" 2
	command -v apt-get >/dev/null || die "guests come from Debian's packages, and need apt" "$UNAVAILABLE"
	"$LAB/packages.sh" install vm || die "QEMU or its tools are missing" "$UNAVAILABLE"
	tools=$(toolchain "$suite")
	kernel=$(kernel "$1" "$suite" "$flavour" "$tools")
}
