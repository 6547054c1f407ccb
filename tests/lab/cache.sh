# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# The cache, and Debian packages unpacked into it. Nothing here changes the host.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/fpsample

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$1"
	exit "${2:-125}"
}

digest() {
	sha256sum | cut -c 1-12
}

# locked FILE COMMAND...
locked() (
	mkdir -p "$(dirname "$1")"
	exec {lock}>"$1"
	flock "$lock"
	"${@:2}"
)

# names_in FUNCTION...: the functions and GUEST_ settings that their text names.
names_in() {
	declare -f "$@" | tr -cs 'A-Za-z0-9_./-' '\n' |
		grep -xF "$(compgen -A function; compgen -v GUEST_)" | LC_ALL=C sort -u
}

# whole_text FUNCTION: its text, with that of all that it uses, however indirectly.
whole_text() {
	local names=("$1") count=0 name

	while ((count < ${#names[@]})); do
		count=${#names[@]}
		mapfile -t names < <(names_in "${names[@]}")
	done
	for name in "${names[@]}"; do
		declare -f "$name" || declare -p "$name"
	done
}

# cached NAME RECIPE ARG...: prints the folder that RECIPE has filled, running it if need be.
# RECIPE starts in an empty folder, which is renamed to $DEST once it has succeeded.
# A change to its whole text or its arguments makes a new entry.
cached() {
	local DEST

	DEST=$CACHE/$1-$({ whole_text "$2"; echo "${@:3}"; } | digest)
	[[ -d $DEST ]] || locked "$DEST.lock" fill_entry "$@" >&2 </dev/null
	echo "$DEST"
}

fill_entry() {
	[[ ! -d $DEST ]] || return 0
	say "preparing $1 in $CACHE"
	rm -rf "$DEST.new"
	mkdir "$DEST.new"
	cd "$DEST.new" || return
	"${@:2}"
	mv "$DEST.new" "$DEST"
}

# mirror LABEL: where the host gets that Debian archive from, if it does.
mirror() {
	# shellcheck disable=SC2016 # apt expands this
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n '1s|/$||p'
}

default_mirror() {
	"$LAB/packages.sh" install +mmdebstrap
	mmdebstrap --dry-run --verbose --variant=custom bookworm /dev/null 2>&1 |
		sed -n 's/^Get:[0-9]* \([^ ]*\) bookworm InRelease.*/\1/p' | sed -n 1p
}

apt_sources() {
	local release=${1%-backports} main security
	local deb="deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"

	main=$(mirror Debian)
	[[ $main ]] || main=$(default_mirror)
	security=$(mirror Debian-Security)
	echo "$deb $main $release main"
	echo "$deb ${security:-$main-security} $release-security main"
	[[ $1 == "$release" ]] || echo "$deb $main $1 main"
}

# Point releases leave the archive, so lists that are hours old are fetched again.
apt_refresh() {
	local suite=$1 arch=$2 dir=$3

	[[ ! $(find "$dir/fresh" -mmin -240 2>/dev/null) ]] || return 0
	mkdir -p "$dir"/{lists/partial,cache/archives/partial,none}
	touch "$dir/status"
	apt_sources "$suite" >"$dir/sources.list"
	cat >"$dir/apt.conf" <<-EOF
		#clear APT::Architectures;
		#clear APT::Update;
		#clear APT::Default-Release;
		APT { Architecture "$arch"; Architectures { "$arch"; }; Install-Recommends "false"; };
		APT::Sandbox::User "$(id -un)";
		Acquire { Languages "none"; Retries "3"; IndexTargets::deb::Contents-deb::DefaultEnabled "false"; };
		Debug::NoLocking "true";
		Dir::State { lists "$dir/lists"; status "$dir/status"; extended_states "$dir/states"; };
		Dir::Cache "$dir/cache";
		Dir::Cache { pkgcache "pkgcache.bin"; srcpkgcache "srcpkgcache.bin"; };
		Dir::Etc { sourcelist "$dir/sources.list"; sourceparts "$dir/none"; };
		Dir::Etc { preferences "$dir/status"; preferencesparts "$dir/none"; };
	EOF
	apt-get -c "$dir/apt.conf" -qq --error-on=any update >&2 ||
		die "cannot reach Debian's archive for $suite; check the network and apt's settings"
	touch "$dir/fresh"
}

# private_apt SUITE ARCH apt-get|apt-cache ARG...
private_apt() {
	local dir=$CACHE/apt/$1-$2 target=()

	locked "$dir.lock" apt_refresh "$1" "$2" "$dir"
	[[ $1 != *-backports ]] || target=(-t "$1")
	"$3" -c "$dir/apt.conf" "${target[@]}" "${@:4}"
}

# download SUITE ARCH download|install DIR PACKAGE...: "install" takes the dependencies too.
download() (
	say "fetching from $1 for $2: ${*:5}"
	mkdir -p "$4/partial"
	cd "$4" || return
	private_apt "$1" "$2" apt-get -qq -y -o "Dir::Cache::archives=$PWD" --download-only "$3" \
		"${@:5}" >/dev/null
)

# The same, but DIR gets the packages' files.
unpack() {
	download "${@:1:3}" "$4/.debs" "${@:5}"
	find "$4/.debs" -name '*.deb' -print0 | xargs -0 -P "$(nproc)" -I {} dpkg-deb -x {} "$4"
	rm -rf "$4/.debs"
	confine_links "$4"
}

# Makes absolute symbolic links point into the tree instead of at the host.
confine_links() {
	local link target

	find "$1" -type l -lname '/*' -printf '%p\t%l\n' | while IFS=$'\t' read -r link target; do
		ln -sfn "$(realpath -ms --relative-to="${link%/*}" "$1$target")" "$link"
	done
}
