// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/annotate.h"

#include "base/error.h"
#include "base/text.h"
#include "view/summary.h"

#define WEIGHT_COLUMNS "%7s %9s %9s %9s"

struct hit {
	u64 self;
	u64 masked; /* the part of self that had interrupts off */
	u64 below;  /* in what was called from here, or interrupted it */
	u64 last_sample;
};

/* A function has one for each clone, and for each time that its module was loaded. */
struct body {
	const struct symbol *symbol;
	struct hit sum;	   /* a stack counts once, however deep it recurses */
	struct table hits; /* by u64 address */
	u64 last_address;
	struct code *code;
	struct place place; /* without a size to list only the offsets that have weight */
};

struct known_symbol {
	bool seen;
	struct body *body;
};

struct hits {
	struct sink sink;
	struct profile *profile; /* takes every event too, for the totals */
	const char *name;
	VECTOR(struct body *) bodies;
	struct table names; /* of the functions that were seen, by where they start */
	VECTOR(struct known_symbol) symbols; /* by id */
	u64 nr_samples;
	const struct symbol *host; /* of an inlined function of that name; or NULL */
	struct code *kernel_code;  /* which bodies share */
};

static bool goes_by(const struct symbol *symbol, const char *name)
{
	const struct function *function = symbol->function;
	char *in_full __free = xasprintf("%s [%s]", function->name, function->label);

	return !strcmp(name, function->name) || !strcmp(name, function->plain_name) ||
	       !strcmp(name, symbol->clone->name) || !strcmp(name, symbol->name) ||
	       !strcmp(name, in_full);
}

/* Each program has addresses of its own, and all kernel code shares the rest. */
static u64 space_of(const struct symbol *symbol)
{
	return image_is_program(symbol->image) ? (uintptr_t)symbol->image : 0;
}

static void note_name(struct hits *hits, const struct symbol *symbol)
{
	const u64 key[] = { space_of(symbol), symbol->start };

	*(const char **)table_intern(&hits->names, key, sizeof(key), sizeof(char *), NULL) =
		symbol->clone->name;
}

/* Of the function at @address, as @caller sees it, if a stack held that. Otherwise NULL. */
static const char *find_name(const struct hits *hits, const struct symbol *caller, u64 address)
{
	const u64 key[] = { space_of(caller), address };
	const char *const *name = table_find(&hits->names, key, sizeof(key));

	return name ? *name : NULL;
}

/* NULL for other functions. */
static struct body *body_of(struct hits *hits, const struct frame *frame)
{
	const struct symbol *symbol = frame->symbol;
	struct known_symbol *known;

	vector_reserve(&hits->symbols, symbol->id + 1);
	known = &hits->symbols.items[symbol->id];
	if (known->seen)
		return known->body;

	known->seen = true;
	if (!symbol->is_inlined)
		note_name(hits, symbol);
	if (!goes_by(symbol, hits->name))
		return NULL;
	while (frame->symbol->is_inlined)
		frame++;
	if (symbol->is_inlined) {
		hits->host = frame->symbol;
		return NULL;
	}
	known->body = *vector_add(&hits->bodies) = xcalloc(1, sizeof(struct body));
	known->body->symbol = symbol;
	return known->body;
}

static void hit_add(struct hit *hit, u64 serial, const struct sample *sample, bool innermost)
{
	if (hit->last_sample == serial)
		return;
	hit->last_sample = serial;
	*(innermost ? &hit->self : &hit->below) += sample->weight;
	if (innermost && sample->flags & SAMPLE_MASKED)
		hit->masked += sample->weight;
}

static void add_sample(struct hits *hits, const struct sample *sample)
{
	struct frame markers[2];
	struct stack shown = charge_frames(&hits->profile->options, sample, markers);
	u64 serial = ++hits->nr_samples;
	u32 innermost = 0;

	/* What is inlined into a function is among its own instructions. */
	while (shown.frames[innermost].symbol->is_inlined)
		innermost++;
	for (u32 i = 0; i < shown.depth; i++) {
		struct body *body = body_of(hits, &shown.frames[i]);
		u64 address;

		if (!body)
			continue;
		hit_add(&body->sum, serial, sample, i == innermost);
		if (!shown.frames[i].address)
			continue;
		address =
			stack_instruction(sample->stack, &shown.frames[i] - sample->stack->frames);
		body->last_address = max(body->last_address, address);
		hit_add(table_intern(&body->hits, &address, sizeof(address), sizeof(struct hit),
				     NULL),
			serial, sample, i == innermost);
	}
}

static int hits_put(struct sink *sink, struct event *event)
{
	struct hits *hits = container_of(sink, struct hits, sink);

	if (!charge_counts(&hits->profile->options, event))
		return sink_put(&hits->profile->sink, event);
	if (profile_add(hits->profile, event))
		add_sample(hits, &event->sample);
	return 0;
}

struct hits *hits_create(struct profile *profile, const char *name)
{
	struct hits *hits = xmalloc(sizeof(*hits));

	*hits = (struct hits){ .sink.put = hits_put, .profile = profile, .name = name };
	return hits;
}

