/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Kernel work with known answers. "echo NAME ARG... > /proc/workload" does it in the writer's task,
 * and returns when it is done. Several can run at once.
 *
 * Call chains; each runs for MS milliseconds under workload_write, outermost first:
 *   chain MS		wl_outer, wl_middle, wl_inner, and the frameless leaf wl_spin
 *   split MS		wl_heavy and wl_light, 3:1, each over wl_spin
 *   lockstep MS US	wl_in_step for the first tenth of every US, else wl_out_of_step
 *   phases MS		wl_phases, which spins in its prologue, body and epilogue
 *   indirect MS	wl_by_pointer, wl_spin through a pointer
 *   recurse MS N	wl_recurse N times; mutual MS N: wl_ping, wl_pong, ...
 *   memcpy MS		wl_copy, the kernel's memcpy; callback MS: wl_sort, sort, wl_compare
 *   veneer MS		wl_call_far, a veneer unless the kernel lies near, the kernel's int_sqrt
 *   fault MS		wl_fault, a user copy that faults; needs no set-up
 *   clobber MS HOW	wl_clobber, with x29 zero (0), wild (1) or at zeros on the stack (2)
 *   lastcall MS	wl_last_call, whose call is its last instruction
 *   softirq MS BUSY	wl_tasklet on interrupt exit, over wl_outer if BUSY, else over idle
 *   work MS		wl_work in a kworker
 *   deep COUNT N SCAN	COUNT times 20,000 instructions under N wl_recurse; in wl_clobber if SCAN
 *
 * Times:
 *   masks MS		wl_mask_1us 5%, wl_mask_20us 10%, wl_mask_300us 15%, wl_mask_5ms 20%
 *   brief MS		wl_mask_1us 33%
 *   stall COUNT US GAP_US	wl_stall masks interrupts COUNT times, with wl_unmasked between
 *   landing MS		wl_landing masks interrupts; wl_landed starts right after it unmasks them
 *   far MS		wl_far_1us and wl_far_100us, whose ticks arrive 6 instructions late (QEMU only)
 *   sleep COUNT US	wl_sleep; block COUNT US: wl_block, uninterruptibly
 *
 * Handlers; each takes US of every PERIOD_US, over wl_outer if BUSY, else over idle:
 *   timer MS US PERIOD_US BUSY [AGAIN]	the callback wl_callback; it is due AGAIN more times at once
 *   ipi MS US PERIOD_US BUSY	an IRQ work interrupt
 *   handler MS US PERIOD_US BUSY	"wl_handler", on a line made up in software
 *   irq MS US PERIOD_US BUSY	"workload", on a spare line of QEMU's virt machine
 *
 * Background work; each piece takes US. Only "queue" can run twice at once:
 *   queue COUNT US HOW	wl_job in a kworker, COUNT times in turn. The writer queues it bound (0),
 *			unbound (1) or delayed by a jiffy (2); or it queues wl_relay, which queues
 *			it (3); or it sets a timer_list, whose callback wl_wheel queues it (4)
 *   timerqueues MS US PERIOD_US BUSY	wl_job, queued by the hard hrtimer callback wl_set_off
 *   defer MS US PERIOD_US HOW	the hard handler "wl_asker", on a made-up line, queues wl_job (0),
 *			raises wl_job_tasklet (1), or wakes its thread, wl_job_thread (2)
 *   tasklets COUNT	an empty tasklet, as fast as can be
 *   twotasklets COUNT	two empty tasklets, which share one run of their softirq
 *   softtimer US	the empty callback wl_soft_timer, once, in a softirq after US
 *
 * Delays for others; each lasts UNTIL that nanosecond of CLOCK_MONOTONIC:
 *   mask UNTIL		wl_keep_masked; keep UNTIL [MASKED_UNTIL]: wl_keep_cpu, with preemption off
 *   tasklet UNTIL	wl_long_tasklet
 *   interrupt UNTIL [WAKE_AT]	the handler wl_long_handler, which wakes whoever does "await 0"
 *   hold LOCK UNTIL SLEEP	wl_hold, over wl_sleep_locked if SLEEP, else wl_work_locked. LOCK is
 *			wl_mutex (0), wl_inner_mutex, wl_rt_mutex, or wl_rwsem to write or read (4)
 *   nest 0		wl_nest takes wl_mutex, and then wl_inner_mutex
 *   contend MS		wl_contend, which takes wl_spinlock again and again
 *
 * Reading the file gives what stack_trace_save() saw in the last run, in wl_tasklet or else wl_inner.
 * /proc/workload_times has the nanoseconds that each masking function and handler has really taken,
 * and all background work together.
 */
#ifndef FPSTAT_GUEST_MODULES_WORKLOAD_H
#define FPSTAT_GUEST_MODULES_WORKLOAD_H

#include <linux/ktime.h>
#include <linux/sched/signal.h>
#include <linux/hrtimer.h>
#include <linux/version.h>

/* A function of its own, under its own name. */
#define distinct __attribute__((__noipa__))

struct workload {
	const char *name;
	/* Either is set: @step is repeated for args[0] milliseconds, and @run is called once. */
	void (*step)(const unsigned long *args);
	int (*run)(const unsigned long *args);
};

extern const struct workload workload_chains[], workload_timings[], workload_irqs[],
	workload_jobs[], workload_delays[];

enum timed {
	TIMED_MASK_1US,
	TIMED_MASK_20US,
	TIMED_MASK_300US,
	TIMED_MASK_5MS,
	TIMED_FAR_1US,
	TIMED_FAR_100US,
	TIMED_TIMER,
	TIMED_IPI,
	TIMED_HANDLER,
	TIMED_IRQ,
	TIMED_JOB,
	TIMED_COUNT
};

extern atomic64_t workload_times_ns[TIMED_COUNT];

void workload_calibrate(void);
/* Keeps the CPU busy for about so long. Returns how long it really did. */
u64 workload_burn(u64 length_ns);

void workload_save_stack(void);
void wl_outer(const unsigned long *args);
/* Calls @action in a hard timer, as the arguments of "timer" say; NULL is wl_callback. */
void workload_repeat_in_timer(void (*action)(u64 length_ns), const unsigned long *args);
/* Returns an interrupt for generic_handle_irq() and irq_free_descs(), or an error. */
int workload_make_up_line(void);

/* Two instructions a turn. */
void wl_spin(unsigned long turns);
/* The same eight turns at a time, which an emulator runs several times as fast. */
void wl_burn(unsigned long turns);
void wl_phases(unsigned long turns);
void wl_clobber(unsigned long turns, unsigned long how);
void wl_last_call(unsigned long turns);
void wl_landing(unsigned long turns);

static inline u64 deadline_after_ms(unsigned long ms)
{
	return ktime_get_ns() + ms * NSEC_PER_MSEC;
}

static __always_inline bool goes_on(u64 deadline_ns)
{
	cond_resched();
	return ktime_get_ns() < deadline_ns && !signal_pending(current);
}

/* These loads are built without the module's sources, and so without its compat.h. */
static inline void timer_on_stack(struct hrtimer *timer,
				  enum hrtimer_restart (*function)(struct hrtimer *),
				  enum hrtimer_mode mode)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0)
	hrtimer_setup_on_stack(timer, function, CLOCK_MONOTONIC, mode);
#else
	hrtimer_init_on_stack(timer, CLOCK_MONOTONIC, mode);
	timer->function = function;
#endif
}

#endif
