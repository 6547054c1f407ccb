// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes the page, with the profile in it as JSON. page.js describes the data, and draws it. */
#include "view/flame/draw.h"
#include "view/flame/flame.h"
#include "view/summary.h"

#define STRIP_MAX_SLOTS 256

#define EMBED(name, file)                                                          \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"user/view/flame/" file \
		"\"\n.byte 0\n.popsection");                                       \
	extern const char name[] __attribute__((visibility("hidden")))

EMBED(flame_page_html, "page.html");
EMBED(flame_page_css, "page.css");
EMBED(flame_page_js, "page.js");

struct strip_key {
	const struct profile_entry *entry; /* NULL for lost ticks */
	u64 slot;			   /* from the source's start */
};

struct cell {
	u32 call;
	u64 slot, weight;
};

struct html {
	FILE *out;
	const struct flame *flame;
	struct table frames;  /* numbers each function or name */
	struct table calls;   /* keys of two u32: the caller's index and the frame's */
	struct table entries; /* the index of each one's innermost call */
	VECTOR(struct subject) frame_list, links;
	VECTOR(struct cell) cells;
};

static void add_weight(struct table *cells, const struct profile_entry *entry, u64 slot, u64 weight)
{
	struct strip_key key;

	memset(&key, 0, sizeof(key));
	key.entry = entry;
	key.slot = slot;
	*(u64 *)table_intern(cells, &key, sizeof(key), sizeof(u64), NULL) += weight;
}

static void double_slots(struct strip *strip)
{
	struct table merged = {};
	const u64 *weight;

	table_for_each(weight, &strip->cells) {
		const struct strip_key *key = table_key(weight);

		add_weight(&merged, key->entry, key->slot / 2, *weight);
	}
	table_clear(&strip->cells);
	strip->cells = merged;
	strip->slot_ns *= 2;
	strip->first_slot /= 2;
	strip->last_slot /= 2;
}

static void cover(struct strip *strip, u64 time_ns)
{
	u64 slot = time_ns / strip->slot_ns;

	strip->first_slot = min(strip->first_slot, slot);
	strip->last_slot = max(strip->last_slot, slot);
	while (strip->last_slot - strip->first_slot >= STRIP_MAX_SLOTS)
		double_slots(strip);
}

/* Each slot gets the part of the wait that fell in it; the first, all that came before the start. */
static void add_wait(struct strip *strip, const struct profile_entry *entry, u64 end_ns,
		     u64 left_ns)
{
	cover(strip, end_ns - min(end_ns, left_ns));
	while (left_ns) {
		u64 slot = end_ns ? (end_ns - 1) / strip->slot_ns : 0;
		u64 part_ns = slot ? min(left_ns, end_ns - slot * strip->slot_ns) : left_ns;

		add_weight(&strip->cells, entry, slot, part_ns);
		left_ns -= part_ns;
		end_ns = slot * strip->slot_ns;
	}
}

static void add_loss(struct strip *strip, const struct loss *loss, u64 time_ns)
{
	u64 lost = lost_ticks(loss) + loss->events;

	if (!lost)
		return;
	cover(strip, time_ns);
	add_weight(&strip->cells, NULL, time_ns / strip->slot_ns, lost);
}

static int strip_put(struct sink *sink, struct event *event)
{
	struct strip *strip = container_of(sink, struct strip, sink);
	struct profile *profile = strip->profile;
	u64 time_ns = event->time_ns - min(event->time_ns, profile->origin->start_ns);
	const struct profile_entry *entry;

	if (event->type == EVENT_LOSS)
		add_loss(strip, &event->loss, time_ns);
	if (!charge_counts(&profile->options, event))
		return sink_put(&profile->sink, event);

	cover(strip, time_ns);
	entry = profile_add(profile, event);
	if (entry && event->type == EVENT_WAIT)
		add_wait(strip, entry, time_ns, event->sample.weight);
	else if (entry)
		add_weight(&strip->cells, entry, time_ns / strip->slot_ns, event->sample.weight);
	return 0;
}

void strip_init(struct strip *strip, struct profile *profile)
{
	*strip = (struct strip){
		.sink.put = strip_put,
		.profile = profile,
		.slot_ns = profile->unit == UNIT_INSTRUCTIONS ? 1 : NSEC_PER_MSEC,
		.first_slot = UINT64_MAX,
	};
}

void strip_deinit(struct strip *strip)
{
	table_clear(&strip->cells);
}

/* Inside a script element, "</script" and "<!--" have a meaning even in a string. */
static void print_json(FILE *out, struct json_object *object)
{
	const char *text = json_object_to_json_string_ext(object, JSON_C_TO_STRING_PLAIN);

	for (; *text; text++) {
		if (*text == '<')
			fputs("\\u003c", out);
		else
			putc(*text, out);
	}
}

static u32 frame_index(struct html *page, struct subject subject)
{
	const void *identity = subject_identity(&subject);
	bool added;
	void *frame = table_intern(&page->frames, &identity, sizeof(identity), 0, &added);

	if (added)
		*vector_add(&page->frame_list) = subject;
	return table_item_of(frame)->index;
}

