// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is the registers, and then records and signal frames to be strewn over the memory. */
#include "../unit/user_model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REGS_BYTES 8
#define ITEM_BYTES (2 + REGS_BYTES)

/* A word's low bits choose what it is. */
static __u64 expand(const uint8_t *bytes)
{
	unsigned int word = bytes[0] | bytes[1] << 8, value = word >> 2;
	const __u64 kinds[] = { value, -4ULL * value, USER_VDSO + value, USER_LOW + 4 * value };

	return word == 0xffff ? FPSAMPLE_SIGRETURN_CODE : kinds[word & 3];
}

static struct fpsample_unwind_regs expand_regs(const uint8_t *bytes)
{
	return (struct fpsample_unwind_regs){ expand(bytes), expand(bytes + 2), expand(bytes + 4),
					      expand(bytes + 6) };
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct model_result result;
	static struct user_model model;

	if (size < ITEM_BYTES)
		return 0;
	model = (struct user_model){ .absent = data[0] };
	for (size_t at = ITEM_BYTES; at + ITEM_BYTES <= size; at += ITEM_BYTES) {
		const struct fpsample_unwind_regs regs = expand_regs(data + at + 2);
		unsigned int place = data[at] | data[at + 1] << 8;
		__u64 address = USER_LOW + place / 2 * 8 % (USER_HIGH - USER_LOW - 8);

		if (place % 2 && address >= USER_LOW + FPSAMPLE_SIGNAL_RECORD_OFFSET)
			user_put_signal(&model, address - FPSAMPLE_SIGNAL_RECORD_OFFSET, regs);
		else
			user_put_record(&model, address, regs.fp, regs.lr);
	}
	user_walk(&model, &result, expand_regs(data + 2), 2 + data[1]);
	return 0;
}
