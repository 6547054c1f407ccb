// SPDX-License-Identifier: GPL-2.0-or-later
#include "coresight/flow.h"

/* A Thumb instruction whose upper byte is this or more has a second half. */
#define T32_LONG 0xe8

const char *const gap_reason_names[GAP_REASON_COUNT] = {
	[GAP_TRACE_OFF] = "not traced",		 [GAP_NO_CODE] = "missing code",
	[GAP_OUT_OF_MAPPING] = "out of mapping", [GAP_WRONG_CODE] = "wrong code",
	[GAP_LOST_SYNC] = "lost sync",		 [GAP_OVERFLOW] = "overflow",
	[GAP_NOT_SAVED] = "not saved",
};

u32 range_step(const struct range *range, u64 address)
{
	const u8 *bytes;
	u64 size;

	if (range->isa != ISA_T32)
		return WORD_BYTES;
	bytes = mapping_bytes(range->mapping, address, &size);
	return size >= 2 && bytes[1] >= T32_LONG ? WORD_BYTES : WORD_BYTES / 2;
}

struct range range_take_head(struct range *range, u64 end)
{
	struct range head = *range;

	head.transfer = TRANSFER_NONE;
	head.count = 0;
	for (; range->start < end && range->count > 1; range->count--, head.count++)
		range->start += range_step(range, range->start);
	head.end = range->start;
	return head;
}
