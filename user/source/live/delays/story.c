// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/delays/story.h"

/* Each cause may need one more, for all its lesser culprits together. */
#define NAMED_PARTS (DELAY_MAX_PARTS - CAUSE_COUNT)

/* Goes through a thread's spells, cut to fit a span. What is too long ago is STATE_UNKNOWN. */
struct tour {
	struct life *life;
	u64 index, to_ns;
	struct span stretch;
	const struct spell *spell;
	const struct spell *next; /* NULL if the spell lasts */
};

static struct tour tour_begin(struct life *life, struct span span)
{
	u64 index = life->nr_spells, oldest = index - min(index, (u64)LIFE_SPELLS);

	while (index > oldest && life_spell(life, index - 1)->from_ns > span.from_ns)
		index--;
	return (struct tour){ .life = life,
			      .index = index,
			      .to_ns = span.to_ns,
			      .stretch = { span.from_ns, span.from_ns } };
}

static bool tour_next(struct tour *tour)
{
	static const struct spell forgotten = { .state = STATE_UNKNOWN };
	struct life *life = tour->life;
	u64 from_ns = tour->stretch.to_ns, index = tour->index++;

	if (from_ns >= tour->to_ns)
		return false;
	tour->spell =
		life->nr_spells - index < LIFE_SPELLS ? life_spell(life, index - 1) : &forgotten;
	tour->next = index < life->nr_spells ? life_spell(life, index) : NULL;
	tour->stretch = (struct span){ from_ns, tour->to_ns };
	if (tour->next)
		tour->stretch.to_ns = min(tour->next->from_ns, tour->to_ns);
	return true;
}

static enum doing doing_of(const struct spell *spell)
{
	switch (spell->state) {
	case STATE_RUNNING:
		return spell->flags & SPELL_IN_LOCK ? DOING_WAITING : DOING_RUNNING;
	case STATE_ASLEEP:
		return spell->flags & SPELL_IN_LOCK ? DOING_WAITING : DOING_ASLEEP;
	case STATE_WAKING:
	case STATE_QUEUED:
		return DOING_RUNNABLE;
	default:
		return DOING_UNKNOWN;
	}
}

static void add_doings(u64 doing_ns[DOING_COUNT], struct life *life, struct span span)
{
	if (!life) {
		doing_ns[DOING_UNKNOWN] += span_ns(span);
		return;
	}
	for (struct tour tour = tour_begin(life, span); tour_next(&tour);)
		doing_ns[doing_of(tour.spell)] += span_ns(tour.stretch);
}

static void blame_holder(struct story *story, u32 host_tid, struct span span)
{
	const struct moment holder = { .host_tid = host_tid, .cpu = CPU_UNKNOWN };
	struct item *item = bill_add(&story->bill, CAUSE_LOCK, host_tid ? &holder : NULL, span);

	add_doings(item->doing_ns, lives_find(story->lives, host_tid), span);
}

static void blame_runnable(struct story *story, struct bill *bill, const struct tour *tour)
{
	const struct spell *spell = tour->spell;
	const struct claim claim = {
		.cpu = spell->cpu,
		.priority = spell->priority,
		.is_noticed = spell->flags & SPELL_NOTICED,
		.is_throttled = spell->flags & SPELL_THROTTLED,
		.is_granted = tour->next && tour->next->state == STATE_RUNNING &&
			      tour->next->from_ns == tour->stretch.to_ns,
	};

	if (spell->state == STATE_QUEUED)
		blame_queue(&story->inquiry, bill, &claim, tour->stretch);
	else if (spell->flags & SPELL_HANDED)
		blame_interrupt(&story->inquiry, bill, spell->cpu, tour->stretch);
	else
		blame_scheduler(&story->inquiry, bill, tour->stretch);
}

static void blame_spell(struct story *story, const struct tour *tour, bool thorough)
{
	const struct wait *wait = &tour->life->wait;
	struct bill *bill = &story->bill;
	enum doing doing = doing_of(tour->spell);

	if (doing == DOING_WAITING)
		blame_holder(story, tour->spell->holder, tour->stretch);
	else if (!thorough)
		bill_add_note(bill, CAUSE_UNEXPLAINED, MARKER_NOT_SPLIT, tour->stretch);
	else if (doing == DOING_RUNNABLE)
		blame_runnable(story, bill, tour);
	else if (doing == DOING_ASLEEP && wait->start == START_TIMER)
		blame_timer(&story->inquiry, bill, &wait->waker, wait->timer_latest_ns,
			    wait->timer_is_put_off, tour->stretch);
	else
		bill_add_note(bill, CAUSE_UNEXPLAINED, MARKER_FORGOTTEN, tour->stretch);
}

/* The longest spell of what @life did most during @span. */
static struct tour main_spell(struct life *life, struct span span)
{
	u64 doing_ns[DOING_COUNT] = {};
	enum doing most = DOING_UNKNOWN;
	struct tour longest = {};

	add_doings(doing_ns, life, span);
	/* What is known of even a part of the time says more than nothing. */
	doing_ns[DOING_UNKNOWN] = 0;
	for (enum doing doing = 0; doing < DOING_COUNT; doing++)
		if (doing_ns[doing] > doing_ns[most])
			most = doing;
	for (struct tour tour = tour_begin(life, span); tour_next(&tour);)
		if (doing_of(tour.spell) == most &&
		    span_ns(tour.stretch) >= span_ns(longest.stretch))
			longest = tour;
	return longest;
}

