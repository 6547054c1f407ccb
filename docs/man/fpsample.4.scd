fpsample(4)

; SPDX-License-Identifier: GPL-2.0-or-later

# NAME

fpsample - samples of the arm64 kernel's call stacks

# SYNOPSIS

*modprobe fpsample* [*hz=*_N_] [*depth=*_N_] [*buffer_kb=*_N_]

*cat /dev/fpsample*

*\#include <linux/fpsample.h>*

# DESCRIPTION

While _/dev/fpsample_ is being read, a timer on each CPU walks the interrupted
kernel stack. Until then the module runs nothing. Each open file is a stream
with its own settings, and gets every sample. *fpstat*(1) is the usual reader.

## Text

Reading gives one line for each sample, in fields that hold no spaces:

	_time cpu pid tid context task stack_ *late_ns=*_N_

The _time_ is CLOCK_MONOTONIC in seconds, and the _context_ is *user*, *task*,
*softirq* or *idle*. The _stack_ has its innermost frame first, and *;* between
frames. Bytes of a name that could break the format are written as in *\\x20*.

Pids are those of the reader's namespace, and 0 for a task outside it. A line
ends in *guest=1* if the task was running a KVM guest.

Ticks that gave no sample are counted in lines whose context is *lost*.

## Rings

A program can instead configure its stream with *ioctl*(2), and read binary
records in place through *mmap*(2). _<linux/fpsample.h>_ documents the requests
and the records. A stream is read either as text or through its rings.

Such a reader can ask for records that describe each task: its process, its
ancestors, the first 128 bytes of its command line, and its cgroup. It can also
ask who queued each work item and raised each softirq, and for user stacks. Text
has none of these.

# CONFIGURATION

These parameters are the defaults of new streams.

*hz*
	Samples a second on each CPU, from 1 to 25000. The default is 997.

*depth*
	The most words in a stack: the PC, x30, and one for each return address.
	From 2 to 1024; the default is 127. A user stack has as many again.

*buffer_kb*
	The size of each CPU's ring, from 4 to 65536. By default it follows the rate.

On a Raspberry Pi, a line such as *dtoverlay=fpsample,hz=499* in
_/boot/firmware/config.txt_ loads the module at boot, and takes the same names.
A module parameter wins over it.

## Access without root

Samples reveal kernel addresses and what every task does, with its command line
and its cgroup's path on the host, even to a reader in a container. So grant this
only to people who could be root. A reader needs the right to open the device,
CAP_PERFMON, and, for *fpstat*, CAP_SYSLOG. For the members of a group _fpsample_,
put this in _/etc/udev/rules.d/60-fpsample.rules_:

	KERNEL=="fpsample", GROUP="fpsample", MODE="0660"

Then load the module at boot, and give them their own copy of the tool:

```
install -m 750 -g fpsample /usr/bin/fpstat /usr/local/bin/fpstat-user
setcap cap_perfmon,cap_syslog=ep /usr/local/bin/fpstat-user
```

Without CAP_SYS_PTRACE, a reader gets the user stacks only of tasks that have its
own ids, are dumpable, and have no capability that it lacks. To name them,
*fpstat* needs *kernel.perf_event_paranoid* to be 2 or less.

# ERRORS

*EPERM*
	The caller lacks CAP_PERFMON, or the kernel is locked down.

*EINVAL*
	A setting is out of range, or a request came too early.

*EBUSY*
	A request came too late, or text and rings were mixed.

*EUSERS*
	There are too many streams, or their summed rate is too high.

# SEE ALSO

*fpstat*(1)
