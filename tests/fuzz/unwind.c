// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is two stacks. A word's low bits choose whether it points into one of them. */
#include "../unit/stack_model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct fpsample_unwind_stack stacks[2];

static __u64 expand(const uint8_t *bytes)
{
	unsigned int word = bytes[0] | bytes[1] << 8, kind = word & 3, value = word >> 2;

	if (kind < 2)
		return kind ? -4ULL * value : value;
	return stacks[kind - 2].high + 64 - value / 2 * 4;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fpsample_unwind_rules rules = model_rules;
	struct fpsample_walk walk = { .rules = &rules };
	size_t page = getpagesize(), words = page / 8;
	static struct model_result result;

	if (size < 8)
		return 0;
	for (int i = 0; i < 2; i++) {
		if (!stacks[i].high)
			stacks[i] = model_stack_create(page);
		memset(model_word(stacks[i].low), 0, page);
	}
	/* From the top down, and turn about, so that short inputs make whole chains. */
	for (size_t i = 0; 8 + 2 * i + 2 <= size && i < 2 * words; i++)
		*model_word(stacks[i % 2].high - 8 - i / 2 * 8) = expand(data + 8 + 2 * i);

	rules.alignment = data[0] & 1 ? 16 : 8;
	rules.scan_bytes = data[0] & 2 ? 2048 : 0;
	if (data[0] & 4) {
		rules.typed_boundaries = true;
		rules.regs_size = 320;
		rules.regs_record_offset = 296;
	}
	walk.stack = stacks[0];
	if (data[0] & 8)
		walk.next_stack = stacks[1];
	walk.final_fp = expand(data + 2);
	model_unwind(
		&result, walk,
		(struct fpsample_unwind_regs){ expand(data + 4), 0x2000, expand(data + 6), 0x3000 },
		2 + data[1]);
	if (result.end > FPSAMPLE_END_NO_RECORD)
		abort();
	return 0;
}
