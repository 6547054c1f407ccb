// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/why/words.h"

#include <time.h>

#include "base/append.h"
#include "base/text.h"
#include "base/units.h"

/* JSON has them all. */
#define MAX_LISTED_FRAMES 20
#define MAX_LISTED_MARKS 5

static int nice_of(s8 priority)
{
	return -21 - priority;
}

char *words_thread(const char *name, s32 tid, s8 priority)
{
	char *about __free = tid > 0 ? xasprintf("tid %d", tid) : NULL;
	const char *comma = about ? ", " : "";

	if (priority == PRIORITY_DEADLINE)
		append(&about, "%sdeadline", comma);
	else if (priority > 0)
		append(&about, "%spriority %d", comma, priority);
	else if (priority != PRIORITY_NONE)
		append(&about, "%snice %d", comma, nice_of(priority));
	return about ? xasprintf("%s (%s)", name, about) : xstrdup(name);
}

char *words_actor(const struct actor *actor)
{
	return words_thread(actor->task.name, actor->task.tid, actor->priority);
}

char *words_occasion(const struct coverage *coverage, const struct occasion *occasion)
{
	char *text = xasprintf("%.6fs", (double)occasion->since_ns / NSEC_PER_SEC), clock[32];
	time_t seconds = occasion->unix_ns / NSEC_PER_SEC;
	struct tm local;

	if (coverage->sources.count > 1)
		append(&text, " of %s", occasion->source);
	if (seconds && localtime_r(&seconds, &local) &&
	    strftime(clock, sizeof(clock), "%T", &local))
		append(&text, " (%s)", clock);
	return text_clean(text);
}

const char *words_doing(enum doing doing)
{
	static const char *const words[DOING_COUNT] = {
		[DOING_UNKNOWN] = "not seen",
		[DOING_RUNNING] = "running",
		[DOING_ASLEEP] = "asleep",
		[DOING_RUNNABLE] = "waiting for a CPU",
		[DOING_WAITING] = "waiting for a lock",
	};

	return words[doing];
}

const char *words_no_holder(enum lock_type type)
{
	switch (type) {
	case LOCK_SPINLOCK:
	case LOCK_RWLOCK:
		return "a spinlock records none";
	case LOCK_RWSEM_READ:
	case LOCK_RWSEM_WRITE:
		return "readers held it, and they are not recorded";
	case LOCK_PERCPU_RWSEM:
	case LOCK_SEMAPHORE:
		return "this kind of lock records none";
	case LOCK_FUTEX:
	case LOCK_FUTEX_LOCK:
		return "a futex's shows only when it lets go";
	default:
		return "the lock was changing hands";
	}
}

char *words_start(const struct worst *worst)
{
	static const char *const starts[START_COUNT] = {
		[START_WAKE_UP] = "its wake-up",
		[START_TIMER] = "its timer's deadline",
		[START_PREEMPTION] = "being preempted",
	};
	const struct delay *delay = &worst->delay;
	char *lock __free = lock_describe(delay, &worst->waiter.stack), *text = NULL;

	if (delay->start == START_LOCK)
		append(&text, "from asking for the %s %s", lock_type_names[delay->lock_type], lock);
	else
		append(&text, "from %s", starts[delay->start]);
	if (delay->flags & DELAY_UNFINISHED)
		append(&text, ", and still waiting");
	return text;
}

char *words_culprit(const struct worst *worst, const struct delay_part *part)
{
	char *who __free = words_actor(part->chain), *text = xstrdup("");

	if (*who)
		append(&text, ", %s%s", part->cause == CAUSE_LOCK ? "held by " : "", who);
	else if (part->cause == CAUSE_LOCK && !actor_function(part->chain))
		append(&text, ", holder unknown: %s", words_no_holder(worst->delay.lock_type));
	if (*who && part->cpu != CPU_UNKNOWN && part->cpu != worst->cpu)
		append(&text, " on cpu%u", part->cpu);
	return text;
}

char *words_doings(const u64 doing_ns[DOING_COUNT])
{
	char *text = NULL;
	u64 total_ns = 0;

	for (enum doing doing = 0; doing < DOING_COUNT; doing++)
		total_ns += doing_ns[doing];
	for (enum doing doing = 0; doing < DOING_COUNT; doing++)
		if (doing_ns[doing] > total_ns / 100)
			append(&text, "%s %s %s", text ? "," : ":", words_doing(doing),
			       format_duration(doing_ns[doing]).text);
	return text;
}

char *words_link(const struct actor *actor, const struct actor *next)
{
	char *name __free = words_actor(next);

	if (actor->doing == DOING_WAITING)
		return xasprintf("that lock was held by %s: %s", name, words_doing(next->doing));
	return xasprintf("it waited behind%s%s", *name ? " " : "", name);
}

void list_frames(struct listing *listing, int indent, const struct actor *actor)
{
	const struct stack *stack = &actor->stack;

	if (actor->is_nearby && stack->depth)
		listing_line(listing,
			     "%*s(no sample fell in it; this is from just before or after)", indent,
			     "");
	for (u32 i = 0; i < min(stack->depth, (u32)MAX_LISTED_FRAMES); i++) {
		char *name __free = function_describe(stack->frames[i].symbol->function);

		listing_line(listing, "%*s%s", indent, "", name);
	}
	if (stack->depth > MAX_LISTED_FRAMES)
		listing_line(listing, "%*s... and %u more", indent, "",
			     stack->depth - MAX_LISTED_FRAMES);
}

