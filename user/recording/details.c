// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/details.h"

#include "recording/format.h"

size_t details_frames(const struct delay *delay)
{
	size_t frames = delay->waker ? delay->waker->stack.depth : 0;

	for (u32 i = 0; i < delay->nr_parts; i++)
		for (u32 k = 0; k < delay->parts[i].chain_length; k++)
			frames += delay->parts[i].chain[k].stack.depth;
	return frames;
}

static void put_part(struct buffer *out, const struct delay_part *part)
{
	u32 nr_doings = part->cause == CAUSE_LOCK ? DOING_COUNT : 0;
	size_t record = buffer_begin_record(out, RECORD_PART);

	buffer_put_number(out, part->cause);
	buffer_put_number(out, part->ns);
	buffer_put_number(out, part->offset_ns);
	buffer_put_number(out, part->cpu);
	buffer_put_number(out, part->chain_length);
	buffer_put_number(out, nr_doings);
	for (u32 doing = 0; doing < nr_doings; doing++)
		buffer_put_number(out, part->doing_ns[doing]);
	buffer_end_record(out, record);
}

void details_put(struct buffer *out, const struct delay *delay)
{
	buffer_put_number(out, delay->lock_type);
	buffer_put_string(out, delay->lock_name);
	buffer_put_number(out, !!delay->waker);
	buffer_put_number(out, delay->nr_parts);
	for (u32 i = 0; i < delay->nr_parts; i++)
		put_part(out, &delay->parts[i]);
}

/* What a later release has added counts as unknown. Returns how many actors are the part's. */
static u64 read_part(struct cursor *fields, struct delay_part *part)
{
	u64 cause = cursor_number(fields), cpu, nr_actors, nr_doings;

	*part = (struct delay_part){ .cause = cause < CAUSE_COUNT ? cause : CAUSE_UNEXPLAINED };
	part->ns = cursor_number(fields);
	part->offset_ns = cursor_number(fields);
	cpu = cursor_number(fields);
	part->cpu = cpu < MAX_CPUS ? cpu : CPU_UNKNOWN;
	nr_actors = cursor_number(fields);
	part->chain_length = min(nr_actors, (u64)DELAY_MAX_CHAIN);
	nr_doings = cursor_number(fields);
	for (u64 doing = 0; doing < nr_doings && !fields->overrun; doing++)
		part->doing_ns[doing < DOING_COUNT ? doing : DOING_UNKNOWN] +=
			cursor_number(fields);
	return nr_actors;
}

void details_read(struct cursor *fields, struct delay_draft *draft, struct delay *delay)
{
	u64 type = cursor_number(fields), taken, nr_parts;
	const char *name = cursor_string(fields);

	taken = cursor_number(fields);
	nr_parts = cursor_number(fields);
	*delay = (struct delay){
		.lock_type = type < LOCK_TYPE_COUNT ? type : LOCK_NONE,
		.lock_name = name && *name ? name : NULL,
		.waker = taken ? draft->actors : NULL,
		.parts = draft->parts,
	};
	fields->overrun |= taken > draft->nr_actors || nr_parts > DELAY_MAX_PARTS;
	while (!fields->overrun && nr_parts--) {
		u64 kind = cursor_number(fields), nr_actors;
		struct cursor own = cursor_bytes(fields);
		struct delay_part *part = &draft->parts[delay->nr_parts++];

		nr_actors = read_part(&own, part);
		part->chain = &draft->actors[taken];
		fields->overrun |= own.overrun || kind != RECORD_PART || !nr_actors ||
				   nr_actors > draft->nr_actors - taken;
		taken += nr_actors;
	}
}
