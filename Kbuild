# SPDX-License-Identifier: GPL-2.0-only

obj-m := fpsample.o
fpsample-y := $(addprefix module/, main.o settings.o device.o stream.o buffer.o writer.o sampler.o \
	backoff.o capture.o unwind.o ring.o probes.o handlers.o waits.o tasks.o peek.o \
	user.o user_walk.o jobs.o steps.o steps_sched.o steps_irq.o steps_lock.o modules.o lookup.o \
	text.o)

# Tracing the sampler would only multiply its cost.
ccflags-remove-y := $(CC_FLAGS_FTRACE)

# The walk reads between the frames of a stack, red zones included.
KASAN_SANITIZE_module/capture.o := n
KASAN_SANITIZE_module/unwind.o := n
