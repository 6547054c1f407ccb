fpstat(1)

; SPDX-License-Identifier: GPL-2.0-or-later

# NAME

fpstat - show where the time goes, in the kernel and in programs

# SYNOPSIS

*fpstat* _command_ [_options_] [_operands_] [*--* _program_...]

*fpstat* [_command_] *--help*

*fpstat --version*

# DESCRIPTION

Where does the time go?
	*sudo fpstat top*

Who asked for it?
	*sudo fpstat top -g cause*, or *-g cgroup*, or *-g parent*

Why was my thread late?
	*sudo fpstat why --task* _NAME_

What happened last night?
	*sudo fpstat history*, if the agent was running

*fpstat* takes samples of the kernel's call stacks from *fpsample*(4), and shows
them live, saves them, or turns them into reports and flame graphs. It also reads
its own recordings, the text of *perf-script*(1), bcc and bpftrace, folded stacks
and CoreSight traces, on a machine of any architecture.

With *--user*, and on the live screen, stacks go on into programs. Those need frame
records: do not build with *-fomit-frame-pointer*, and give Rust before 1.89
*-C force-frame-pointers=yes*. Python's functions show under *python3 -X perf*.

Sampling needs root, or the access that *fpsample*(4) describes. Run as root,
*fpstat* loads the installed module when it needs it. With *--* _program_ it
samples the whole system until that program ends.

Output goes to standard output unless *-o* is given, and messages go to standard
error. The file name *-* is standard input. Counts are samples, unless a column
says that it is time.

An option means the same in every command that has it. A _TIME_ takes a unit, as
in 300us, 2ms, 5m or 7d, and a bare number is seconds. A _PATTERN_ is the shell's.

Work that takes over half a second shows its progress, if standard error is a
terminal.

No view or export overwrites one of its inputs, or any recording. A file changes
only once its new content is whole. *record* moves the earlier file to
_FILE_*.old*.

A recording holds kernel addresses, and the start of each sampled process's command
line, with those of the processes that started it. With *--user* it also holds
the paths of programs, and the names of their functions.

; The build puts what commands.sh prints here.

# FILES

_/var/lib/fpstat/history_
	The agent's history. A view reads it when given *--since* or *--until* and no
	_FILE_. Any _FILE_ may be such a folder, and several add up.

_/run/fpstat/kernel.index_
	The names of the kernel's functions, which one run leaves for the next. It holds
	no addresses, and is safe to delete. Without root it is in _/run/user/UID/fpstat_.

# ENVIRONMENT

*TZ*
	The zone of the times that are typed and shown.

*OTEL_EXPORTER_OTLP_HEADERS*, *OTEL_EXPORTER_OTLP_CERTIFICATE*
	For *push*, in place of *--headers* and *--ca-file*.

# EXIT STATUS

0 on success, 1 on failure or if *doctor* finds a problem, 2 for a mistake in
the command line, and 3 if *diff --fail-above* finds growth.

# EXAMPLES

See what the machine is busy with:

	sudo fpstat top

See which service it works for, and which script starts all those commands:

	sudo fpstat top -g cgroup++
	sudo fpstat top -g parent --cgroup cron.service

Record ten seconds, and draw them:

	sudo fpstat record -d 10++
	fpstat flame profile.fps -o profile.html

Find out why a thread wakes late, and who holds the locks that it waits for:

	sudo fpstat why --task jackd -d 10++
	sudo fpstat locks --task jackd -d 10

Keep a history, and ask about last night:

	sudo systemctl enable --now fpstat-agent++
	sudo fpstat history++
	sudo fpstat report --since 03:00 --until 03:10

Find out why it does not work:

	sudo fpstat doctor

# SEE ALSO

*fpsample*(4), *perf*(1), and the guides in _/usr/share/doc/fpstat_ or the
source's _docs_ folder.
