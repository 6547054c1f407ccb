// SPDX-License-Identifier: GPL-2.0-or-later
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "stack_model.h"

#define PC 0x100000
#define LR 0x200000
#define EXCEPTION FPSAMPLE_MARK_EXCEPTION
#define GAP FPSAMPLE_MARK_GAP

static struct fpsample_unwind_rules rules;
static struct fpsample_walk walk;
static struct model_result result;
static __u64 low, high;

static int set_up(__u64 alignment)
{
	rules = model_rules;
	rules.alignment = alignment;
	walk = (struct fpsample_walk){ .rules = &rules, .stack = model_stack_create(1024) };
	low = walk.stack.low;
	high = walk.stack.high;
	return 0;
}

static int aligned_to_8(void **state)
{
	return set_up(8);
}

static int aligned_to_16(void **state)
{
	return set_up(16);
}

static void unwind_from(__u64 fp, size_t depth)
{
	model_unwind(&result, walk, (struct fpsample_unwind_regs){ fp, LR, walk.stack.low, PC },
		     depth);
}

/* Walks from @fp, and compares the end and the words after the PC and x30. */
#define expect_walk(fp, depth, expected_end, ...)                              \
	do {                                                                   \
		const __u64 expected[] = { PC, LR, __VA_ARGS__ };              \
                                                                               \
		unwind_from(fp, depth);                                        \
		assert_int_equal(result.end, expected_end);                    \
		assert_int_equal(result.count, sizeof(expected) / 8);          \
		assert_memory_equal(result.words, expected, sizeof(expected)); \
	} while (0)

/* Three records, of which the last links to @link. */
static __u64 put_chain(__u64 link)
{
	model_put_record(low + 64, low + 128, 0x1111);
	model_put_record(low + 128, low + 256, 0x2222);
	model_put_record(low + 256, link, 0x4040);
	return low + 64;
}

static void a_chain_is_followed_to_its_end(void **state)
{
	expect_walk(put_chain(0), 64, FPSAMPLE_END_COMPLETE, 0x1111, 0x2222, 0x4040);
	walk.final_fp = high - 32;
	expect_walk(put_chain(high - 32), 64, FPSAMPLE_END_COMPLETE, 0x1111, 0x2222, 0x4040);
	expect_walk(put_chain(0), 64, FPSAMPLE_END_OUTSIDE, 0x1111, 0x2222, 0x4040);
}

static void a_misaligned_pointer_stops_it(void **state)
{
	__u64 half = rules.alignment / 2;

	expect_walk(put_chain(0) + half, 64, FPSAMPLE_END_MISALIGNED);
	expect_walk(put_chain(low + 512 + half), 64, FPSAMPLE_END_MISALIGNED, 0x1111, 0x2222,
		    0x4040);
}

static void a_pointer_outside_the_stack_stops_it(void **state)
{
	expect_walk(0, 64, FPSAMPLE_END_OUTSIDE);
	expect_walk(low - 16, 64, FPSAMPLE_END_OUTSIDE);
	expect_walk(put_chain(high), 64, FPSAMPLE_END_OUTSIDE, 0x1111, 0x2222, 0x4040);
}

static void both_words_must_fit(void **state)
{
	model_put_record(high - 16, 0, 0x5555);
	expect_walk(put_chain(high - 16), 64, FPSAMPLE_END_COMPLETE, 0x1111, 0x2222, 0x4040,
		    0x5555);
	walk.stack.high -= 8;
	expect_walk(put_chain(high - 16), 64, FPSAMPLE_END_OUTSIDE, 0x1111, 0x2222, 0x4040);
}

static void a_pointer_near_the_top_of_memory_does_not_wrap(void **state)
{
	expect_walk(-rules.alignment, 64, FPSAMPLE_END_OUTSIDE);
	expect_walk(put_chain(-16), 64, FPSAMPLE_END_OUTSIDE, 0x1111, 0x2222, 0x4040);
	walk.stack = (struct fpsample_unwind_stack){ -1024, -1 };
	expect_walk(-rules.alignment, 64, FPSAMPLE_END_OUTSIDE);
}

static void a_link_that_does_not_climb_stops_it_after_its_record(void **state)
{
	expect_walk(put_chain(low + 256), 64, FPSAMPLE_END_DESCENDS, 0x1111, 0x2222, 0x4040);
	expect_walk(put_chain(low + 64), 64, FPSAMPLE_END_DESCENDS, 0x1111, 0x2222, 0x4040);
}

static void the_depth_limit_stops_it_only_if_more_follows(void **state)
{
	expect_walk(put_chain(0), 2, FPSAMPLE_END_DEPTH);
	expect_walk(put_chain(0), 4, FPSAMPLE_END_DEPTH, 0x1111, 0x2222);
	expect_walk(put_chain(0), 5, FPSAMPLE_END_COMPLETE, 0x1111, 0x2222, 0x4040);
}

