// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/delays/tracker.h"

#include "base/units.h"
#include "source/live/delays/contention.h"

/* Once its loss has been read, a ring has room again, and any rest of its probes is over by then. */
#define MAX_LOSS_NS (200 * NSEC_PER_MSEC)

struct tracker *tracker_create(struct stacks *stacks, struct threads *threads, u32 nr_cpus)
{
	struct tracker *self = xcalloc(1, sizeof(*self));

	self->threads = threads;
	self->cpus = xcalloc(nr_cpus, sizeof(*self->cpus));
	self->credit = MAX_CREDIT;
	self->no_stack.id = event_new_id();
	history_init(&self->history, nr_cpus);
	self->actors.history = &self->history;
	self->actors.stacks = stacks;
	self->actors.threads = threads;
	self->story.inquiry = (struct inquiry){ .history = &self->history, .stacks = stacks };
	self->story.lives = &self->lives;
	self->story.actors = &self->actors;
	return self;
}

void tracker_destroy(struct tracker *self)
{
	lives_clear(&self->lives);
	history_deinit(&self->history);
	free(self->cpus);
	free(self);
}

static int finish_arrival(struct tracker *self, struct cpu *cpu, struct life *life)
{
	cpu->arrival = 0;
	return life && life->wait.to_ns ? tracker_finish_wait(self, life, 0) : 0;
}

/* A group is throttled as a whole, also those of it that were already waiting. */
static __noinline void throttle_siblings(struct tracker *self, const struct life *first, u32 cpu)
{
	const struct value *cgroup = first->task.labels.of[LABEL_CGROUP];

	lives_for_each(life, &self->lives) {
		const struct spell *spell = life_now(life);

		if (cgroup && life->task.labels.of[LABEL_CGROUP] == cgroup && spell->cpu == cpu &&
		    spell->state == STATE_QUEUED && spell->priority < 0 &&
		    !(spell->flags & SPELL_THROTTLED))
			life_enter(life, STATE_QUEUED, self->now_ns)->flags |= SPELL_THROTTLED;
	}
}

static void fall_asleep(struct life *life, const struct moment *moment)
{
	struct spell *spell = life_enter(life, STATE_ASLEEP, moment->time_ns);

	spell->stack = moment->stack;
	if (moment->flags & FPSAMPLE_STEP_FUTEX && !life->wait.lock)
		spell->flags |= moment->flags & FPSAMPLE_STEP_PI_FUTEX ?
					SPELL_PI_FUTEX | SPELL_FUTEX :
					SPELL_FUTEX;
	if (unlikely(life->is_woken_early)) {
		life_enter(life, STATE_WAKING, moment->time_ns)->cpu = life->wait.waker.cpu;
		if (!life->wait.from_ns)
			life_begin_wait(life, START_WAKE_UP, moment->time_ns, moment->stack);
	}
}

static void give_way(struct tracker *self, struct life *life, const struct moment *moment)
{
	struct spell *spell = life_enter(life, STATE_QUEUED, moment->time_ns);

	spell->stack = moment->stack;
	spell->priority = moment->priority;
	if (!life->wait.from_ns) {
		life_begin_wait(life, START_PREEMPTION, moment->time_ns, moment->stack);
		life->wait.waker.time_ns = 0;
	}
	if (unlikely(moment->flags & FPSAMPLE_STEP_THROTTLED)) {
		spell->flags |= SPELL_THROTTLED;
		if (moment->priority < 0)
			throttle_siblings(self, life, moment->cpu);
	}
}

static void leave_cpu(struct tracker *self, struct life *life, const struct moment *moment)
{
	if (moment->flags & FPSAMPLE_STEP_ASLEEP) {
		fall_asleep(life, moment);
	} else if (moment->flags & FPSAMPLE_STEP_DEAD) {
		life_enter(life, STATE_DEAD, moment->time_ns);
		lives_bury(&self->lives, life);
	} else {
		give_way(self, life, moment);
	}
	life->is_woken_early = false;
}

static void take_cpu(struct tracker *self, u32 cpu, const struct fpsample_step_peer *next)
{
	struct life *life = tracker_life_of_peer(self, next);
	struct spell *queued = life_now(life);

	/* If it changed meanwhile, the lower one cannot make a fair choice look like throttling. */
	queued->priority = min(queued->priority, (s8)next->priority);
	life->own_priority = next->own_priority;
	life_enter(life, STATE_RUNNING, self->now_ns)->cpu = cpu;
	if (life->wait.from_ns && !life->wait.lock) {
		life->wait.to_ns = self->now_ns;
		self->cpus[cpu].arrival = life->host_tid;
	}
}