void list_holder(struct listing *listing, int indent, const struct actor *chain, u8 length,
		 const u64 doing_ns[DOING_COUNT])
{
	char *doings __free = words_doings(doing_ns);

	listing_printf(listing, "%s", doings ?: "");
	list_frames(listing, indent, chain);
	for (u8 i = 1; i < length; i++) {
		char *link __free = words_link(&chain[i - 1], &chain[i]);

		listing_line(listing, "%*s%s", indent - 2, "", link);
		list_frames(listing, indent, &chain[i]);
	}
}

void list_coverage(struct listing *listing, const struct coverage *coverage, const char *what,
		   u64 voided)
{
	size_t nr_sources = coverage->sources.count;
	char *source __free = nr_sources > 1 ?
				      xasprintf("%zu files", nr_sources) :
				      xstrdup(coverage->sources.items->origin.name ?: "live");

	listing_printf(listing, "%s: %s in %s", text_clean(source), what,
		       format_duration(coverage_duration_ns(coverage)).text);
	if (voided || coverage->lost_records)
		listing_line(listing,
			     "lost %" PRIu64 " records, which voided %" PRIu64
			     " more and may hide others; if a ring was full, raise --buffer-kb",
			     coverage->lost_records, voided);
	for (size_t i = 0; i < min(coverage->marks.count, (size_t)MAX_LISTED_MARKS); i++) {
		char *when __free = words_occasion(coverage, &coverage->marks.items[i].when);

		listing_line(listing, "trigger at %s: %s", when, coverage->marks.items[i].reason);
	}
	listing_add_rest(listing, coverage->marks.count, MAX_LISTED_MARKS);
}

static void add_source(struct json_object *object, const char *name)
{
	json_add_string(object, "source", name ? text_intern(name) : NULL);
}

void json_add_occasion(struct json_object *object, const struct occasion *occasion)
{
	add_source(object, occasion->source);
	json_add_count(object, "time_ns", occasion->time_ns);
	json_add_if_known(object, "unix_ns", occasion->unix_ns ? (s64)occasion->unix_ns : -1);
}

void json_add_coverage(struct json_object *object, const struct coverage *coverage, u64 voided)
{
	struct json_object *sources = json_add_array(object, "sources");
	struct json_object *triggers = json_add_array(object, "triggers");

	vector_for_each(source, &coverage->sources) {
		struct json_object *item = json_append_object(sources);

		add_source(item, source->origin.name);
		json_add_string(item, "kernel", source->origin.kernel_release);
		json_add_string(item, "machine", source->origin.machine);
	}
	vector_for_each(mark, &coverage->marks) {
		struct json_object *item = json_append_object(triggers);

		json_add_string(item, "reason", mark->reason);
		json_add_occasion(item, &mark->when);
	}
	json_add_count(object, "duration_ns", coverage_duration_ns(coverage));
	json_add_count(object, "lost_records", coverage->lost_records);
	json_add_count(object, "voided", voided);
}

void json_add_priority(struct json_object *object, s8 priority)
{
	bool is_ordinary = priority < 0 && priority != PRIORITY_NONE;

	json_add_count(object, "rt_priority", priority > 0 ? priority : 0);
	json_object_object_add(object, "nice",
			       is_ordinary ? json_object_new_int(nice_of(priority)) : NULL);
}

void json_add_frames(struct json_object *object, const struct stack *stack)
{
	struct json_object *frames = json_add_array(object, "frames");

	for (u32 i = 0; i < stack->depth; i++)
		json_object_array_add(
			frames, json_object_new_string(stack->frames[i].symbol->function->name));
	json_add_count(object, "user_frames", stack->depth - stack_find_user(stack));
}

void json_add_actor(struct json_object *object, const struct actor *actor)
{
	json_add_string(object, "task", actor->task.name);
	json_add_if_known(object, "pid", actor->task.pid);
	json_add_if_known(object, "tid", actor->task.tid);
	json_add_priority(object, actor->priority);
	json_add_frames(object, &actor->stack);
	json_add_bool(object, "nearby", actor->is_nearby);
}

void json_add_holder(struct json_object *object, const struct actor *chain, u8 length,
		     const u64 doing_ns[DOING_COUNT])
{
	struct json_object *times, *rest;

	json_add_actor(object, chain);
	json_add_string(object, "doing", doing_names[chain->doing]);
	times = json_add_object(object, "doing_ns");
	for (enum doing doing = 0; doing < DOING_COUNT; doing++)
		json_add_count(times, doing_names[doing], doing_ns[doing]);
	rest = json_add_array(object, "chain");
	for (u8 i = 1; i < length; i++) {
		struct json_object *link = json_append_object(rest);

		json_add_actor(link, &chain[i]);
		json_add_string(link, "doing", doing_names[chain[i].doing]);
	}
}