void hits_destroy(struct hits *hits)
{
	vector_for_each(body, &hits->bodies) {
		if ((*body)->code && (*body)->code != hits->kernel_code)
			code_destroy((*body)->code);
		table_clear(&(*body)->hits);
		free(*body);
	}
	if (hits->kernel_code)
		code_destroy(hits->kernel_code);
	free(hits->bodies.items);
	free(hits->symbols.items);
	table_clear(&hits->names);
	free(hits);
}

struct sink *hits_sink(struct hits *hits)
{
	return &hits->sink;
}

struct listing {
	FILE *out;
	const struct hits *hits;

	const struct body *body;
	const struct code *code;
	struct place place;
	struct source_line line; /* the last one printed */
	u64 nr_instructions;
};

static struct formatted format_cell(const struct listing *listing, u64 weight)
{
	return weight ? format_weight(listing->hits->profile->unit, weight) : (struct formatted){};
}

static void print_row(const struct listing *listing, u64 address, const char *text)
{
	const struct body *body = listing->body;
	const struct hit *hit =
		table_find(&body->hits, &address, sizeof(address)) ?: &(struct hit){};
	u64 start = body->symbol->start;
	char share[16] = "", offset[24];

	if (hit->self)
		snprintf(share, sizeof(share), "%.2f%%", percent(hit->self, body->sum.self));
	snprintf(offset, sizeof(offset), "%s0x%" PRIx64, start ? "+" : "", address - start);
	fprintf(listing->out, WEIGHT_COLUMNS " %8s%s%s\n", share,
		format_cell(listing, hit->self).text, format_cell(listing, hit->masked).text,
		format_cell(listing, hit->below).text, offset, *text ? "  " : "", text);
}

static int by_address(const void *a, const void *b)
{
	return compare(*(const u64 *)a, *(const u64 *)b);
}

static void print_hits(const struct listing *listing)
{
	VECTOR(u64) addresses = {};
	const struct hit *hit;

	table_for_each(hit, &listing->body->hits)
		*vector_add(&addresses) = *(const u64 *)table_key(hit);
	vector_sort(&addresses, by_address);
	vector_for_each(address, &addresses)
		print_row(listing, *address, "");
	free(addresses.items);
}

static void print_source_line(struct listing *listing, u64 offset)
{
	struct source_line line, *last = &listing->line;
	const char *text;

	if (!listing->code->lines ||
	    !lines_find(listing->code->lines, listing->place.line_address + offset, &line) ||
	    (line.number == last->number && !strcmp(line.file, last->file)))
		return;
	*last = line;
	text = lines_text(listing->code->lines, &line);
	fprintf(listing->out, WEIGHT_COLUMNS " %8s  ; %s:%d%s%s\n", "", "", "", "", "",
		text_intern(basename(line.file)), line.number, *text ? "  " : "", text);
}

static bool is_branch(const char *text)
{
	static const char *const starts[] = {
		"b ", "bl ", "b.", "bc.", "cbz", "cbnz", "tbz", "tbnz"
	};

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (text_starts_with(text, starts[i]))
			return true;
	return false;
}

/* The profile may know a name that the file has lost. */
static char *name_in_program(const struct listing *listing, u64 target)
{
	const struct symbol *symbol = listing->body->symbol;
	const char *seen = find_name(listing->hits, symbol, target);

	if (seen)
		return xstrdup(seen);
	if (target - symbol->start >= listing->place.size)
		symbol = code_function(listing->code, target);
	if (target == symbol->start)
		return xstrdup(symbol->clone->name);
	return xasprintf("%s+0x%" PRIx64, symbol->clone->name, target - symbol->start);
}

/*
 * objdump's addresses are not those of the recording, so a branch shows only its target's name.
 * Raw code has no names, but the profile knows those of the functions that it saw.
 */
static char *name_target(const struct listing *listing, const char *text)
{
	const char *named = strstr(text, " <"), *last = strrchr(text, ' ');
	const struct symbol *symbol = listing->body->symbol;
	const char *callee;
	u64 target;

	if (named)
		last = memrchr(text, ' ', named - text);
	if (named && last)
		return xasprintf("%.*s%s", (int)(last - text), text, named);
	if (!last || !text_starts_with(last, " 0x"))
		return xstrdup(text);

	target = strtoull(last, NULL, 16);
	if (listing->code->program) {
		char *name __free = is_branch(text) ? name_in_program(listing, target) : NULL;

		return name ? xasprintf("%.*s <%s>", (int)(last - text), text, name) :
			      xstrdup(text);
	}
	callee = find_name(listing->hits, symbol, target);
	if (callee)
		return xasprintf("%.*s <%s>", (int)(last - text), text, callee);
	if (target - symbol->start < listing->place.size)
		return xasprintf("%.*s <%s+0x%" PRIx64 ">", (int)(last - text), text, symbol->name,
				 target - symbol->start);
	return xstrdup(text);
}

