# SPDX-License-Identifier: GPL-2.0-or-later
"""What the records of tasks and jobs say, read as uapi/fpsample.h tells a reader to."""

import json
import shlex
import struct
from collections import namedtuple

import pytest
from sampling import LOAD, NOW_NS

MODULES, CAUSES, OWN_PIDS, TASKS, CGROUPS, JOBS = 4, 8, 16, 32, 64, 128
KERNEL, WORKER, FORKED = 1, 2, 4
ARGS_CUT, ANCESTORS_CUT, CGROUP_CUT, REAPED = 1, 2, 4, 8
WORK, SOFTIRQ, TIMER = range(3)
ASKED, BEGAN, ENDED, DEFERRED = range(4)
IN_TASK, IN_SOFTIRQ, IN_HARDIRQ = range(3)
DELAYED, PENDING = 1, 2
TASKLET_VECTOR = 6
NO_PID = 0xffffffff

Process = namedtuple("Process", "start_ns host_pid pid flags comm")
Task = namedtuple("Task", "process flags ancestors args cgroup")
Fork = namedtuple("Fork", "creator child")
Job = namedtuple("Job", "task key function kind step context flags irq callback")


def name_at(record, offset, size=16):
    return record[offset:offset + size].split(b"\0")[0].decode()


def process_at(record, offset):
    return Process(*struct.unpack_from("<QIII", record, offset), name_at(record, offset + 24))


def read_task(record):
    flags, _, at, count, size, args_at, args_size, cgroup_at, cgroup_size = struct.unpack_from(
        "<IQ7H", record, 84)
    return Task(process_at(record, 40), flags,
                [process_at(record, at + i * size) for i in range(count)],
                record[args_at:args_at + args_size].decode(),
                record[cgroup_at:cgroup_at + cgroup_size].decode())


def read_job(record, task, names):
    key, function, *fields, at = struct.unpack_from("<QQ4BH", record, 40)
    callback = struct.unpack_from("<Q", record, at + 32)[0] if at else None
    return Job(task, key, names.get(function), *fields, name_at(record, at + 4, 28) if at else None,
               names.get(callback))


def in_order(data):
    at, records = 0, []
    while at < len(data):
        kind, size, ring, time_ns = struct.unpack_from("<HHIQ", data, at)
        records.append((time_ns, at, kind, ring, data[at:at + size]))
        at += size
    return [record[2:] for record in sorted(records)]


class Records:
    """Those of a script's run, with each task looked up in its slot."""

    def __init__(self, guest, flags, script, wrapper="", hz=100):
        if flags & JOBS:
            # Loaded under the reader, which so learns its functions' names.
            flags, script = flags | MODULES, f"insmod workload.ko\n{script}\nrmmod workload"
        data = guest.run(f"""
            [ -e /dev/fpsample ] || insmod fpsample.ko
            {wrapper} records {hz} {flags} {shlex.quote(script)}
        """, text=False).stdout
        self.forks, self.gone, self.jobs, self.tasks, slots, names = [], [], [], [], {}, {}
        for kind, ring, record in in_order(data):
            slot = ring, record[20]
            if kind == 5:
                start, at = struct.unpack_from("<Q10xH", record, 16)
                names[start] = name_at(record, at, len(record))
            elif kind == 8:
                slots[slot] = read_task(record)
                self.tasks.append(slots[slot])
            elif kind == 9:
                self.forks.append(Fork(slots[slot], process_at(record, 40)))
            elif kind == 10:
                self.gone.append(struct.unpack_from("<QI", record, 16))
            elif kind == 11:
                self.jobs.append(read_job(record, slots.get(slot), names))

    def creators(self, word):
        """The task at each fork by a process with this argument."""
        return [fork.creator for fork in self.forks if word in fork.creator.args.split("\0")]


def with_cgroups(script):
    return f"""
        mkdir /tmp/cg; mount -t cgroup2 none /tmp/cg
        {script}
        find /tmp/cg -mindepth 1 -depth -type d -exec rmdir {{}} +; umount /tmp/cg
    """


@pytest.mark.kernels("all")
def test_a_task_is_described_again_whenever_it_changes(guest):
    """On one CPU, and the last exec changes neither the name nor where the arguments end."""
    guest.run("""cat >/tmp/life <<'END'
        /bin/true
        [ $1 = one ] || exit 0
        /bin/true
        echo $$ >/tmp/cg/a/b/cgroup.procs; /bin/true
        printf renamed >/proc/$$/comm; /bin/true
        printf sh >/proc/$$/comm; /bin/true
        exec /bin/sh /tmp/life two\nEND""")
    records = Records(guest, TASKS | CGROUPS, with_cgroups("""
        mkdir -p /tmp/cg/a/b
        taskset 1 linux64 -R /bin/sh -c 'exec /bin/sh /tmp/life one'
    """))
    life = records.creators("/tmp/life")
    one, two = "/bin/sh\0/tmp/life\0one\0", "/bin/sh\0/tmp/life\0two\0"
    assert [(task.process.comm, task.args, task.cgroup) for task in life] == [
        ("sh", one, "/"), ("sh", one, "/"), ("sh", one, "/a/b"), ("renamed", one, "/a/b"),
        ("sh", one, "/a/b"), ("sh", two, "/a/b")]
    assert life[0] is life[1]
    assert len({task.process[:3] for task in life}) == 1
    assert life[0].process[:2] in {fork.child[:2] for fork in records.forks}
    assert not any(task.flags or task.process.flags for task in life)
    assert life[0].ancestors[1].comm == "records" and life[0].ancestors[-1].pid == 1