static void signatures_are_stripped(void **state)
{
	const __u64 top = 0xffffULL << 48;

	rules.auth_bits = top;
	model_put_record(low + 64, low + 128, 0x6be7800000001110);
	model_put_record(low + 128, 0, 0x12b4800000002220);
	unwind_from(low + 64, 64);
	assert_int_equal(result.count, 4);
	assert_int_equal(result.words[1], top | LR);
	assert_int_equal(result.words[2], 0xffff800000001110);
	assert_int_equal(result.words[3], 0xffff800000002220);
}

static void the_first_stack_is_left_once_and_for_good(void **state)
{
	__u64 task = (walk.next_stack = model_stack_create(1024)).low;

	model_put_record(task + 64, 0, 0x5555);
	expect_walk(put_chain(task + 64), 64, FPSAMPLE_END_COMPLETE, 0x1111, 0x2222, 0x4040,
		    0x5555);
	model_put_record(task + 64, low + 512, 0x5555);
	model_put_record(low + 512, 0, 0x6666);
	expect_walk(put_chain(task + 64), 64, FPSAMPLE_END_OUTSIDE, 0x1111, 0x2222, 0x4040, 0x5555);
}

/* Registers at @start that were interrupted at 0x7000, under one more record. */
static __u64 put_exception(__u64 start)
{
	__u64 record = start + rules.regs_record_offset, above = start + rules.regs_size;
	const struct fpsample_unwind_regs regs = { above, 0x8000, above, 0x7000 };

	memcpy(model_word(start + FPSAMPLE_REGS_FP_OFFSET), &regs, sizeof(regs));
	if (rules.typed_boundaries)
		model_word(record)[2] = FPSAMPLE_TYPE_PT_REGS;
	else
		model_put_record(record, regs.fp, regs.pc);
	model_put_record(above, 0, 0x9000);
	return record;
}

static void exceptions_are_crossed_in_the_old_format(void **state)
{
	__u64 record = put_exception(low + 512);

	expect_walk(put_chain(record), 64, FPSAMPLE_END_COMPLETE, 0x1111, 0x2222, 0x4040, EXCEPTION,
		    0x7000, 0x8000, 0x9000);
	expect_walk(put_chain(record), 7, FPSAMPLE_END_DEPTH, 0x1111, 0x2222, 0x4040);
	/* Registers that do not lie within the stack are not believed. */
	walk.stack.low = low + 528;
	expect_walk(record, 64, FPSAMPLE_END_COMPLETE, 0x7000, 0x9000);
}

static void exceptions_are_crossed_in_the_new_format(void **state)
{
	__u64 record;

	rules.typed_boundaries = true;
	rules.regs_size = 320;
	rules.regs_record_offset = 296;
	record = put_exception(low + 512);
	expect_walk(put_chain(record), 64, FPSAMPLE_END_COMPLETE, 0x1111, 0x2222, 0x4040, EXCEPTION,
		    0x7000, 0x8000, 0x9000);
	model_word(record)[2] = 0;
	expect_walk(put_chain(record), 64, FPSAMPLE_END_NO_RECORD, 0x1111, 0x2222, 0x4040);
}

static __u64 put_five_records(void)
{
	rules.scan_bytes = 2048;
	rules.code_start = 32768;
	for (__u64 i = 0; i < 5; i++)
		model_put_record(low + 400 + 40 * i, i < 4 ? low + 440 + 40 * i : 0, 0x10000 + i);
	return low + 400;
}

#define THE_FIVE 0x10000, 0x10001, 0x10002, 0x10003, 0x10004

static void a_good_pointer_needs_no_scan(void **state)
{
	expect_walk(put_five_records(), 64, FPSAMPLE_END_COMPLETE, THE_FIVE);
}

static void a_pointer_at_zeros_is_recovered_from(void **state)
{
	expect_walk(put_five_records() - 80, 64, FPSAMPLE_END_COMPLETE, GAP, THE_FIVE);
}

static void a_wild_pointer_is_recovered_from(void **state)
{
	put_five_records();
	expect_walk(0xdeadbeef0, 64, FPSAMPLE_END_COMPLETE, GAP, THE_FIVE);
	rules.scan_bytes = 400;
	expect_walk(0xdeadbeef0, 64, FPSAMPLE_END_OUTSIDE);
}

static void a_chain_that_does_not_reach_the_end_is_not_resumed(void **state)
{
	put_five_records();
	walk.final_fp = high - 16;
	expect_walk(0xdeadbeef0, 64, FPSAMPLE_END_OUTSIDE);
}

static void of_two_records_with_one_caller_neither_is_reported(void **state)
{
	model_put_record(low + 200, put_five_records() + 40, 0x66666);
	expect_walk(0xdeadbeef0, 64, FPSAMPLE_END_COMPLETE, GAP, 0x10001, 0x10002, 0x10003,
		    0x10004);
}

static void the_scan_does_not_follow_the_final_records_link(void **state)
{
	walk.final_fp = put_five_records() + 40;
	model_put_record(walk.final_fp, low + 64, 0);
	model_put_record(low + 64, 0, LR);
	expect_walk(0xdeadbeef0, 64, FPSAMPLE_END_COMPLETE, GAP, 0x10000);
}

