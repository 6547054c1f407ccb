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

const struct task *tracker_task_of(struct tracker *self, struct life *life)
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
		self->credit -=
			PART_CREDIT * delay->nr_parts + MOMENT_CREDIT * self->story.inquiry.moments;
	return &waiter->stack;
}

static bool deserves_parts(struct tracker *self, struct life *life, struct span span)
{
	if (self->is_recording)
		life_age_lengths(life, span.to_ns);
	if (life_note_length(life, span_ns(span)))
		return true;
	if (span_ns(span) < NOTABLE_NS)
		return false;
	self->credit = max(min(self->credit, (s64)MAX_CREDIT), (s64)-MAX_CREDIT);
	return self->credit > 0;
}

int tracker_finish_wait(struct tracker *self, struct life *life, u8 flags)
{
	struct wait *wait = &life->wait;
	const struct span span = { wait->from_ns, wait->to_ns };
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
	err = tracker_deliver(self, tracker_task_of(self, life), life_now(life)->cpu, span, stack,
			      &delay);
	life_end_wait(life);
	return err;
}
