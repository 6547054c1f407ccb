// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/why/why.h"

#include "base/units.h"
#include "view/why/advice.h"
#include "view/why/words.h"

#define USUAL_THREADS 3
/* A part under so much of its delay gets one line, and under the second none of its own. */
#define STACK_PERCENT 10
#define LINE_PERCENT 1
#define FRAMES_INDENT 12

static const struct {
	u32 per_mille;
	const char *heading, *key;
} percentiles[] = { { 500, "50%", "p50_ns" },
		    { 990, "99%", "p99_ns" },
		    { 999, "99.9%", "p999_ns" } };

static void print_lead(FILE *out, const struct late_thread *thread)
{
	struct advice advice __cleanup(advice_clear) = advice_for(thread);

	fprintf(out, "%s\n", advice.summary);
	if (advice.remedy)
		fprintf(out, "%s\n", advice.remedy);
	putc('\n', out);
}

static void print_totals(FILE *out, const struct late *late, const struct late_threads *ranked)
{
	struct listing listing = {};
	char *what __free = NULL;
	u64 count = 0;

	vector_for_each(thread, &ranked->list)
		count += (*thread)->lengths.count;
	what = xasprintf("%" PRIu64 " delay%s of %zu thread%s", count, plural(count),
			 ranked->list.count, plural(ranked->list.count));
	list_coverage(&listing, &late->coverage, what, late->coverage.voided);
	if (late->dropped_threads)
		listing_line(&listing,
			     "left out %" PRIu64
			     " threads to save memory; choose with -p or --task",
			     late->dropped_threads);
	listing_print(&listing, out);
}

static void list_thread(struct listing *listing, const struct late_thread *thread)
{
	bool has_delays = thread->lengths.count;

	listing_line(listing, "%7d %4d %8" PRIu64, thread->tid, max(thread->priority, (s8)0),
		     thread->lengths.count);
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++) {
		u64 length_ns = histogram_per_mille(&thread->lengths, percentiles[i].per_mille);

		listing_printf(listing, " %7s", has_delays ? format_duration(length_ns).text : "-");
	}
	listing_printf(listing, " %7s  %-11s  %s",
		       has_delays ? format_duration(late_max_ns(thread)).text : "-",
		       has_delays ? cause_names[thread->worst.items->delay.parts->cause] : "-",
		       thread->name);
	if (thread->voided)
		listing_printf(listing, " (%" PRIu64 " voided)", thread->voided);
}

static void print_table(FILE *out, const struct late_threads *ranked, size_t limit)
{
	struct listing listing = {};

	listing_printf(&listing, "%7s %4s %8s", "tid", "prio", "delays");
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++)
		listing_printf(&listing, " %7s", percentiles[i].heading);
	listing_printf(&listing, " %7s  %-11s  thread", "max", "its cause");
	for (size_t i = 0; i < min(ranked->list.count, limit); i++)
		list_thread(&listing, ranked->list.items[i]);
	listing_add_rest(&listing, ranked->list.count, limit);
	listing_flush(&listing, out);
}

static void list_part(struct listing *listing, const struct worst *worst,
		      const struct delay_part *part)
{
	double share = percent(part->ns, worst->length_ns);
	const struct function *function = actor_function(part->chain);
	char *who __free = words_actor(part->chain), *culprit __free = words_culprit(worst, part);
	char *where __free = function ? function_describe(function) : NULL;

	listing_line(listing, "%8s %5.1f%%  %s%s", format_duration(part->ns).text, share,
		     cause_names[part->cause], culprit);
	if (where && (share < STACK_PERCENT || !*who))
		listing_printf(listing, ": %s", where);
	else if (*who && part->cause == CAUSE_LOCK)
		list_holder(listing, FRAMES_INDENT, part->chain, part->chain_length,
			    part->doing_ns);
	else
		list_frames(listing, FRAMES_INDENT, part->chain);
}

static void list_parts(struct listing *listing, const struct worst *worst)
{
	const struct delay *delay = &worst->delay;
	u64 rest_ns = 0;
	u32 shown = 0;

	for (u32 i = 0; i < delay->nr_parts; i++) {
		if (i && percent(delay->parts[i].ns, worst->length_ns) < LINE_PERCENT) {
			rest_ns += delay->parts[i].ns;
		} else {
			list_part(listing, worst, &delay->parts[i]);
			shown++;
		}
	}
	if (shown < delay->nr_parts)
		listing_line(listing, "%8s %5.1f%%  in %u more", format_duration(rest_ns).text,
			     percent(rest_ns, worst->length_ns), delay->nr_parts - shown);
}

