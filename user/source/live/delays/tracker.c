// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/delays/tracker.h"

#include "base/units.h"
#include "source/live/delays/story.h"

/*
 * Besides each thread's longest, delays from this length on are split while there is credit. Each
 * step earns one, and a split costs one for each moment that it looks at, and more for its names.
 */
#define NOTABLE_NS (50 * NSEC_PER_USEC)
#define SPLIT_CREDIT 200
#define MAX_CREDIT (1000 * SPLIT_CREDIT)

/* Once its loss has been read, a ring has room again, and any rest of its probes is over by then. */
#define MAX_LOSS_NS (200 * NSEC_PER_MSEC)

_Static_assert(LOCK_SPINLOCK == FPSAMPLE_LOCK_SPINLOCK + 1 &&
		       LOCK_SEMAPHORE == FPSAMPLE_LOCK_SEMAPHORE + 1,
	       "types of lock are copied");

/* A wait for a lock that keeps its CPU. */
struct spin {
	u64 lock; /* 0 for none */
	u8 type;
	struct moment start;
};

struct cpu {
	u32 arrival;	    /* the thread whose delay has just ended here, or 0 */
	u64 blind_until_ns; /* its steps are lost until then */
	struct spin spins[LEVEL_HARDIRQ + 1];
};

struct tracker {
	struct sink *sink; /* during a call */
	struct threads *threads;
	struct cpu *cpus;
	u64 first_ns, now_ns;
	u64 blind_until_ns; /* the latest of any CPU's */
	u64 renew_at;	    /* in words of the history */
	s64 credit;
	struct stack no_stack;
	struct history history;
	struct lives lives;
	struct story story;
	struct actors actors;
};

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

static int deliver(struct tracker *self, const struct task *task, u16 cpu, struct span span,
		   const struct stack *stack, const struct delay *delay)
{
	struct event event;

	event.type = EVENT_DELAY;
	event.cpu = cpu;
	event.time_ns = span.to_ns;
	event.task = task;
	event.sample = (struct sample){ .stack = stack,
					.weight = span_ns(span),
					.context = CONTEXT_RUNNABLE };
	event.delay = delay;
	return sink_put(self->sink, &event);
}

static const struct task *task_of(struct tracker *self, struct life *life)
{
	return life->task.id ? &life->task :
			       &threads_find_undescribed(self->threads, &life->raw)->task;
}

static __noinline const struct stack *add_details(struct tracker *self, struct life *life,
						  bool thorough, struct delay *delay)
{
	const struct wait *wait = &life->wait;
	const struct actor *waiter;

	self->actors.draft.nr_actors = 0;
	self->story.inquiry.moments = 0;
	waiter = actors_add_thread(&self->actors, &life->raw, wait->stack, wait->from_ns);
	delay->lock_type = wait->lock_type;
	if (wait->lock)
		delay->lock_name = actors_lock_name(&self->actors, wait->lock);
	story_tell(&self->story, life, thorough, delay);
	if (thorough)
		self->credit = max(self->credit - SPLIT_CREDIT - (s64)self->story.inquiry.moments,
				   (s64)-MAX_CREDIT);
	return &waiter->stack;
}

static bool deserves_parts(struct tracker *self, struct life *life, struct span span)
{
	if (life_note_length(life, span_ns(span), span.to_ns))
		return true;
	self->credit = min(self->credit, (s64)MAX_CREDIT);
	return span_ns(span) >= NOTABLE_NS && self->credit > 0;
}

/* The wait's end must be set. */
static int finish_wait(struct tracker *self, struct life *life, u8 flags)
{
	struct wait *wait = &life->wait;
	const struct span span = { wait->from_ns, max(wait->from_ns, wait->to_ns) };
	const struct stack *stack = &self->no_stack;
	struct delay delay = {
		.start = wait->start,
		.flags = flags | (life->is_kernel ? DELAY_OF_KERNEL : 0) |
			 (span.from_ns < self->blind_until_ns ? DELAY_VOID : 0),
		.priority = life->own_priority,
	};
	int err;

	if (!(delay.flags & DELAY_VOID)) {
		bool thorough = deserves_parts(self, life, span);

		if (thorough || wait->lock_type)
			stack = add_details(self, life, thorough, &delay);
	}
	err = deliver(self, task_of(self, life), life_now(life)->cpu, span, stack, &delay);
	life_end_wait(life);
	return err;
}

static void begin_wait(struct life *life, enum delay_start start, u64 from_ns,
		       struct kept_stack stack)
{
	life->wait.from_ns = from_ns;
	life->wait.start = start;
	life->wait.stack = stack;
}

static __noinline struct life *meet(struct tracker *self, const struct fpsample_step_peer *peer)
{
	struct life *life = lives_add(&self->lives, peer->host_tid, &peer->task);

	life->own_priority = peer->own_priority;
	life_now(life)->cpu = min((u32)peer->cpu, self->history.nr_cpus - 1);
	if (self->history.cpus[life_now(life)->cpu].now.host_tid == peer->host_tid)
		life_now(life)->state = STATE_RUNNING;
	return life;
}