static void print_instruction(void *context, u64 address, const char *text)
{
	struct listing *listing = context;
	char *named __free = name_target(listing, text);
	u64 offset = address - listing->place.address;

	listing->nr_instructions++;
	print_source_line(listing, offset);
	print_row(listing, listing->body->symbol->start + offset, named);
}

static void print_heading(const struct listing *listing)
{
	const struct profile *profile = listing->hits->profile;
	const struct hit *sum = &listing->body->sum;
	const struct function *function = listing->body->symbol->clone;
	char *self __free = describe_weight(profile->unit, sum->self);

	fprintf(listing->out, "\n%s%s%s%s: %s in itself, %.2f%% of all; %.2f%% with its callees\n",
		function->name, *function->label ? " [" : "", function->label,
		*function->label ? "]" : "", self, percent(sum->self, profile->totals.weight),
		percent(sum->self + sum->below, profile->totals.weight));
	fprintf(listing->out, WEIGHT_COLUMNS " %8s\n", "share", "self", "irqs-off", "callees",
		"offset");
}

static int print_body(struct listing *listing)
{
	const struct symbol *symbol = listing->body->symbol;

	print_heading(listing);
	if (!listing->place.size) {
		print_hits(listing);
		return 0;
	}
	listing->line = (struct source_line){};
	listing->nr_instructions = 0;
	if (code_disassemble(listing->code, symbol, &listing->place, print_instruction, listing))
		return -1;
	if (!listing->nr_instructions)
		return fail("objdump shows no instructions for %s in %s", symbol->name,
			    listing->code->path);
	return 0;
}

/* The file is read once for all kernel code. NULL after fail(). */
static struct code *open_code(struct hits *hits, const struct annotate_options *options,
			      const struct image *image)
{
	if (image_is_program(image))
		return code_create_program(options->finder, image, options->path);
	if (!hits->kernel_code)
		hits->kernel_code = code_create(
			options->path, hits->profile->origin->kernel_release, UNPACK_MAX_BYTES);
	return hits->kernel_code;
}

static int find_code(struct hits *hits, const struct annotate_options *options, struct body *body)
{
	const struct symbol *symbol = body->symbol;
	bool unchecked = options->force && !(symbol->image && *symbol->image->build_id);
	struct place place;

	body->code = open_code(hits, options, symbol->image);
	if (!body->code || (!unchecked && code_check(body->code, symbol->image)))
		return -1;
	if (!symbol->start || body->last_address < symbol->start)
		return fail("the profile does not say where %s starts, so its code cannot be shown",
			    symbol->name);
	if (code_find(body->code, symbol, body->last_address - symbol->start + INSTRUCTION_BYTES,
		      &place))
		return -1;
	body->place = place;
	return 0;
}

/* One name may be in several modules. It is enough that a given file is one of them. */
static int find_places(struct hits *hits, const struct annotate_options *options)
{
	size_t missing = 0;

	for (size_t i = hits->bodies.count; i--;) {
		struct body *body = hits->bodies.items[i];

		if (options->path || image_is_program(body->symbol->image))
			missing += !!find_code(hits, options, body);
	}
	if (missing == hits->bodies.count && options->path)
		return -1;
	if (missing == hits->bodies.count)
		notice("showing no code: %s", error_message());
	else if (missing)
		notice("some functions of this name are shown without code: %s", error_message());
	return 0;
}

static int by_weight(const void *a, const void *b)
{
	const struct body *x = *(struct body *const *)a, *y = *(struct body *const *)b;

	return compare(y->sum.self, x->sum.self)	   ?:
		       compare(y->sum.below, x->sum.below) ?:
							     compare(x->symbol->id, y->symbol->id);
}

static int check_bodies(const struct hits *hits)
{
	const char *file = hits->profile->origin->name;

	if (hits->profile->unit == UNIT_INSTRUCTIONS)
		return fail(
			"%s is a trace, not samples; 'fpstat trace insns' shows its instructions",
			file);
	if (!hits->bodies.count && hits->host)
		return fail(
			"'%s' has no code of its own; annotate a function that it is inlined into, such as '%s'",
			hits->name, hits->host->function->name);
	if (!hits->bodies.count)
		return fail(
			"no stack in %s holds a function '%s'; 'fpstat report' lists their names",
			file, hits->name);
	vector_for_each(body, &hits->bodies)
		if ((*body)->hits.count)
			return 0;
	if (image_is_program(hits->bodies.items[0]->symbol->image))
		return fail(
			"%s holds no addresses for '%s', as its code could not be read while recording",
			file, hits->name);
	return fail("%s holds no addresses for '%s'; annotate a recording or perf text", file,
		    hits->name);
}

int annotate_print(FILE *out, struct hits *hits, const struct annotate_options *options)
{
	struct listing listing = { .out = out, .hits = hits };

	vector_sort(&hits->bodies, by_weight);
	if (check_bodies(hits) || find_places(hits, options))
		return -1;

	summary_print(out, hits->profile, "");
	for (size_t i = 0; i < hits->bodies.count; i++) {
		listing.body = hits->bodies.items[i];
		listing.code = listing.body->code;
		listing.place = listing.body->place;
		if (print_body(&listing))
			return -1;
	}
	return 0;
}