static void print_delay(FILE *out, const struct late *late, const struct late_thread *thread,
			const struct worst *worst)
{
	const struct actor *waker = worst->delay.waker;
	char *when __free = words_occasion(&late->coverage, &worst->end);
	char *who __free = waker ? words_actor(waker) : NULL;
	char *start __free = words_start(worst);
	struct listing listing = {};

	listing_printf(&listing, "%s (tid %d): %s late at %s on cpu%u, %s", thread->name,
		       thread->tid, format_duration(worst->length_ns).text, when, worst->cpu,
		       start);
	list_parts(&listing, worst);
	if (worst->delay.start == START_LOCK && worst->waiter.stack.depth) {
		listing_line(&listing, "  it waited in");
		list_frames(&listing, FRAMES_INDENT, &worst->waiter);
	}
	if (waker) {
		listing_line(&listing, "  woken by %s", who);
		list_frames(&listing, FRAMES_INDENT, waker);
	}
	listing_flush(&listing, out);
}

void why_print(FILE *out, const struct late *late, size_t limit, u32 nr_worst)
{
	struct late_threads ranked = late_rank(late);
	const struct late_thread **threads __free = ranked.list.items;
	size_t shown = min(ranked.list.count, limit);

	if (shown && threads[0]->worst.count)
		print_lead(out, threads[0]);
	print_totals(out, late, &ranked);
	print_table(out, &ranked, limit);
	if (!nr_worst) {
		nr_worst = ranked.list.count == 1 ? LATE_FEW_WORST : 1;
		shown = min(shown, (size_t)USUAL_THREADS);
	}
	for (size_t i = 0; i < shown; i++)
		for (size_t k = 0; k < min(threads[i]->worst.count, (size_t)nr_worst); k++)
			print_delay(out, late, threads[i], &threads[i]->worst.items[k]);
	fputs("\nTimes are measured. A stack is from one moment of its part.\n", out);
}

static void add_part(struct json_object *object, const struct delay_part *part)
{
	json_add_string(object, "cause", cause_names[part->cause]);
	json_add_count(object, "ns", part->ns);
	json_add_if_known(object, "cpu", part->cpu == CPU_UNKNOWN ? -1 : part->cpu);
	if (part->cause == CAUSE_LOCK)
		json_add_holder(object, part->chain, part->chain_length, part->doing_ns);
	else
		json_add_actor(object, part->chain);
}

static void add_worst(struct json_object *object, const struct worst *worst)
{
	const struct delay *delay = &worst->delay;
	struct json_object *parts;

	json_add_count(object, "delay_ns", worst->length_ns);
	json_add_string(object, "start", start_names[delay->start]);
	json_add_occasion(object, &worst->end);
	json_add_count(object, "cpu", worst->cpu);
	json_add_bool(object, "unfinished", delay->flags & DELAY_UNFINISHED);
	json_add_frames(object, &worst->waiter.stack);
	if (delay->start == START_LOCK) {
		struct json_object *lock = json_add_object(object, "lock");
		char *name __free = lock_describe(delay, &worst->waiter.stack);

		json_add_string(lock, "name", name);
		json_add_string(lock, "type", lock_type_names[delay->lock_type]);
	}
	if (delay->waker)
		json_add_actor(json_add_object(object, "waker"), delay->waker);
	parts = json_add_array(object, "parts");
	for (u32 i = 0; i < delay->nr_parts; i++)
		add_part(json_append_object(parts), &delay->parts[i]);
}

static void add_thread(struct json_object *object, const struct late_thread *thread)
{
	struct advice advice __cleanup(advice_clear) =
		thread->worst.count ? advice_for(thread) : (struct advice){};
	struct json_object *all;

	json_add_count(object, "tid", thread->tid);
	json_add_if_known(object, "pid", thread->pid);
	json_add_string(object, "name", thread->name);
	json_add_priority(object, thread->priority);
	json_add_count(object, "count", thread->lengths.count);
	json_add_count(object, "voided", thread->voided);
	json_add_count(object, "as_ordinary", thread->as_ordinary);
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++)
		json_add_count(object, percentiles[i].key,
			       histogram_per_mille(&thread->lengths, percentiles[i].per_mille));
	json_add_count(object, "max_ns", late_max_ns(thread));
	json_add_string(object, "summary", advice.summary);
	json_add_string(object, "pattern", advice.pattern);
	json_add_string(object, "remedy", advice.remedy);
	all = json_add_array(object, "worst");
	vector_for_each(worst, &thread->worst)
		add_worst(json_append_object(all), worst);
}

void why_print_json(FILE *out, const struct late *late, size_t limit)
{
	struct json_object *root __scoped(json_object_put) = json_object_new_object();
	struct late_threads ranked = late_rank(late);
	const struct late_thread **threads __free = ranked.list.items;
	struct json_object *all;

	json_add_coverage(root, &late->coverage, late->coverage.voided);
	json_add_count(root, "dropped_threads", late->dropped_threads);
	all = json_add_array(root, "threads");
	for (size_t i = 0; i < min(ranked.list.count, limit); i++)
		add_thread(json_append_object(all), threads[i]);
	json_print(out, root);
}
