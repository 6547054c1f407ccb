#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
#
# In a guest, with workload.ko loaded: the busy home server of docs/guide.md. It lays out cgroups as
# systemd would, and leaves two services running.
set -e

[ -e /sys/fs/cgroup/cgroup.procs ] || mount -t cgroup2 none /sys/fs/cgroup
mkdir -p /srv/photos
seq 3000 >/srv/photos/1.raw

cat >/srv/thumbnails.sh <<'END'
while :; do
	gzip -9 </srv/photos/1.raw | sha256sum >/dev/null
	echo queue 1 2000 >/proc/workload
done
END
cat >/srv/sensors.sh <<'END'
while sleep 0.05; do
	sha256sum /srv/photos/1.raw >/dev/null
done
END

# service UNIT COMMAND...
service() {
	cgroup=/sys/fs/cgroup/system.slice/$1
	shift
	mkdir -p "$cgroup"
	(echo 0 >"$cgroup/cgroup.procs" && exec "$@") </dev/null >/dev/null 2>&1 &
}

service cron.service sh /srv/thumbnails.sh
service sensors.service sh /srv/sensors.sh
