// SPDX-License-Identifier: GPL-2.0-or-later
/* The worst delays, in the words that "fpstat why" has for them. */
#include "base/calendar.h"
#include "view/flame/page/parts.h"
#include "view/why/advice.h"
#include "view/why/words.h"

#define MAX_THREADS 10

struct teller {
	const struct flame *flame;
	struct catalogue *catalogue;
};

/* Takes over @text. */
static void add_text(struct json_object *object, const char *key, char *text)
{
	json_add_string(object, key, text);
	free(text);
}

/* Takes over @heading. */
static void add_stack(const struct teller *teller, struct json_object *stacks, char *heading,
		      const struct actor *actor)
{
	struct json_object *stack = json_append_object(stacks);
	struct json_object *frames = json_add_array(stack, "frames");

	add_text(stack, "heading", heading);
	json_add_bool(stack, "isNearby", actor->is_nearby && actor->stack.depth);
	for (u32 i = 0; i < actor->stack.depth; i++) {
		const struct function *function = charge_function(&teller->flame->profile->options,
								  actor->stack.frames[i].symbol);
		u32 number = catalogue_number(teller->catalogue, subject_of_function(function));

		json_object_array_add(frames, json_object_new_uint64(number));
	}
}

static void add_part(const struct teller *teller, struct json_object *object,
		     const struct worst *worst, const struct delay_part *part)
{
	struct json_object *stacks = json_add_array(object, "stacks");
	const struct function *function = actor_function(part->chain);
	char *where __free = function ? function_describe(function) : NULL;
	char *culprit __free = words_culprit(worst, part);
	char *doings __free = part->cause == CAUSE_LOCK ? words_doings(part->doing_ns) : NULL;

	json_add_string(object, "cause", cause_names[part->cause]);
	json_add_count(object, "ns", part->ns);
	json_add_count(object, "offsetNs", part->offset_ns);
	json_add_if_known(object, "cpu", part->cpu == CPU_UNKNOWN ? -1 : part->cpu);
	add_text(object, "culprit", xasprintf("%s%s%s", culprit, where ? ": " : "", where ?: ""));
	add_stack(teller, stacks,
		  xasprintf("%s%s%s", cause_names[part->cause], culprit, doings ?: ""),
		  part->chain);
	for (u8 i = 1; i < part->chain_length; i++)
		add_stack(teller, stacks, words_link(&part->chain[i - 1], &part->chain[i]),
			  &part->chain[i]);
}

static char *describe_end(const struct flame *flame, const struct worst *worst)
{
	if (flame->breakdown->is_dated)
		return xstrdup(format_time(TIME_IN_FULL, worst->end.unix_ns).text);
	return words_occasion(&flame->late->coverage, &worst->end);
}

static u64 slot_in_strip(const struct breakdown *breakdown, u64 time_ns)
{
	u64 slot = min(breakdown_slot(breakdown, time_ns), breakdown->last_slot);

	return slot - min(slot, breakdown->first_slot);
}

static void add_delay(const struct teller *teller, struct json_object *object,
		      const struct worst *worst)
{
	const struct breakdown *breakdown = teller->flame->breakdown;
	struct json_object *parts = json_add_array(object, "parts");
	struct json_object *stacks = json_add_array(object, "stacks");
	const struct actor *waker = worst->delay.waker;
	char *who __free = waker ? words_actor(waker) : NULL;
	u64 end_ns = worst->end.time_ns;

	json_add_count(object, "ns", worst->length_ns);
	json_add_count(object, "cpu", worst->cpu);
	json_add_count(object, "firstSlot",
		       slot_in_strip(breakdown, end_ns - min(end_ns, worst->length_ns)));
	json_add_count(object, "lastSlot", slot_in_strip(breakdown, end_ns));
	add_text(object, "end", describe_end(teller->flame, worst));
	add_text(object, "start", words_start(worst));
	for (u32 i = 0; i < worst->delay.nr_parts; i++)
		add_part(teller, json_append_object(parts), worst, &worst->delay.parts[i]);
	if (worst->delay.start == START_LOCK && worst->waiter.stack.depth)
		add_stack(teller, stacks, xstrdup("it waited in"), &worst->waiter);
	if (waker)
		add_stack(teller, stacks, xasprintf("woken by %s", who), waker);
}

static void add_thread(const struct teller *teller, struct json_object *object,
		       const struct late_thread *thread)
{
	struct advice advice __cleanup(advice_clear) = advice_for(thread);
	struct json_object *delays = json_add_array(object, "worst");

	add_text(object, "name", words_thread(thread->name, thread->tid, thread->priority));
	json_add_count(object, "count", thread->lengths.count);
	json_add_count(object, "voided", thread->voided);
	json_add_string(object, "summary", advice.summary);
	json_add_string(object, "remedy", advice.remedy);
	vector_for_each(worst, &thread->worst)
		add_delay(teller, json_append_object(delays), worst);
}

void page_add_delays(struct json_object *about, const struct flame *flame,
		     struct catalogue *catalogue)
{
	const struct teller teller = { flame, catalogue };
	struct late_threads ranked = late_rank(flame->late);
	const struct late_thread **threads __free = ranked.list.items;
	size_t count = vector_partition(thread, &ranked.list, (*thread)->worst.count);
	struct json_object *delays, *list;

	if (!count)
		return;
	delays = json_add_object(about, "delays");
	json_add_count(delays, "threadCount", count + flame->late->dropped_threads);
	json_add_count(delays, "voided", flame->late->coverage.voided);
	list = json_add_array(delays, "threads");
	for (size_t i = 0; i < min(count, (size_t)MAX_THREADS); i++)
		add_thread(&teller, json_append_object(list), threads[i]);
}