/* Prints the call if it is new. They count from 1; 0 is the root. */
static u32 call_index(struct html *page, u32 caller, struct subject callee)
{
	u32 key[] = { caller, frame_index(page, callee) };
	bool added;
	void *call = table_intern(&page->calls, key, sizeof(key), 0, &added);

	if (added)
		fprintf(page->out, "%s%u,%u", page->calls.count > 1 ? "," : "", key[0], key[1]);
	return table_item_of(call)->index + 1;
}

static void print_calls_of(struct html *page, const struct profile_entry *entry)
{
	struct chain chain = chain_of(entry, page->flame->root);
	u32 call = 0;

	for (struct subject link; (link = chain_pop(&chain)).name;)
		*vector_add(&page->links) = link;
	while (page->links.count)
		call = call_index(page, call, page->links.items[--page->links.count]);
	*(u32 *)table_intern(&page->entries, &entry, sizeof(entry), sizeof(u32), NULL) = call;
}

static void print_calls(struct html *page, const struct profile *profile)
{
	vector_for_each(entry, &profile->entries)
		print_calls_of(page, *entry);
}

static void print_frames(struct html *page)
{
	vector_for_each(subject, &page->frame_list) {
		struct json_object *frame __scoped(json_object_put) = json_object_new_object();
		char *name __free = subject_brief(subject);

		json_add_string(frame, "name", name);
		json_add_string(frame, "module", subject->function ? subject->function->label : "");
		json_add_count(frame, "shade", shade_of(subject));
		json_add_count(frame, "colour", colour_of(subject));
		fputs(subject == page->frame_list.items ? "" : ",\n", page->out);
		print_json(page->out, frame);
	}
}

static void add_cell(struct html *page, const struct profile_entry *entry, u64 slot, u64 weight)
{
	u32 call = entry ? *(u32 *)table_find(&page->entries, &entry, sizeof(entry)) : 0;

	*vector_add(&page->cells) = (struct cell){ call, slot, weight };
}

static void gather_cells(struct html *page)
{
	const struct flame *flame = page->flame;
	const u64 *weight;

	if (flame->strip) {
		table_for_each(weight, &flame->strip->cells) {
			const struct strip_key *key = table_key(weight);

			add_cell(page, key->entry, key->slot - flame->strip->first_slot, *weight);
		}
		return;
	}
	vector_for_each(entry, &flame->profile->entries)
		add_cell(page, *entry, 0, (*entry)->weight);
	if (flame->before)
		vector_for_each(entry, &flame->before->entries)
			add_cell(page, *entry, 1, (*entry)->weight);
}

static int by_call_and_slot(const void *first, const void *second)
{
	const struct cell *a = first, *b = second;

	if (a->call != b->call)
		return compare(a->call, b->call);
	return compare(a->slot, b->slot) ?: compare(a->weight, b->weight);
}

/* Sorted, so that the same input always gives the same page. */
static void print_cells(struct html *page)
{
	gather_cells(page);
	vector_sort(&page->cells, by_call_and_slot);
	vector_for_each(cell, &page->cells)
		fprintf(page->out, "%s%u,%" PRIu64 ",%" PRIu64,
			cell == page->cells.items ? "" : ",", cell->call, cell->slot, cell->weight);
}

static void print_about(FILE *out, const struct flame *flame, const struct caption *caption)
{
	struct json_object *about __scoped(json_object_put) = json_object_new_object();
	struct json_object *lines = json_add_array(about, "caption");
	struct json_object *legend = json_add_array(about, "shades");
	const struct strip *strip = flame->strip;

	json_add_string(about, "title", flame->title);
	json_add_string(about, "unit", unit_heading(flame->profile->unit));
	json_add_bool(about, "inverted", flame->inverted);
	json_add_count(about, "total", flame->profile->totals.weight);
	json_add_count(about, "totalBefore", flame->before ? flame->before->totals.weight : 0);
	json_add_count(about, "firstSlot", strip ? strip->first_slot : 0);
	json_add_count(about, "slots", strip ? strip->last_slot - strip->first_slot + 1 : 1);
	json_add_count(about, "slotLength", strip ? strip->slot_ns : 0);
	for (size_t i = 0; i < caption->count; i++)
		json_object_array_add(lines, json_object_new_string(caption->lines[i]));
	for (enum shade shade = 0; shade < SHADE_COUNT; shade++) {
		struct json_object *item = json_append_object(legend);

		json_add_string(item, "label", shades[shade].label);
		json_add_count(item, "colour", shades[shade].colour);
	}
	print_json(out, about);
}

void flame_draw_page(FILE *out, const struct flame *flame, const struct caption *caption)
{
	struct html page = { .out = out, .flame = flame };

	fprintf(out, "%s<style>\n%s</style>\n", flame_page_html, flame_page_css);
	fputs("<script id=\"data\" type=\"application/json\">\n{\"about\":", out);
	print_about(out, flame, caption);
	fputs(",\n\"calls\":[", out);
	print_calls(&page, flame->profile);
	if (flame->before)
		print_calls(&page, flame->before);
	fputs("],\n\"frames\":[", out);
	print_frames(&page);
	fputs("],\n\"cells\":[", out);
	print_cells(&page);
	fprintf(out, "]}\n</script>\n<script>\n%s</script>\n", flame_page_js);

	table_clear(&page.frames);
	table_clear(&page.calls);
	table_clear(&page.entries);
	free(page.frame_list.items);
	free(page.links.items);
	free(page.cells.items);
}
