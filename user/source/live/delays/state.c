// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/delays/state.h"

struct life *tracker_meet(struct tracker *self, const struct fpsample_step_peer *peer)
{
	struct life *life = lives_add(&self->lives, peer->host_tid, &peer->task);

	life->own_priority = peer->own_priority;
	life_now(life)->cpu = min((u32)peer->cpu, self->history.nr_cpus - 1);
	if (self->history.cpus[life_now(life)->cpu].now.host_tid == peer->host_tid)
		life_now(life)->state = STATE_RUNNING;
	return life;
}

struct life *tracker_life_of_step(struct tracker *self, const struct fpsample_step *step)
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

int tracker_deliver(struct tracker *self, const struct task *task, u16 cpu, struct span span,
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

/* A delay that is being delivered, and where its details are to be found. */
struct offer {
	struct delay delay;
	struct tracker *tracker;
	struct life *life;
};

/* It holds until the next task is looked up. */
static const struct task *task_of(struct tracker *self, struct life *life)
{
	return life->task.id ? &life->task :
			       &threads_find_undescribed(self->threads, &life->raw)->task;
}

static int make_offer(struct offer *offer, struct span span)
{
	struct tracker *self = offer->tracker;

	return tracker_deliver(self, task_of(self, offer->life), life_now(offer->life)->cpu, span,
			       &self->no_stack, &offer->delay);
}

static struct offer *take_offer(const struct event *event)
{
	struct offer *offer = container_of(event->delay, struct offer, delay);

	offer->delay.work_out = NULL;
	offer->tracker->actors.draft.nr_actors = 0;
	return offer;
}

static bool is_notable(struct tracker *self, struct life *life, const struct event *event)
{
	if (life_note_length(life, event->sample.weight, event->time_ns))
		return true;
	if (event->sample.weight < NOTABLE_NS)
		return false;
	self->credit = max(min(self->credit, (s64)MAX_CREDIT), (s64)-MAX_CREDIT);
	return self->credit > 0;
}

static __noinline void tell_wait(struct offer *offer, struct event *event, bool thorough)
{
	struct tracker *self = offer->tracker;
	struct delay *delay = &offer->delay;
	struct life *life = offer->life;
	const struct wait *wait = &life->wait;

	self->story.inquiry.moments = 0;
	event->sample.stack =
		&actors_add_thread(&self->actors, &life->raw, wait->stack, wait->from_ns)->stack;
	if (wait->lock)
		delay->lock_name = actors_lock_name(&self->actors, wait->lock);
	story_tell(&self->story, life, thorough, delay);
	if (thorough)
		self->credit -=
			PART_CREDIT * delay->nr_parts + MOMENT_CREDIT * self->story.inquiry.moments;
	event->task = task_of(self, life);
}

static void work_out_wait(struct event *event, enum detail detail)
{
	struct offer *offer = take_offer(event);
	bool thorough = is_notable(offer->tracker, offer->life, event) || detail == DETAIL_ALL;

	if (thorough || offer->delay.lock_type)
		tell_wait(offer, event, thorough);
}

int tracker_finish_wait(struct tracker *self, struct life *life, u8 flags)
{
	const struct span span = { life->wait.from_ns, life->wait.to_ns };
	struct offer offer = {
		.delay = { .start = life->wait.start,
			   .flags = flags | (life->is_kernel ? DELAY_OF_KERNEL : 0) |
				    (span.from_ns < self->blind_until_ns ? DELAY_VOID : 0),
			   .priority = life->own_priority },
		.tracker = self,
		.life = life,
	};
	int err;

	if (!(offer.delay.flags & DELAY_VOID)) {
		offer.delay.lock_type = life->wait.lock_type;
		offer.delay.work_out = work_out_wait;
	}
	err = make_offer(&offer, span);
	life_end_wait(life);
	return err;
}

static void work_out_futex(struct event *event, enum detail detail)
{
	struct offer *offer = take_offer(event);
	struct actors *actors = &offer->tracker->actors;
	struct life *life = offer->life;
	const struct spell *sleep = life_now(life);

	event->sample.stack =
		&actors_add_thread(actors, &life->raw, sleep->stack, sleep->from_ns)->stack;
	offer->delay.waker = actors_add_maker(actors, &life->wait.waker);
	event->task = task_of(offer->tracker, life);
}

int tracker_deliver_futex(struct tracker *self, struct life *life)
{
	struct offer offer = {
		.delay = { .start = START_LOCK,
			   .flags = DELAY_NOT_LATE,
			   .priority = life->own_priority,
			   .lock_type = LOCK_FUTEX,
			   .work_out = work_out_futex },
		.tracker = self,
		.life = life,
	};

	return make_offer(&offer, (struct span){ life_now(life)->from_ns, self->now_ns });
}
