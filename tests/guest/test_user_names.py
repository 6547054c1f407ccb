# SPDX-License-Identifier: GPL-2.0-or-later
"""
Code gets its own file's names, and never another's, however processes and files come and go. The
recordings are read on the host, where none of the programs are.
"""

import pytest

from guest.user_programs import GCC, INSTALL, START, compile_to, user_frames, user_stack
from harness.events import Events

pytestmark = pytest.mark.kernels("6.12", only=True)
icount = pytest.mark.vm(icount=True)

# Long enough for fpstat to have seen a mapping. See programs/named.c for the programs' steps.
SETTLE = "sleep 1"
SETUP = f"""
    insmod fpsample.ko; {INSTALL}; cd /tmp; PATH=$PATH:/tmp/bin
    cat >functions <<'END'
    # contain ROOT COMMAND...: with ROOT's /tmp, in new mount and pid namespaces.
    contain() {{
        root=$1; shift
        unshare -mpf sh -ec "mount --bind $root /tmp; cd /; exec $*"
    }}
    # write_map FILE NAME
    write_map() {{ echo "10000000 c $2" >$1; }}
END
    . ./functions
"""
BEFORE = """
    for name in early deleted-early replaced-early; do
        cp bin/alpha p-$name; ./p-$name touch $name.runs await go spin $name await end &
        until [ -e $name.runs ]; do sleep 0.01; done
    done
    rm p-deleted-early; cp bin/omega new; mv new p-replaced-early
"""
DURING = f"""
    . ./functions; touch go
    for turn in 1 2 3; do alpha spin brief-alpha; omega spin brief-omega; done
    alpha spin before-exec exec bin/omega spin after-exec
    alpha fork spin forked fork exec bin/omega spin forked-exec
    alpha open first-library bin/libgamma.so open next-library bin/libdelta.so >addresses

    cp bin/alpha doomed; ./doomed touch deleted.runs await end spin deleted &
    until [ -e deleted.runs ]; do sleep 0.01; done; rm doomed

    mkdir box; cp bin/alpha box/program; cp bin/omega program; ./program spin outside
    contain /tmp/box /tmp/program spin contained jit contained-jit await /tmp/end &
    write_map box/perf-1.map inside; write_map perf-1.map forged

    for id in "" -no-id; do
        cp bin/alpha$id renamed$id; ./renamed$id spin renamed1$id
        cp bin/alpha$id written$id; ./written$id spin written1$id
    done
    {SETTLE}
    for id in "" -no-id; do
        cp bin/omega$id new; mv new renamed$id; ./renamed$id spin renamed2$id
        cat bin/omega$id >written$id; ./written$id spin written2$id

        cp bin/alpha$id hasty$id; ./hasty$id spin hasty1$id
        cat bin/omega$id >hasty$id; ./hasty$id spin hasty2$id
        cp bin/alpha$id box/brief$id; cp bin/omega$id brief$id
        contain /tmp/box /tmp/brief$id spin boxed$id
    done

    jit() {{ as-user alpha await maps jit $1 await end & map=perf-$!.map; }}
    write_map secret forged; chmod 600 secret
    jit own-map; write_map $map "py::busy:a b.py"; chown user $map
    jit no-map
    jit fifo; mkfifo $map; chown user $map
    jit link; ln -s secret $map; chown -h user $map
    jit hard-link; ln secret $map
    jit strangers; write_map $map forged; chown nobody $map
    touch maps; {SETTLE}; touch end box/end; wait; {SETTLE}
"""


def build(guest):
    for name in "alpha", "omega":
        flags = *GCC, "-no-pie", f"-DNAME={name}"
        compile_to(guest.share / "bin" / name, "named.c", *flags)
        compile_to(guest.share / f"bin/{name}-no-id", "named.c", *flags, "-Wl,--build-id=none")
    for name in "gamma", "delta":
        compile_to(guest.share / f"bin/lib{name}.so", "named.c", *GCC, "-shared", "-fPIC",
                   f"-DNAME={name}_work")