static void begin_wake_up(struct tracker *self, struct life *life)
{
	const struct interrupt *timer = history_interrupt(&self->history, life->wait.waker.cpu);
	const struct spell *sleep = life_now(life);
	struct wait *wait = &life->wait;

	if (!timer || !timer->deadline_ns) {
		life_begin_wait(life, START_WAKE_UP, self->now_ns, sleep->stack);
		return;
	}
	/* The deadline may have passed before the thread slept, or before we looked. */
	life_begin_wait(
		life, START_TIMER,
		min(max(timer->deadline_ns, sleep->from_ns ?: self->first_ns), self->now_ns),
		sleep->stack);
	wait->timer_latest_ns = timer->latest_ns;
	wait->timer_is_put_off = timer->is_put_off;
}

static int on_waking(struct tracker *self, const struct fpsample_step *step)
{
	struct life *life = tracker_life_of_peer(self, (const void *)(step + 1));
	struct spell *sleep = life_now(life);

	/* It was preempted on its way to sleep. */
	if (sleep->state == STATE_QUEUED || sleep->state == STATE_WAKING)
		return 0;
	/* Its delay has ended, and still needs its waker. */
	if (unlikely(life->wait.to_ns) && finish_arrival(self, &self->cpus[sleep->cpu], life))
		return -1;
	history_observe(&self->history, step, &life->wait.waker);
	if (sleep->state == STATE_RUNNING) {
		life->is_woken_early = true;
		return 0;
	}
	sleep->state = STATE_ASLEEP;
	if (sleep->flags & SPELL_FUTEX && life->wait.waker.level == LEVEL_TASK &&
	    contention_wake_futex(self, life))
		return -1;
	if (!life->wait.from_ns)
		begin_wake_up(self, life);
	life_enter(life, STATE_WAKING, self->now_ns)->cpu = step->record.ring;
	return 0;
}

/* The module has left out the waking of a restless thread. Mostly the waker also queues it. */
static void wake_tersely(struct tracker *self, struct life *life, const struct fpsample_step *step)
{
	if (!life->wait.from_ns)
		life_begin_wait(life, START_WAKE_UP, self->now_ns, life_now(life)->stack);
	life->wait.waker.time_ns = 0;
	if (step->host_tid &&
	    !(step->flags & (FPSAMPLE_STEP_IN_HARDIRQ | FPSAMPLE_STEP_IN_SOFTIRQ)))
		history_observe(&self->history, step, &life->wait.waker);
}

static void on_woken(struct tracker *self, const struct fpsample_step *step)
{
	const struct fpsample_step_peer *peer = (const void *)(step + 1);
	struct life *life = lives_find(&self->lives, peer->host_tid);
	struct spell *spell;

	if (!life || peer->cpu >= self->history.nr_cpus)
		return;
	spell = life_now(life);
	life->is_woken_early = false;
	if (spell->state == STATE_ASLEEP) {
		wake_tersely(self, life, step);
	} else if (spell->state != STATE_WAKING) {
		return;
	} else if (spell->cpu != step->record.ring) {
		spell->cpu = step->record.ring;
		spell->flags |= SPELL_HANDED;
	}
	spell = life_enter(life, STATE_QUEUED, self->now_ns);
	spell->cpu = peer->cpu;
	spell->priority = peer->priority;
	if (peer->cpu == step->record.ring && step->flags & FPSAMPLE_STEP_RESCHED)
		spell->flags |= SPELL_NOTICED;
	if (step->flags & FPSAMPLE_STEP_THROTTLED)
		spell->flags |= SPELL_THROTTLED;
}

static void on_moved(struct tracker *self, const struct fpsample_step_peer *peer)
{
	struct life *life = lives_find(&self->lives, peer->host_tid);

	if (life && life_now(life)->state == STATE_QUEUED && peer->cpu < self->history.nr_cpus)
		life_enter(life, STATE_QUEUED, self->now_ns)->cpu = peer->cpu;
}

static __noinline void set_blind(struct tracker *self, struct cpu *cpu, u64 until_ns)
{
	cpu->blind_until_ns = until_ns;
	self->blind_until_ns = 0;
	for (u32 i = 0; i < self->history.nr_cpus; i++)
		self->blind_until_ns = max(self->blind_until_ns, self->cpus[i].blind_until_ns);
}

