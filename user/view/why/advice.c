// SPDX-License-Identifier: GPL-2.0-or-later
/* Commands hold only numbers, since names are untrusted and a command gets pasted into a shell. */
#include "view/why/advice.h"

#include "base/append.h"
#include "base/text.h"
#include "base/units.h"
#include "view/why/words.h"

#define MAX_RT_PRIORITY 99

struct finding {
	struct advice advice;
	const struct late_thread *thread;
	const struct worst *worst;
	const struct delay_part *part;
	char *who;   /* the culprit */
	char *where; /* its function; "unknown code" for none */
};

#define tell(finding, ...) append(&(finding)->advice.summary, __VA_ARGS__)
#define advise(finding, name, ...) \
	((finding)->advice.pattern = (name), append(&(finding)->advice.remedy, __VA_ARGS__))

/* The first frame whose name starts so, or NULL. */
static const char *find_marker(const struct actor *actor, const char *start)
{
	for (u32 i = 0; i < actor->stack.depth; i++) {
		const struct symbol *symbol = actor->stack.frames[i].symbol;

		if (symbol->kind == SYMBOL_MARKER && text_starts_with(symbol->name, start))
			return symbol->name;
	}
	return NULL;
}

static void find_section(struct finding *self)
{
	bool is_masked = self->part->cause == CAUSE_MASKED;

	tell(self, "%s kept %s off, in %s", self->who, is_masked ? "interrupts" : "preemption",
	     self->where);
	advise(self, is_masked ? "interrupts-off" : "preemption-off",
	       "Shorten that section, or keep the two on different CPUs with taskset.");
	if (!is_masked)
		append(&self->advice.remedy, " A PREEMPT_RT kernel has fewer such sections.");
}

static void advise_moving_irq(struct finding *self, u32 irq)
{
	advise(self, "same-cpu-interrupt",
	       "Move the interrupt to another CPU in /proc/irq/%u/smp_affinity_list, or the thread with taskset.",
	       irq);
}

static void find_hardirq(struct finding *self)
{
	const struct actor *culprit = self->part->chain;
	const char *irq = find_marker(culprit, MARKER_IRQ);
	u32 number;

	tell(self, "the interrupt %s ran on the same CPU, in %s", irq ?: MARKER_HARDIRQ,
	     self->where);
	/* Each CPU has its own timer and IPIs. */
	if (irq && !find_marker(culprit, MARKER_IPI) && !strstr(irq, ":arch_timer]") &&
	    sscanf(irq, MARKER_IRQ "%u", &number) == 1)
		advise_moving_irq(self, number);
	else
		advise(self, "same-cpu-interrupt",
		       "That interrupt cannot be moved. Shorten its work, or move the thread to another CPU with taskset.");
}

static void find_softirq(struct finding *self)
{
	tell(self, "the softirq %s ran on the same CPU, in %s",
	     find_marker(self->part->chain, MARKER_VECTOR) ?: MARKER_SOFTIRQ, self->where);
	advise(self, "same-cpu-interrupt",
	       "A softirq runs where it was raised. Move its device's interrupt to another CPU in /proc/irq, or the thread with taskset.");
}

static void find_other_task(struct finding *self)
{
	const struct actor *culprit = self->part->chain;
	int needed = max(culprit->priority + 1, 1);
	u32 irq;

	if (culprit->task.tid < 0 && !*culprit->task.name)
		tell(self, "many other tasks had the CPU");
	else if (culprit->is_nearby || !culprit->stack.depth)
		tell(self, "%s had the CPU", self->who);
	else
		tell(self, "%s had the CPU, in %s", self->who, self->where);
	if (needed > MAX_RT_PRIORITY || self->thread->priority >= needed) {
		advise(self, "shared-cpu", "Keep the two on different CPUs with taskset.");
		return;
	}
	advise(self, "lower-priority",
	       "Its priority is not above the culprit's. Raise it with 'chrt -f -p %d %d', or keep the two on different CPUs.",
	       needed, self->thread->tid);
	if (sscanf(culprit->task.name, "irq/%u-", &irq) == 1)
		append(&self->advice.remedy, " That thread follows /proc/irq/%u/smp_affinity_list.",
		       irq);
}

/* A task that ranks below the thread has kept a holder that ranks lower still from running. */
static bool is_inversion(const struct finding *self)
{
	const struct actor *rival = &self->part->chain[self->part->chain_length - 1];

	return self->part->chain_length > 1 && rival[-1].doing == DOING_RUNNABLE &&
	       rival->doing == DOING_RUNNING && rival->priority != PRIORITY_NONE &&
	       rival->priority < self->thread->priority &&
	       rival[-1].priority < self->thread->priority;
}

static void tell_chain(struct finding *self)
{
	const struct delay_part *part = self->part;

	for (u8 i = 0; i < part->chain_length; i++) {
		const struct actor *actor = &part->chain[i];
		const struct function *function = actor_function(actor);
		char *name __free = words_actor(actor);
		char *where __free = function ? function_describe(function) : NULL;

		if (i && actor[-1].doing == DOING_RUNNABLE) {
			tell(self, " behind %s", *name ? name : where ?: "others");
			return;
		}
		tell(self, " held by %s, which was %s", name, words_doing(actor->doing));
		if (where && i + 1 == part->chain_length && !actor->is_nearby)
			tell(self, " in %s", where);
	}
}