class Run:
    def __init__(self, guest):
        self.samples = Events(guest.run("cat /tmp/p.fps", text=False).stdout).samples

    def busy(self, task):
        """The task's samples in user code, but for any in the call that names it."""
        found = [sample for sample in self.samples if sample.task == task and
                 sample.context == "user" and not user_stack(sample).startswith(("prctl", "plt"))]
        assert len(found) >= 3, task
        return [sample for sample in found if not user_stack(sample).startswith("main ")]

    def stacks(self, task):
        return set(map(user_stack, self.busy(task)))

    def leaves(self, task):
        return {user_frames(sample)[0] for sample in self.busy(task)}

    def expect(self, **functions):
        for task, function in functions.items():
            assert self.stacks(task.replace("_", "-")) == {f"{function} {START}"}, task


@pytest.fixture
def run(guest, runs={}):
    if guest.kernel not in runs:
        build(guest)
        (guest.share / "bin/during").write_text(DURING)
        addresses = guest.run(f"""
            {SETUP}{BEFORE}
            fpstat record --user -F 2000 -o p.fps -- sh -e bin/during
            cat addresses
        """).stdout.split()
        assert len(addresses) == 2 and len(set(addresses)) == 1
        runs[guest.kernel] = Run(guest)
    return runs[guest.kernel]


@icount
def test_short_lived_processes_have_names(guest, run):
    run.expect(brief_alpha="alpha", brief_omega="omega")


@icount
def test_exec_and_fork_are_followed(guest, run):
    run.expect(before_exec="alpha", after_exec="omega", forked="alpha", forked_exec="omega")
    before, after = ({sample.frames[1].address for sample in run.busy(task)}
                     for task in ("before-exec", "after-exec"))
    assert before == after


@icount
def test_a_library_does_not_inherit_names_with_an_address(guest, run):
    run.expect(first_library="gamma_work", next_library="delta_work")
    assert run.leaves("next-library") == {("delta_work", "libdelta.so")}


@icount
def test_processes_that_started_earlier_have_names(guest, run):
    run.expect(early="alpha", deleted_early="alpha", replaced_early="alpha")


@icount
def test_deleted_replaced_and_overwritten_programs_keep_their_names(guest, run):
    run.expect(deleted="alpha")
    for way in "renamed", "written":
        for kind in "", "-no-id":
            run.expect(**{f"{way}1{kind}": "alpha", f"{way}2{kind}": "omega"})


@icount
def test_a_container_has_its_own_files(guest, run):
    run.expect(outside="omega", contained="alpha")
    assert run.leaves("contained-jit") == {("inside", "[jit]")}


@icount
def test_a_file_that_went_too_soon_never_gets_its_successors_names(guest, run):
    for kind in "", "-no-id":
        run.expect(**{f"hasty2{kind}": "omega"})
        for task in f"hasty1{kind}", f"boxed{kind}":
            assert not [stack for stack in run.stacks(task) if "omega" in stack], task


@icount
def test_generated_code_is_named_only_by_its_owners_map(guest, run):
    run.expect(own_map="py::busy:a b.py")
    for task in "no-map", "fifo", "link", "hard-link", "strangers":
        for function, file in run.leaves(task):
            assert "forged" not in function and file == "[jit]", task


@icount
def test_fpstat_in_a_pid_namespace_names_its_own_processes(guest):
    """Outside, the pids that it knows are those of other processes."""
    build(guest)
    guest.run(SETUP + """
        omega await go spin stranger touch done &
        unshare -mpf --mount-proc sh -ec '
            alpha touch runs await go spin early touch spun await end &
            until [ -e runs ]; do sleep 0.01; done
            fpstat record --user -F 2000 -o p.fps -- omega touch go spin late await done await spun'
    """)
    run = Run(guest)
    run.expect(early="alpha", late="omega")
    assert not [stack for stack in run.stacks("stranger") if "alpha" in stack]


def test_programs_that_start_on_a_cpu_that_was_offline_have_names(guest):
    """One CPU is away when fpstat starts, and another goes and comes."""
    build(guest)
    guest.run(SETUP + f"""
        cpu=/sys/devices/system/cpu/cpu
        echo 0 >${{cpu}}1/online
        fpstat record --user -F 199 -o p.fps -- sh -ec "
            echo 0 >${{cpu}}2/online; echo 1 >${{cpu}}2/online; echo 1 >${{cpu}}1/online; {SETTLE}
            taskset -c 1 alpha {'spin was-away ' * 30}
            taskset -c 2 omega {'spin came-back ' * 30}"
    """)
    run = Run(guest)
    assert ("alpha", "alpha") in run.leaves("was-away")
    assert ("omega", "omega") in run.leaves("came-back")