/* With no sample of it, the place where it let go of the lock is the next best thing. */
static struct actor *add_running(struct story *story, struct life *holder, struct span span,
				 const struct moment *release)
{
	struct item item = { .has_culprit = true,
			     .culprit = { .task = holder->raw, .host_tid = holder->host_tid } };
	struct actor *actor;

	for (struct tour tour = tour_begin(holder, span); tour_next(&tour);)
		if (doing_of(tour.spell) == DOING_RUNNING)
			blame_find_stacks(&story->inquiry, &item, tour.spell->cpu, tour.stretch);
	if (item.proof > PROOF_AFTERWARDS || !release->time_ns || release->level != LEVEL_TASK ||
	    release->host_tid != holder->host_tid)
		return actors_add_culprit(story->actors, &item);
	actor = actors_add_thread(story->actors, &holder->raw, release->stack, release->time_ns);
	actor->is_nearby = true;
	return actor;
}

static bool add_rival(struct story *story, const struct tour *queued)
{
	struct bill *bill = &story->holders_bill;

	bill->count = 0;
	blame_runnable(story, bill, queued);
	bill_sort(bill, 1);
	if (!bill->count || (!bill->items->has_culprit && !bill->items->marker))
		return false;
	actors_add_culprit(story->actors, bill->items);
	return true;
}

/* Adds the holder, whoever held that one up, and so on. Returns how many they are. */
static u8 add_chain(struct story *story, struct life *holder, struct span span,
		    const struct moment *release, bool thorough)
{
	u8 length = 0;

	while (holder && length < DELAY_MAX_CHAIN) {
		const struct tour tour = main_spell(holder, span);
		enum doing doing = tour.spell ? doing_of(tour.spell) : DOING_UNKNOWN;
		struct actor *actor;

		if (doing == DOING_RUNNING || doing == DOING_UNKNOWN)
			actor = add_running(story, holder, span, release);
		else
			actor = actors_add_thread(story->actors, &holder->raw, tour.spell->stack,
						  tour.spell->from_ns);
		actor->priority = holder->own_priority;
		actor->doing = doing;
		length++;
		if (doing == DOING_RUNNABLE && thorough && length < DELAY_MAX_CHAIN)
			return length + add_rival(story, &tour);
		if (doing != DOING_WAITING)
			break;
		holder = lives_find(story->lives, tour.spell->holder);
		span = tour.stretch;
	}
	return length;
}

static struct delay_part part_of(struct story *story, const struct wait *wait,
				 const struct item *item, bool thorough)
{
	struct delay_draft *draft = &story->actors->draft;
	struct delay_part part = {
		.ns = item->ns,
		.offset_ns = item->first_ns - wait->from_ns,
		.chain = &draft->actors[draft->nr_actors],
		.chain_length = 1,
		.cause = item->cause,
		.cpu = item->culprit.cpu,
	};
	struct life *holder = NULL;

	memcpy(part.doing_ns, item->doing_ns, sizeof(part.doing_ns));
	if (item->cause == CAUSE_LOCK && item->has_culprit)
		holder = lives_find(story->lives, item->culprit.host_tid);
	if (holder)
		part.chain_length = add_chain(story, holder, item->longest, &wait->waker, thorough);
	else if (item->cause == CAUSE_LOCK)
		actors_add_nobody(story->actors, NULL);
	else
		actors_add_culprit(story->actors, item);
	return part;
}

static int by_length(const void *a, const void *b)
{
	return compare(((const struct delay_part *)b)->ns, ((const struct delay_part *)a)->ns);
}

static u32 write_parts(struct story *story, const struct wait *wait, bool thorough)
{
	struct delay_part *parts = story->actors->draft.parts;
	struct bill *bill = &story->bill;
	u32 count = 0;

	bill_sort(bill, NAMED_PARTS);
	for (; count < bill->count; count++)
		parts[count] = part_of(story, wait, &bill->items[count], thorough);
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		if (bill->others_ns[cause])
			parts[count++] = (struct delay_part){
				.ns = bill->others_ns[cause],
				.offset_ns = wait->to_ns - wait->from_ns,
				.chain = actors_add_nobody(story->actors, MARKER_OTHERS),
				.chain_length = 1,
				.cause = cause,
				.cpu = CPU_UNKNOWN,
			};
	if (count > bill->count)
		qsort(parts, count, sizeof(*parts), by_length);
	return count;
}

void story_tell(struct story *story, struct life *life, bool thorough, struct delay *delay)
{
	const struct wait *wait = &life->wait;
	const struct span whole = { wait->from_ns, wait->to_ns };

	story->bill.count = 0;
	memset(story->bill.others_ns, 0, sizeof(story->bill.others_ns));
	for (struct tour tour = tour_begin(life, whole); tour_next(&tour);)
		blame_spell(story, &tour, thorough);
	if (wait->waker.time_ns)
		delay->waker = actors_add_maker(story->actors, &wait->waker);
	delay->parts = story->actors->draft.parts;
	delay->nr_parts = write_parts(story, wait, thorough);
}