static void keep_up(struct tracker *self, struct cpu *cpu)
{
	self->credit++;
	if (unlikely(cpu->blind_until_ns > self->now_ns))
		set_blind(self, cpu, self->now_ns);
	if (unlikely(self->history.nr_words >= self->renew_at)) {
		self->first_ns = self->first_ns ?: self->now_ns;
		lives_renew_stacks(&self->lives, &self->history);
		self->renew_at = self->history.nr_words + HISTORY_WORDS / 4;
	}
}

/* @life is the step's, or NULL if it has yet to be found. */
static void on_moment(struct tracker *self, const struct fpsample_step *step, struct life *life)
{
	const struct fpsample_step_peer *next = (const void *)(step + 1);
	const struct moment *moment = history_add(&self->history, step);

	if (step->kind != FPSAMPLE_STEP_SWITCH)
		return;
	if (step->host_tid)
		leave_cpu(self, life ?: tracker_life_of_step(self, step), moment);
	if (next->host_tid)
		take_cpu(self, step->record.ring, next);
}

int tracker_step(struct tracker *self, const struct fpsample_step *step, struct sink *sink)
{
	struct cpu *cpu = &self->cpus[step->record.ring];
	struct life *life = NULL;

	self->sink = sink;
	self->now_ns = max(self->now_ns, (u64)step->record.time_ns);
	keep_up(self, cpu);
	if (cpu->arrival && step->kind <= FPSAMPLE_STEP_LOCK_DONE &&
	    FPSAMPLE_DESCRIBED_STEPS >> step->kind & 1) {
		life = cpu->arrival == step->host_tid ? tracker_life_of_step(self, step) : NULL;
		if (finish_arrival(self, cpu, life))
			return -1;
	}

	switch (step->kind) {
	case FPSAMPLE_STEP_WAKING:
		return on_waking(self, step);
	case FPSAMPLE_STEP_WOKEN:
		on_woken(self, step);
		return 0;
	case FPSAMPLE_STEP_MOVED:
		on_moved(self, (const void *)(step + 1));
		return 0;
	case FPSAMPLE_STEP_LOCK_WAIT:
		contention_wait(self, step);
		return 0;
	case FPSAMPLE_STEP_LOCK_DONE:
		return contention_done(self, step);
	default:
		if (step->kind <= FPSAMPLE_STEP_IDLE_EXIT)
			on_moment(self, step, life);
		return 0;
	}
}

void tracker_sample(struct tracker *self, const struct fpsample_sample *sample)
{
	history_add_sample(&self->history, sample);
}

void tracker_forget_names(struct tracker *self)
{
	actors_forget_locks(&self->actors);
}

/* Those that have ended are delivered as they are, and the rest with @flags. */
static int finish_all(struct tracker *self, u8 flags)
{
	for (u32 cpu = 0; cpu < self->history.nr_cpus; cpu++) {
		self->cpus[cpu].arrival = 0;
		memset(self->cpus[cpu].spins, 0, sizeof(self->cpus[cpu].spins));
	}
	lives_for_each(life, &self->lives) {
		bool has_ended = life->wait.to_ns;

		life->wait.to_ns = life->wait.to_ns ?: self->now_ns;
		if (life->wait.from_ns && tracker_finish_wait(self, life, has_ended ? 0 : flags))
			return -1;
	}
	lives_clear(&self->lives);
	return 0;
}

/* A lost step may be about any thread, wherever it ran. */
int tracker_lose_steps(struct tracker *self, const struct fpsample_loss *loss, struct sink *sink)
{
	u32 cpu = loss->record.ring;
	int err;

	self->sink = sink;
	err = finish_all(self, DELAY_VOID);
	history_forget_interrupts(&self->history, cpu);
	/* A CPU that has gone offline has no next step. */
	set_blind(self, &self->cpus[cpu],
		  max(monotonic_ns(), (u64)loss->record.time_ns) + MAX_LOSS_NS);
	return err;
}

int tracker_finish(struct tracker *self, struct sink *sink)
{
	self->sink = sink;
	lives_for_each(life, &self->lives)
		if (life_now(life)->state == STATE_ASLEEP && life_now(life)->flags & SPELL_FUTEX &&
		    contention_begin_futex_lock(self, life, 0))
			life->wait.waker.time_ns = 0;
	return finish_all(self, DELAY_UNFINISHED);
}
