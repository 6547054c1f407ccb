# SPDX-License-Identifier: GPL-2.0-or-later
"""Following the real Binder driver, with the peers in tools/binder-peers.c."""

import json

import pytest

INSTANCES = "/sys/kernel/tracing/instances"
SET_UP = """
insmod fpsample.ko
if grep -qw binder /proc/filesystems; then
    mkdir -p /run/binderfs
    [ -e /run/binderfs/binder ] || mount -t binder binder /run/binderfs
    peers="binder-peers /run/binderfs/binder"
else
    modprobe binder_linux
    peers="binder-peers /dev/binder"
fi
# Starts fpstat, and returns once it is tracing.
follow() {
    rm -f /tmp/following
    fpstat "$@" -- sh -c 'touch /tmp/following; exec sleep 1000' &
    until [ -e /tmp/following ]; do kill -0 $!; sleep 0.1; done
}
"""
# For what the module has no part in.
only_once = pytest.mark.kernels("6.12", only=True)


def run(guest, script, **options):
    return guest.run(SET_UP + script, **options)


def samples_by_client(guest, *clients):
    script = "".join(f"fpstat export --format folded --client {client} /tmp/p.fps | "
                     "awk '{ n += $NF } END { print n + 0 }'\n" for client in clients)
    return [int(count) for count in guest.run(script).stdout.split()]


@pytest.mark.kernels("all")
@pytest.mark.stress_on("16k", "pi3")
def test_every_scenario_live_and_as_the_kernels_text(guest):
    live = json.loads(run(guest, """
        cd /sys/kernel/tracing
        echo >trace
        echo 1 >events/binder/enable
        fpstat binder --json --slowest 100 -- $peers scenarios
        echo 0 >events/binder/enable
        cp trace /tmp/trace.txt""").stdout)
    text = json.loads(guest.run("fpstat binder --json --slowest 100 /tmp/trace.txt").stdout)

    for result in live, text:
        totals = result["totals"]
        assert [totals[key] for key in ("sync", "oneway", "replies", "pairs")] == [16, 10, 12, 11]
        assert totals["outcomes"] == dict(unknown=0, unfinished=0, replied=11, delivered=9,
                                          failed=4, dead=2, frozen=1, caller_died=1)
        # 6.3, "binder: return pending info for frozen async txns".
        assert (totals["spam"], totals["pending_frozen"]) == (1, guest.version >= (6, 3))
        assert totals["gaps"] == totals["unmatched"] == totals["received_unknown"] == 0
        assert sorted((call["client"]["name"], call["outcome"], call["progress"])
                      for call in result["slowest"]
                      if call["outcome"] not in ("replied", "delivered")) == [
            ("client", "failed", "refused"), ("client", "failed", "sent"),
            ("client", "failed", "sent"), ("client", "failed", "served"),
            ("client", "frozen", "sent"), ("quitter", "caller_died", "served"),
            ("widow", "dead", "received"), ("widow", "dead", "refused")]
        callback, = (inner for call in result["slowest"] for inner in call["nested"])
        assert (callback["client"]["name"], callback["server"]["name"]) == ("server", "client")
    assert sum(row["request_bytes"] for row in live["calls"]) == \
        sum(row["request_bytes"] for row in text["calls"]) > 7 * 8192


@pytest.mark.vm(icount=True)
def test_two_clients_are_charged_three_to_one(guest):
    run(guest, "fpstat record --binder -F 4000 -o /tmp/p.fps -- $peers share 100")
    heavy, light = samples_by_client(guest, "heavy --task server", "light --task server")
    print(f"heavy {heavy}, light {light}")
    assert light > 200
    assert heavy / light == pytest.approx(3, rel=0.1)


def test_a_recording_charges_a_chain_to_its_first_client(guest):
    run(guest, "fpstat record --binder -o /tmp/p.fps -- $peers relay 200")
    for_origin, for_server = samples_by_client(guest, "origin --task backend", "server")
    assert for_origin > 0 and for_server == 0
    calls = json.loads(guest.run("fpstat binder --json /tmp/p.fps").stdout)["calls"]
    assert {(row["client"], row["server"]): row["outcomes"]["replied"] for row in calls} == {
        ("origin", "server"): 200, ("server", "backend"): 200, ("backend", "server"): 1}


@only_once
def test_lost_events_are_stated_and_tracking_resumes(guest):
    result = json.loads(run(guest, f"""
        follow binder --json
        echo 1 >{INSTANCES}/fpstat-$!/buffer_size_kb
        kill -STOP $!
        $peers flood 1000
        echo 1024 >{INSTANCES}/fpstat-$!/buffer_size_kb
        $peers relay 3
        kill -CONT $!
        kill $!
        wait""").stdout)
    assert result["totals"]["gaps"] and result["totals"]["pairs"] < 1000
    after, = (row for row in result["calls"] if row["client"] == "origin")
    assert after["outcomes"]["replied"] == 3


@only_once
def test_only_a_killed_runs_instance_is_cleared(guest):
    run(guest, f"""
        settings() {{ (cd {INSTANCES}/..; cat tracing_on trace_clock set_event trace_options); }}
        settings >/tmp/before
        mkdir {INSTANCES}/other
        follow binder; alive=$!
        follow binder; killed=$!
        kill -KILL $killed
        wait $killed || true
        [ "$(cat {INSTANCES}/fpstat-$killed/tracing_on)" = 0 ]
        fpstat binder -- true
        [ "$(ls {INSTANCES} | xargs)" = "fpstat-$alive other" ]
        kill $alive
        wait $alive
        rmdir {INSTANCES}/other
        [ -z "$(ls {INSTANCES})" ]
        settings | cmp - /tmp/before""")


@only_once
def test_tracefs_is_mounted_for_the_run_alone(guest):
    output = run(guest, """
        umount /sys/kernel/debug/tracing || true
        umount /sys/kernel/debug /sys/kernel/tracing
        fpstat binder -- $peers flood 3
        grep -c tracefs /proc/mounts || true
        mount -t tracefs tracefs /sys/kernel/tracing
        mount -t debugfs debugfs /sys/kernel/debug""").stdout
    assert "Answered: 3," in output and output.endswith("\n0\n")


@only_once
def test_without_root_the_remedy_is_named(guest):
    result = run(guest, "as-user fpstat binder -d 1", check=False)
    assert result.returncode and "as root" in result.stderr


def test_runs_come_and_go_while_peers_die_and_cpus_are_unplugged(guest, stress_scale):
    guest.require("hotplug")
    output = run(guest, f"""
        follow binder --json -o /tmp/all.json; all=$!
        for round in $(seq {stress_scale(2, 10)}); do
            follow record --binder -o /tmp/p.fps; passing=$!
            $peers relay 100000 2>/dev/null &
            echo $((round % 2 == 0)) >/sys/devices/system/cpu/cpu1/online
            sleep 0.3
            kill -KILL $!
            wait $! || true
            $peers flood 20
            kill -$((round % 2 ? 9 : 15)) $passing
            wait $passing || true
        done
        kill $all
        wait $all
        [ -z "$(ls {INSTANCES})" ]
        cat /tmp/all.json""", timeout=1800).stdout
    result = json.loads(output)
    assert sum(row["outcomes"]["replied"] for row in result["calls"]
               if row["client"] == "client") == 20 * stress_scale(2, 10)
    assert result["totals"]["outcomes"]["unfinished"] == 0