/* Mostly pointers into and just around the stacks, so that walks get far. */
static __u64 any_word(__u64 *seed)
{
	__u64 kind = model_random(seed) % 8, value = model_random(seed);

	if (kind < 2)
		return kind ? value : value % 3;
	return (kind == 2 ? walk.next_stack.low : walk.stack.low) - 32 +
	       value % (getpagesize() + 64) / 8 * 8 + (kind == 3) * 0x100000000;
}

static void random_stacks_are_never_left(void **state)
{
	__u64 seed = 1;
	int longer = 0;

	walk.stack = model_stack_create(getpagesize());
	walk.next_stack = model_stack_create(getpagesize());
	rules.scan_bytes = 2048;
	for (int round = 0; round < 3000; round++) {
		for (int at = 0; at < getpagesize(); at += 8) {
			*model_word(walk.stack.low + at) = any_word(&seed);
			*model_word(walk.next_stack.low + at) = any_word(&seed);
		}
		rules.typed_boundaries = round % 2;
		model_unwind(
			&result, walk,
			(struct fpsample_unwind_regs){ any_word(&seed), LR, any_word(&seed), PC },
			2 + round % 20);
		assert_in_range(result.end, FPSAMPLE_END_COMPLETE, FPSAMPLE_END_NO_RECORD);
		longer += result.count > 3;
	}
	assert_true(longer > 300);
}

/* What fpsample_follow_plain() does, with each check spelt out. Returns how many it followed. */
static size_t follow_obviously(__u64 *fp, __u64 *out, size_t room)
{
	const __u64 pc_below = 304 - (29 + 3) * 8;
	size_t count = 0;

	for (; count < room; count++) {
		__u64 link = model_word(*fp)[0], return_address = model_word(*fp)[1];

		if (link % rules.alignment || link <= *fp || link > high - 16)
			break;
		if (!rules.typed_boundaries && return_address == *model_word(*fp - pc_below))
			break;
		out[count] = return_address | rules.auth_bits;
		*fp = link;
	}
	return count;
}

static void the_quick_walk_follows_what_the_obvious_one_does(void **state)
{
	static const __u64 strays[] = { -32, -16, -8, 0, 1, 4, 8, 1024, 1ULL << 63 };
	__u64 seed = 1;
	int long_ones = 0;

	rules.auth_bits = 0xffULL << 56;
	for (int round = 0; round < 20000; round++) {
		__u64 start = high - 16 * (1 + model_random(&seed) % 50), fp = start;
		__u64 expected[24], words[24];
		size_t room = model_random(&seed) % 24, count;
		struct fpsample_stretch stretch;

		for (__u64 at = low; at < high; at += 16) {
			__u64 dice = model_random(&seed);

			model_put_record(at, at + (dice % 16 ? 32 : strays[dice / 16 % 9]),
					 dice >> 40);
		}
		rules.typed_boundaries = round % 2;
		/* The second record looks like an old boundary. */
		if (round % 5 == 0 && start + 32 < high)
			*model_word(start + 32 - 48) = model_word(start + 32)[1];
		count = follow_obviously(&fp, expected, room);
		stretch =
			fpsample_follow_plain(&rules, walk.stack, low, start, words, words + room);
		assert_int_equal(stretch.out - words, count);
		assert_int_equal(stretch.next_fp, fp);
		assert_memory_equal(words, expected, count * sizeof(*words));
		long_ones += count > 8;
	}
	assert_true(long_ones > 1000);
}

#define with_8(test) cmocka_unit_test_setup(test, aligned_to_8)
#define with_both(test)                                      \
	with_8(test),                                        \
	{                                                    \
#test "_16", test, aligned_to_16, NULL, NULL \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		with_both(a_chain_is_followed_to_its_end),
		with_both(a_misaligned_pointer_stops_it),
		with_both(a_pointer_outside_the_stack_stops_it),
		with_both(both_words_must_fit),
		with_both(a_pointer_near_the_top_of_memory_does_not_wrap),
		with_both(a_link_that_does_not_climb_stops_it_after_its_record),
		with_both(the_depth_limit_stops_it_only_if_more_follows),
		with_both(the_first_stack_is_left_once_and_for_good),
		with_both(random_stacks_are_never_left),
		with_both(the_quick_walk_follows_what_the_obvious_one_does),
		with_8(signatures_are_stripped),
		with_8(exceptions_are_crossed_in_the_old_format),
		with_8(exceptions_are_crossed_in_the_new_format),
		with_8(a_good_pointer_needs_no_scan),
		with_8(a_pointer_at_zeros_is_recovered_from),
		with_8(a_wild_pointer_is_recovered_from),
		with_8(a_chain_that_does_not_reach_the_end_is_not_resumed),
		with_8(of_two_records_with_one_caller_neither_is_reported),
		with_8(the_scan_does_not_follow_the_final_records_link),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