static inline struct life *life_of_peer(struct tracker *self, const struct fpsample_step_peer *peer)
{
	return lives_find(&self->lives, peer->host_tid) ?: meet(self, peer);
}

/* For a step that is not the idle task's. */
static struct life *life_of_step(struct tracker *self, const struct fpsample_step *step)
{
	const struct thread *thread = threads_find(self->threads, step->record.ring, &step->task);
	struct life *life = lives_find(&self->lives, step->host_tid) ?:
				    lives_add(&self->lives, step->host_tid, &step->task);

	if (life->task.id != thread->task.id)
		life_describe(life, &step->task, thread);
	/* It was running all along, and we met it when somebody woke it in vain. */
	if (unlikely(life_now(life)->state != STATE_RUNNING)) {
		life_end_wait(life);
		life_enter(life, STATE_RUNNING, step->record.time_ns)->cpu = step->record.ring;
	}
	return life;
}

static int finish_arrival(struct tracker *self, struct cpu *cpu, struct life *life)
{
	cpu->arrival = 0;
	return life && life->wait.to_ns ? finish_wait(self, life, 0) : 0;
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
			begin_wait(life, START_WAKE_UP, moment->time_ns, moment->stack);
	}
}

static void give_way(struct tracker *self, struct life *life, const struct moment *moment)
{
	struct spell *spell = life_enter(life, STATE_QUEUED, moment->time_ns);

	spell->stack = moment->stack;
	spell->priority = moment->priority;
	if (!life->wait.from_ns) {
		begin_wait(life, START_PREEMPTION, moment->time_ns, moment->stack);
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
	struct life *life = life_of_peer(self, next);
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

/* A futex has no owner in the kernel, but whoever wakes a lock's waiter has just let go of it. */
static bool begin_futex_lock(struct tracker *self, struct life *life, u32 holder)
{
	struct spell *sleep = life_now(life);

	if (!(sleep->flags & SPELL_PI_FUTEX) &&
	    !actors_is_user_lock(&self->actors, life->raw.pid, sleep->stack, sleep->from_ns))
		return false;
	sleep->flags |= SPELL_IN_LOCK;
	sleep->holder = holder;
	begin_wait(life, START_LOCK, sleep->from_ns, sleep->stack);
	life->wait.lock_type = LOCK_FUTEX_LOCK;
	return true;
}

static __noinline int wake_from_futex(struct tracker *self, struct life *life)
{
	const struct spell *sleep = life_now(life);
	const struct moment *waker = &life->wait.waker;
	struct delay delay = { .start = START_LOCK,
			       .flags = DELAY_NOT_LATE,
			       .priority = life->own_priority,
			       .lock_type = LOCK_FUTEX };
	const struct actor *waiter;

	if (begin_futex_lock(self, life, waker->host_tid) || sleep->from_ns < self->blind_until_ns)
		return 0;
	self->actors.draft.nr_actors = 0;
	waiter = actors_add_thread(&self->actors, &life->raw, sleep->stack, sleep->from_ns);
	delay.waker = actors_add_maker(&self->actors, waker);
	return deliver(self, task_of(self, life), sleep->cpu,
		       (struct span){ sleep->from_ns, max(sleep->from_ns, waker->time_ns) },
		       &waiter->stack, &delay);
}

static void begin_wake_up(struct tracker *self, struct life *life)
{
	const struct interrupt *timer = history_interrupt(&self->history, life->wait.waker.cpu);
	const struct spell *sleep = life_now(life);
	struct wait *wait = &life->wait;

	if (!timer || !timer->deadline_ns) {
		begin_wait(life, START_WAKE_UP, self->now_ns, sleep->stack);
		return;
	}
	/* The deadline may have passed before the thread slept, or before we looked. */
	begin_wait(life, START_TIMER,
		   min(max(timer->deadline_ns, sleep->from_ns ?: self->first_ns), self->now_ns),
		   sleep->stack);
	wait->timer_latest_ns = timer->latest_ns;
	wait->timer_is_put_off = timer->is_put_off;
}

static int on_waking(struct tracker *self, const struct fpsample_step *step)
{
	struct life *life = life_of_peer(self, (const void *)(step + 1));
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
	    wake_from_futex(self, life))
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
		begin_wait(life, START_WAKE_UP, self->now_ns, life_now(life)->stack);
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

/* The kernel tells each waiter who holds the lock only as it begins to wait. */
static void pass_on(struct tracker *self, u64 lock, u32 holder)
{
	struct life *life;

	LIST_FOREACH(life, &self->lives.locked_out, lock_link) {
		if (life->wait.lock != lock || life->wait.holder == holder)
			continue;
		life->wait.holder = holder;
		if (life_now(life)->state == STATE_RUNNING || life_now(life)->state == STATE_ASLEEP)
			life_enter(life, life_now(life)->state, self->now_ns);
	}
}

static void on_lock_wait(struct tracker *self, const struct fpsample_step *step)
{
	const struct fpsample_step_lock *lock = (const void *)(step + 1);
	u32 holder = lock->holder.host_tid;
	struct moment moment;
	struct life *life;

	history_observe(&self->history, step, &moment);
	if (lock->type == FPSAMPLE_LOCK_SPINLOCK || lock->type == FPSAMPLE_LOCK_RWLOCK) {
		struct spin *spin = &self->cpus[moment.cpu].spins[moment.level];

		/* An rwlock's waiters queue on a spinlock. */
		if (!spin->lock)
			*spin = (struct spin){ lock->address, lock->type + 1, moment };
		return;
	}
	if (!step->host_tid || !lock->address)
		return;
	life = life_of_step(self, step);
	if (holder)
		life_of_peer(self, &lock->holder);
	if (!life->wait.lock) {
		life_end_wait(life);
		begin_wait(life, START_LOCK, self->now_ns, moment.stack);
		life->wait.lock = lock->address;
		life->wait.lock_type =
			lock->type <= FPSAMPLE_LOCK_SEMAPHORE ? lock->type + 1 : LOCK_SEMAPHORE;
		life->wait.holder = holder;
		LIST_INSERT_HEAD(&self->lives.locked_out, life, lock_link);
		life_enter(life, STATE_RUNNING, self->now_ns)->stack = moment.stack;
	}
	if (holder)
		pass_on(self, life->wait.lock, holder);
}

static __noinline int finish_spin(struct tracker *self, struct spin *spin,
				  const struct fpsample_step *step)
{
	const struct thread *thread = threads_find(self->threads, step->record.ring, &step->task);
	const struct life *life = lives_find(&self->lives, step->host_tid);
	const struct span span = { spin->start.time_ns, max(spin->start.time_ns, self->now_ns) };
	struct delay_part part = { .ns = span_ns(span),
				   .doing_ns[DOING_UNKNOWN] = span_ns(span),
				   .chain_length = 1,
				   .cause = CAUSE_LOCK,
				   .cpu = CPU_UNKNOWN };
	struct delay delay = {
		.start = START_LOCK,
		.flags = thread->flags & FPSAMPLE_PROCESS_KERNEL ? DELAY_OF_KERNEL : 0,
		.priority = step->own_priority,
		.lock_type = spin->type,
		.lock_name = actors_lock_name(&self->actors, spin->lock),
		.parts = &part,
		.nr_parts = 1,
	};
	const struct actor *waiter;

	spin->lock = 0;
	/* Within another wait, its time is that one's. */
	if (spin->start.level != LEVEL_TASK || !step->host_tid || (life && life->wait.from_ns))
		delay.flags |= DELAY_NOT_LATE;
	self->actors.draft.nr_actors = 0;
	waiter = actors_add_maker(&self->actors, &spin->start);
	part.chain = actors_add_nobody(&self->actors, NULL);
	return deliver(self,
		       spin->start.level == LEVEL_TASK ?
			       &threads_find(self->threads, step->record.ring, &step->task)->task :
			       &waiter->task,
		       step->record.ring, span, &waiter->stack, &delay);
}

static bool has_one_holder(enum lock_type type)
{
	return type == LOCK_MUTEX || type == LOCK_RT_MUTEX || type == LOCK_RWSEM_WRITE;
}

static int on_lock_done(struct tracker *self, const struct fpsample_step *step)
{
	const struct fpsample_step_lock *lock = (const void *)(step + 1);
	struct life *life = lives_find(&self->lives, step->host_tid);
	struct spin *spins = self->cpus[step->record.ring].spins;
	u32 holder;

	for (int level = LEVEL_HARDIRQ; level >= 0; level--)
		if (spins[level].lock && spins[level].lock == lock->address)
			return finish_spin(self, &spins[level], step);
	if (!life || !life->wait.lock || life->wait.lock != lock->address)
		return 0;
	holder = has_one_holder(life->wait.lock_type) ? life->host_tid : 0;
	life->own_priority = step->own_priority;
	life->wait.to_ns = self->now_ns;
	if (finish_wait(self, life, 0))
		return -1;
	life_enter(life, STATE_RUNNING, self->now_ns);
	if (!lock->result)
		pass_on(self, lock->address, holder);
	return 0;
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
		leave_cpu(self, life ?: life_of_step(self, step), moment);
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
		life = cpu->arrival == step->host_tid ? life_of_step(self, step) : NULL;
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
		on_lock_wait(self, step);
		return 0;
	case FPSAMPLE_STEP_LOCK_DONE:
		return on_lock_done(self, step);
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
		if (life->wait.from_ns && finish_wait(self, life, has_ended ? 0 : flags))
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
		    begin_futex_lock(self, life, 0))
			life->wait.waker.time_ns = 0;
	return finish_all(self, DELAY_UNFINISHED);
}
