# SPDX-License-Identifier: GPL-2.0-or-later
"""The index of the kernel's functions that one run leaves for the next."""

import pytest
from sampling import LOAD

from harness.events import Events

pytestmark = [pytest.mark.vm(icount=True), pytest.mark.slow]
OF_THE_TOOL_ALONE = pytest.mark.kernels("6.12", only=True)

INDEX = "/run/fpstat/kernel.index"
RECORD = "fpstat record -o /tmp/p.fps -- sh -c 'echo chain 40 >/proc/workload'"


def expect_chain(guest, inner="wl_inner"):
    """Returns the frames of the workload's stack, outside the function that spins."""
    guest.run("cp /tmp/p.fps /share")
    stacks = {sample.frames[1:] for sample in Events(guest.share / "p.fps").samples
              if sample.names[:4] == ["wl_spin", inner, "wl_middle", "wl_outer"]}
    assert stacks and all("vfs_write" in [frame.name for frame in stack] for stack in stacks)
    return stacks


def record(guest, before="", inner="wl_inner"):
    """Returns the index's inode, which tells whether it was made anew."""
    inode = guest.run(f"{before}\n{RECORD}; stat -c %i {INDEX}").stdout
    expect_chain(guest, inner)
    return int(inode)


@pytest.mark.kernels("all")
@pytest.mark.stress_on("rt", "debug", "pi3", "16k")
def test_the_second_run_takes_its_names_from_the_first(guest):
    script = f"{LOAD} for run in 1 2; do {RECORD}; stat -c %i {INDEX}; done"
    first, second, report = guest.run(
        script + "; fpstat export --format folded /tmp/p.fps").stdout.split("\n", 2)
    assert first == second
    assert "vfs_write;" in report and "wl_outer;wl_middle;wl_inner;wl_spin" in report


@OF_THE_TOOL_ALONE
def test_it_spares_kallsyms_and_gives_what_that_would(guest):
    def bytes_read(before):
        return int(guest.run(f"{before}\n{RECORD}; grep rchar /proc/$$/io").stdout.split()[-1])

    guest.run(LOAD + "mkdir -p /run/fpstat")
    without = bytes_read("mount -t tmpfs -o ro,mode=700 none /run/fpstat")
    from_kallsyms = expect_chain(guest)
    record(guest, "umount /run/fpstat")
    assert bytes_read("") < 0.75 * without
    assert expect_chain(guest) == from_kallsyms


@pytest.mark.kernels("6.1", "rt", "debug", "16k", "latest")
@pytest.mark.stress_on("6.1", "rt", "debug", "16k", "latest")
def test_a_module_that_is_loaded_again_has_its_new_names(guest):
    """Its name, size and build id stay, and often its address."""
    guest.run("cp workload.ko /share")
    module = guest.share / "workload.ko"
    module.write_bytes(module.read_bytes().replace(b"wl_inner", b"wl_INNER"))
    first = record(guest, LOAD)
    assert record(guest, "rmmod workload; insmod /share/workload.ko", "wl_INNER") != first


@OF_THE_TOOL_ALONE
def test_another_boots_a_damaged_and_a_deleted_one_are_made_anew(guest):
    boot_id = "/proc/sys/kernel/random/boot_id"
    inodes = [record(guest, f"{LOAD} cat /proc/sys/kernel/random/uuid >/tmp/id\n"
                            f"mount --bind /tmp/id {boot_id}")]
    for before in (f"umount {boot_id}", "rm -r /run/fpstat",
                   f"echo wrong | dd of={INDEX} bs=1 seek=100000 conv=notrunc"):
        inodes.append(record(guest, before))
    assert len(set(inodes)) == 4


@OF_THE_TOOL_ALONE
def test_it_tells_nobody_where_the_kernel_is(guest):
    record(guest, LOAD)
    modes, *bases = guest.run(f"""
        cp {INDEX} /share; stat -c %a /run/fpstat {INDEX} | xargs
        head -n 1 /proc/kallsyms | cut -d ' ' -f 1; cut -d ' ' -f 6 /proc/modules
    """).stdout.splitlines()
    assert modes == "700 600"
    index = (guest.share / "kernel.index").read_bytes()
    for base in (int(base, 16) for base in bases):
        assert (base >> 24).to_bytes(5, "little") not in index
        assert b"%x" % (base >> 24) not in index

    hidden = guest.run(f"sysctl -qw kernel.kptr_restrict=2; {RECORD}", check=False)
    assert hidden.returncode == 1 and "kptr_restrict" in hidden.stderr


@OF_THE_TOOL_ALONE
def test_a_folder_that_others_can_write_in_is_not_used(guest):
    listing = guest.run(f"""{LOAD}
        rm -rf /run/fpstat; mkdir -m 777 /run/fpstat; {RECORD}; ls /run/fpstat; rmdir /run/fpstat
    """).stdout
    assert listing == ""
    expect_chain(guest)


@OF_THE_TOOL_ALONE
def test_a_full_folder_does_no_harm_and_keeps_no_part_of_it(guest):
    listing = guest.run(f"""{LOAD}
        mkdir -p /run/fpstat; mount -t tmpfs -o size=64k,mode=700 none /run/fpstat
        {RECORD}; ls /run/fpstat; umount /run/fpstat
    """).stdout
    assert listing == ""
    expect_chain(guest)


@pytest.mark.stress
@pytest.mark.kernels("6.12", "rt", "debug", only=True)
@pytest.mark.vm(icount=False)
def test_runs_that_start_while_modules_come_and_go_leave_a_true_index(guest):
    """Whatever they leave must be the file that a run in peace makes, or be replaced by it."""
    guest.run(LOAD + f"""
        {RECORD}; cp {INDEX} /tmp/true
        for round in $(seq 12); do
            rm {INDEX}
            fpstat record -o /tmp/a.fps -- sleep 0.2 &
            fpstat record -o /tmp/b.fps -- sleep 0.2 &
            for visit in $(seq $((round % 4))); do
                sleep 0.$((round % 10)); insmod visitor_a.ko ms=1; rmmod visitor_a
            done
            wait
            fpstat record -o /tmp/a.fps -- sleep 0.2
            cmp {INDEX} /tmp/true
        done
        [ "$(ls /run/fpstat)" = kernel.index ]
    """, timeout=3600)
