/* SPDX-License-Identifier: GPL-2.0-only */
/* Every difference between the kernels from 6.1 on. */
#ifndef FPSAMPLE_COMPAT_H
#define FPSAMPLE_COMPAT_H

#ifndef CONFIG_ARM64
#error "fpsample needs a 64-bit Arm kernel: others have no chain of frame records to walk"
#endif
#if !defined(CONFIG_VMAP_STACK) || !defined(CONFIG_KALLSYMS) || !defined(CONFIG_TRACEPOINTS)
#error "fpsample needs a kernel built with VMAP_STACK, KALLSYMS and TRACEPOINTS"
#endif

#include <linux/sched.h>
#include <linux/sched/coredump.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "fpsample needs Linux 6.1 or later"
#endif

#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <trace/events/timer.h>

/* 6.13, "arm64: stacktrace: unwind exception boundaries", which some distributions backport. */
#ifdef FRAME_META_TYPE_PT_REGS
#define FPSAMPLE_TYPED_BOUNDARIES true
#else
#define FPSAMPLE_TYPED_BOUNDARIES false
#endif

/* 6.13, "hrtimers: Introduce hrtimer_setup() to replace hrtimer_init()". */
static inline void fpsample_hrtimer_setup(struct hrtimer *timer,
					  enum hrtimer_restart (*function)(struct hrtimer *),
					  enum hrtimer_mode mode)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0)
	hrtimer_setup(timer, function, CLOCK_MONOTONIC, mode);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, mode);
	timer->function = function;
#endif
}

/* After 6.18, <linux/hrtimer_defs.h> became a header that <linux/hrtimer.h> leaves out. */
#ifndef _LINUX_HRTIMER_DEFS_H
#include <linux/hrtimer_bases.h>
#endif

/* How often a timer on this CPU has fallen due while other timers' callbacks ran. */
static inline u32 fpsample_hrtimer_retries(const struct hrtimer *timer)
{
#ifdef CONFIG_HIGH_RES_TIMERS
	return timer->base->cpu_base->nr_retries;
#else
	return 0;
#endif
}

/* How often that went on for three rounds, so that the kernel put off all timers for a while. */
static inline u16 fpsample_hrtimer_hangs(const struct hrtimer *timer)
{
#ifdef CONFIG_HIGH_RES_TIMERS
	return timer->base->cpu_base->nr_hangs;
#else
	return 0;
#endif
}

/* Whether they are put off now. It stays so for the callbacks of the interrupt that ends the wait. */
static inline bool fpsample_hrtimer_is_put_off(const struct hrtimer *timer)
{
	return timer->base->cpu_base->hang_detected;
}

/* The time that hrtimer_expire_entry passes is a pointer in 6.12, and a value in 7.3. */
#define FPSAMPLE_EXPIRY_IS_VALUE \
	__same_type(&__traceiter_hrtimer_expire_entry, int (*)(void *, struct hrtimer *, ktime_t))
#define fpsample_expiry_t \
	typeof(__builtin_choose_expr(FPSAMPLE_EXPIRY_IS_VALUE, (ktime_t)0, (ktime_t *)NULL))

/* After 6.1, timer_start lost its last argument. */
#define FPSAMPLE_TIMER_START_HAS_FLAGS        \
	__same_type(&__traceiter_timer_start, \
		    int (*)(void *, struct timer_list *, unsigned long, unsigned int))

/* 6.4, "softirq: Add trace points for tasklet entry/exit". */
#define FPSAMPLE_HAS_TASKLET_EVENTS (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 4, 0))

/*
 * For a runnable task of the fair class, under its run queue's lock. Until 6.18, "sched/fair: Switch
 * to task based throttle model", the task stayed queued and one of its groups was taken out.
 */
static inline bool fpsample_is_over_quota(const struct task_struct *task)
{
#if defined(CONFIG_CFS_BANDWIDTH) && LINUX_VERSION_CODE >= KERNEL_VERSION(6, 18, 0)
	return task->throttled;
#elif defined(CONFIG_CFS_BANDWIDTH)
	for (const struct sched_entity *group = task->se.parent; group; group = group->parent)
		if (!group->on_rq)
			return true;
	return false;
#else
	return false;
#endif
}

/* The flags in the low bits of a lock's owner, which kernel/locking/ keeps to itself. */
#define FPSAMPLE_MUTEX_FLAGS 7UL
#define FPSAMPLE_RT_MUTEX_FLAGS 1UL
#define FPSAMPLE_RWSEM_FLAGS 3UL
#define FPSAMPLE_RWSEM_READER_OWNED 1UL

/* 6.15, "kernfs: Use RCU to access kernfs_node::name." For a node that is never renamed. */
#define fpsample_kernfs_name(node) ((__force const char *)(node)->name)

/* After 6.18, whether a task is dumpable moved from its mm to its struct task_exec_state. */
#ifdef SUID_DUMP_USER
#define fpsample_current_is_dumpable() (get_dumpable(current->mm) == SUID_DUMP_USER)
#else
#include <linux/sched/exec_state.h>
#define fpsample_current_is_dumpable() \
	(READ_ONCE(rcu_dereference_sched(current->exec_state)->dumpable) == TASK_DUMPABLE_OWNER)
#endif

/* 6.3, "mm: introduce vma->vm_flags wrapper functions". */
static inline void fpsample_vm_flags_clear(struct vm_area_struct *vma, unsigned long flags)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 3, 0)
	vm_flags_clear(vma, flags);
#else
	vma->vm_flags &= ~flags;
#endif
}

#endif