static void find_lock(struct finding *self)
{
	const struct delay *delay = &self->worst->delay;
	char *name __free = lock_describe(delay, &self->worst->waiter.stack);

	tell(self, "it waited for the %s %s,", lock_type_names[delay->lock_type], name);
	if (!*self->part->chain->task.name) {
		tell(self, " whose holder is unknown: %s", words_no_holder(delay->lock_type));
		advise(self, NULL, "'fpstat locks' shows who else waits for it.");
		return;
	}
	tell_chain(self);
	if (!is_inversion(self))
		advise(self, "long-hold",
		       "Hold that lock for less time, or do without it in this thread.");
	else if (lock_is_futex(delay->lock_type))
		advise(self, "priority-inversion",
		       "This is priority inversion. Give the program's mutexes PTHREAD_PRIO_INHERIT.");
	else
		advise(self, "priority-inversion",
		       "This is priority inversion. Raise the holder's priority to the thread's, or use an rt_mutex or a PREEMPT_RT kernel, where the holder inherits it.");
}

static void find_throttling(struct finding *self)
{
	const struct value *cgroup = self->thread->labels.of[LABEL_CGROUP];

	if (find_marker(self->part->chain, MARKER_RT_THROTTLING)) {
		tell(self,
		     "real-time tasks had used up their share of the CPU, and were throttled");
		advise(self, "rt-throttling",
		       "Let real-time threads sleep more. The share is kernel.sched_rt_runtime_us, and from Linux 6.12 on /sys/kernel/debug/sched/fair_server.");
	} else if (find_marker(self->part->chain, MARKER_RUNTIME)) {
		tell(self, "it had used up its SCHED_DEADLINE runtime");
		advise(self, "deadline-runtime", "Give it more with 'chrt -d --sched-runtime'.");
	} else {
		tell(self, "its cgroup%s%s had used up its CPU quota", cgroup ? " " : "",
		     cgroup ? cgroup->name : "");
		advise(self, "cgroup-quota",
		       "Raise cpu.max of that cgroup or of one above it; in systemd, CPUQuota=.");
	}
}

static void find_idle_exit(struct finding *self)
{
	tell(self, "the CPU was waking up from idle");
	advise(self, "idle-exit",
	       "If that is too long, keep the CPU from deep idle states: write 0 to /dev/cpu_dma_latency and hold it open.");
}

static void find_scheduler(struct finding *self)
{
	if (!find_marker(self->part->chain, MARKER_SLACK)) {
		tell(self, "the scheduler did its ordinary work");
		return;
	}
	tell(self, "the kernel used its timer's slack");
	advise(self, "timer-slack",
	       "Lower /proc/%d/timerslack_ns, or give it a real-time priority, which has no slack.",
	       self->thread->tid);
}

static void find_unexplained(struct finding *self)
{
	const struct actor *note = self->part->chain;

	if (find_marker(note, MARKER_PUT_OFF)) {
		tell(self, "the kernel had put off its timers, after others' callbacks overran");
		advise(self, NULL, "'fpstat latency' shows the long callbacks.");
	} else if (find_marker(note, MARKER_FORGOTTEN) || find_marker(note, MARKER_NOT_SPLIT)) {
		tell(self, "the cause was not kept");
	} else {
		tell(self, "no cause was seen");
		advise(self, NULL,
		       "Look outside the kernel: firmware, a hypervisor or a slower clock.");
	}
}

struct advice advice_for(const struct late_thread *thread)
{
	static void (*const finders[CAUSE_COUNT])(struct finding *) = {
		[CAUSE_UNEXPLAINED] = find_unexplained,
		[CAUSE_MASKED] = find_section,
		[CAUSE_HARDIRQ] = find_hardirq,
		[CAUSE_SOFTIRQ] = find_softirq,
		[CAUSE_PREEMPT_OFF] = find_section,
		[CAUSE_OTHER_TASK] = find_other_task,
		[CAUSE_LOCK] = find_lock,
		[CAUSE_THROTTLED] = find_throttling,
		[CAUSE_IDLE_EXIT] = find_idle_exit,
		[CAUSE_SCHEDULER] = find_scheduler,
	};
	const struct worst *worst = thread->worst.items;
	const struct delay_part *part = worst->delay.parts;
	const struct function *function = actor_function(part->chain);
	char *name __free = words_thread(thread->name, thread->tid, thread->priority);
	char *who __free = words_actor(part->chain);
	char *where __free = function ? function_describe(function) : xstrdup("unknown code");
	struct finding finding = { {}, thread, worst, part, who, where };

	tell(&finding, "%s was %s %s late. For %s of that, ", name,
	     worst->delay.flags & DELAY_UNFINISHED ? "still waiting at the end, by then" : "up to",
	     format_duration(worst->length_ns).text, format_duration(part->ns).text);
	finders[part->cause](&finding);
	tell(&finding, ".");
	return finding.advice;
}

void advice_clear(struct advice *advice)
{
	free(advice->summary);
	free(advice->remedy);
}