def test_what_is_too_long_is_cut_and_flagged(guest):
    """The subshells have not touched their arguments, whose page fork has marked as old."""
    outer = f"/{'a' * 250}/{'b' * 250}"
    records = Records(guest, TASKS | CGROUPS, with_cgroups(f"""
        mkdir -p /tmp/cg{outer}/{'c' * 20}
        /bin/sh -c 'eval "$2"' deep {'x' * 200} '
            echo $$ >/tmp/cg{outer}/{'c' * 20}/cgroup.procs
            {'( ' * 18} /bin/true; : {'); :' * 18}'
    """))
    task = records.creators("deep")[-1]
    assert task.flags == ARGS_CUT | ANCESTORS_CUT | CGROUP_CUT and task.process.flags == FORKED
    assert task.args == '/bin/sh\0-c\0eval "$2"\0deep\0'.ljust(128, "x")
    assert task.cgroup == outer
    assert task.ancestors == [each.process for each in records.creators("deep")[-2:-18:-1]]


@pytest.mark.kernels("rt")
def test_a_process_is_gone_once(guest):
    records = Records(guest, TASKS, "/bin/sh -c '/bin/true; /bin/true; :' brief; sleep 2")
    children = [fork.child[:2] for fork in records.forks
                if fork.creator in records.creators("brief")]
    assert [records.gone.count(child) for child in children] == [1, 1]
    assert not any(task.cgroup for task in records.tasks)


@pytest.mark.vm(icount=True)
@pytest.mark.kernels("6.12", "debug", only=True)
def test_a_reaped_thread_follows_no_links_and_stays_in_its_process(guest, fpstat):
    """A thread reaps itself, and runs on for a moment. Some ticks fall into that."""
    job = "short-threads 3000"
    tasks = Records(guest, TASKS, job, hz=9973).tasks
    (pid,) = {task.process.host_pid for task in tasks if task.process.comm == "short-threads"}
    reaped = [task for task in tasks if task.flags & REAPED and task.process.host_pid == pid]
    assert {(task.process.start_ns, task.process.comm, len(task.ancestors))
            for task in reaped} == {(0, "brief", 0)}

    guest.run(f"fpstat record -F 9973 -o /share/p.fps -- {job}")
    report = fpstat("report", "--json", "-g", "pid", "--task", "brief", "--context", "task,user",
                    guest.share / "p.fps")
    assert [row.get("command") for row in json.loads(report.stdout)["by_pid"]] == [job]


def test_tasks_outside_the_readers_pid_namespace_are_told_apart(guest):
    records = Records(guest, TASKS | JOBS | OWN_PIDS, "echo queue 3 100 1 >/proc/workload",
                      wrapper="unshare -pf")
    reader = records.forks[0].creator
    assert reader.process.pid == 1 != reader.process.host_pid
    assert {each.pid for each in reader.ancestors} == {NO_PID}
    assert records.forks[0].child.pid == 2
    workers = [job.task.process for job in records.jobs
               if job.function == "wl_job" and job.step == BEGAN]
    assert [(each.pid, each.flags & WORKER) for each in workers] == [(NO_PID, WORKER)] * 3


def steps(records, *functions):
    return [(job.function, job.step, job.context, job.flags) for job in records.jobs
            if job.function in functions and job.step != ENDED]


@pytest.mark.vm(icount=True)
@pytest.mark.kernels("all")
def test_each_job_says_who_asked(guest):
    began = "wl_job", BEGAN, IN_TASK, 0
    records = Records(guest, TASKS | JOBS | CAUSES, """
        for how in 0 1 2 3 4; do echo queue 1 100 $how >/proc/workload; done
        echo softtimer 100 >/proc/workload
    """)
    assert steps(records, "wl_job", "wl_relay", "wl_wheel", "wl_soft_timer") == [
        ("wl_job", ASKED, IN_TASK, 0), began,
        ("wl_job", ASKED, IN_TASK, 0), began,
        ("wl_job", DEFERRED, IN_TASK, 0), ("wl_job", ASKED, IN_SOFTIRQ, DELAYED), began,
        ("wl_relay", ASKED, IN_TASK, 0), ("wl_relay", BEGAN, IN_TASK, 0),
        ("wl_job", ASKED, IN_TASK, 0), began,
        ("wl_wheel", BEGAN, IN_SOFTIRQ, 0), ("wl_job", ASKED, IN_SOFTIRQ, 0), began,
        ("wl_soft_timer", BEGAN, IN_SOFTIRQ, 0)]
    asked, start, end = [job for job in records.jobs if job.function == "wl_job"][:3]
    assert asked.task.process.comm == "sh" and asked.key == start.key == end.key
    assert end.step == ENDED and end.task.process.flags & (KERNEL | WORKER) == KERNEL | WORKER
    for timer in (job for job in records.jobs if job.function in ("wl_wheel", "wl_soft_timer")):
        assert [job.step for job in records.jobs
                if (job.kind, job.key) == (TIMER, timer.key)][-2:] == [BEGAN, ENDED]

    script = """
        echo timerqueues 50 0 5000 >/proc/workload
        for how in 0 1; do echo defer 50 0 5000 $how >/proc/workload; done
    """
    for flags, askers in (CAUSES, {"wl_set_off", "wl_asker"}), (0, {None}):
        jobs = Records(guest, JOBS | flags, script).jobs
        asked = [job for job in jobs if job.function == "wl_job" and job.step == ASKED]
        assert {(job.context, job.callback or job.irq) for job in asked} == {
            (IN_HARDIRQ, asker) for asker in askers}
        assert {(job.step, job.context, job.irq) for job in jobs
                if (job.kind, job.key) == (SOFTIRQ, TASKLET_VECTOR)} >= {
            (ASKED, IN_HARDIRQ, "wl_asker" if flags else None), (BEGAN, IN_SOFTIRQ, None),
            (ENDED, IN_SOFTIRQ, None)}


@pytest.mark.kernels("rt")
def test_a_softirq_that_is_asked_for_twice_is_pending(guest):
    jobs = Records(guest, TASKS | JOBS, "echo twotasklets 2 >/proc/workload").jobs
    assert [(job.step, job.flags) for job in jobs
            if (job.kind, job.key) == (SOFTIRQ, TASKLET_VECTOR)] == [
        (ASKED, 0), (ASKED, PENDING), (BEGAN, 0), (ENDED, 0)] * 2


def test_a_full_ring_never_leaves_a_task_undescribed(guest):
    """account checks each record against its slot. It reads nothing for the first half."""
    sums = json.loads(guest.run(LOAD + f"""
        taskset 1 sh -c 'while :; do printf $((name += 1)) >/proc/$$/comm; done' &
        account 1000 997 {TASKS | CGROUPS | JOBS} 4 500 | tail -n 1
    """).stdout)
    assert min(sums[key] for key in ("full", "lost_jobs", "descriptions", "samples", "jobs")) > 0


@pytest.mark.vm(icount=True)
@pytest.mark.kernels("6.12", only=True)
def test_a_storm_of_softirqs_sets_the_probes_to_rest(guest):
    count = 500000
    storm = f"{NOW_NS}; echo tasklets {count} >/proc/workload; {NOW_NS}"
    *times, sums = guest.run(LOAD + f"""
        {storm}
        account 0 100 {TASKS | JOBS} 16384 >/tmp/sums &
        until [ -s /tmp/sums ]; do sleep 0.1; done
        {storm}
        kill $!; wait $!; tail -n 1 /tmp/sums
    """).stdout.splitlines()
    sums = json.loads(sums)
    plain_ns, probed_ns = (int(end) - int(start) for start, end in zip(times[::2], times[1::2]))
    assert 3 * count <= sums["jobs"] + sums["lost_jobs"] < 3.01 * count
    assert 0 < sums["jobs"] < 0.12 * 3 * count and not sums["full"]
    # Even at rest, three tracepoints are much beside a tasklet that does nothing.
    assert probed_ns < 1.8 * plain_ns


@pytest.mark.stress
@pytest.mark.kernels("bare", only=True)
def test_a_kernel_without_cgroups_says_so(guest):
    guest.run(LOAD + "test ! -e /proc/cgroups")
    [task] = Records(guest, TASKS, "/bin/sh -c '/bin/true; :' bare").creators("bare")
    assert task.ancestors and not task.cgroup
    guest.run("fpstat record -o /tmp/bare.fps -- sh -c 'echo chain 300 >/proc/workload'")
    assert json.loads(guest.run("fpstat report -g pid --json /tmp/bare.fps").stdout)["by_pid"]
    for command in "top -g cgroup -d 1", "report -g cgroup /tmp/bare.fps":
        result = guest.run(f"fpstat {command}", check=False)
        assert result.returncode == 1 and not result.stdout
        assert "without cgroups" in result.stderr and "use -g pid" in result.stderr
