// SPDX-License-Identifier: GPL-2.0-or-later
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "user_model.h"

#define PC 0x100000
#define LR 0x200000
#define LOW USER_LOW
#define TRAMPOLINE (USER_VDSO + 0x800)
#define SIGNAL FPSAMPLE_MARK_SIGNAL
#define SIGNATURE (0x35ULL << 48)

static struct user_model model;
static struct model_result result;
static struct fpsample_unwind_regs regs;

static int set_up(void **state)
{
	model = (struct user_model){};
	regs = (struct fpsample_unwind_regs){ .fp = LOW + 64, .lr = LR, .sp = LOW + 32, .pc = PC };
	return 0;
}

#define expect_words(depth, expected_end, ...)                                 \
	do {                                                                   \
		const __u64 expected[] = { __VA_ARGS__ };                      \
                                                                               \
		user_walk(&model, &result, regs, depth);                       \
		assert_int_equal(result.end, expected_end);                    \
		assert_int_equal(result.count, sizeof(expected) / 8);          \
		assert_memory_equal(result.words, expected, sizeof(expected)); \
	} while (0)

/* The same, with the words of the usual registers first. */
#define expect_walk(depth, expected_end, ...) \
	expect_words(depth, expected_end, PC, LR, 32, __VA_ARGS__)

/* Two records on two pages, of which the last links to @link. */
static void put_chain(__u64 link)
{
	user_put_record(&model, LOW + 64, LOW + USER_PAGE, 0x1110);
	user_put_record(&model, LOW + USER_PAGE, link, 0x2220);
}

static void a_chain_is_followed_to_its_end(void **state)
{
	put_chain(0);
	expect_walk(64, FPSAMPLE_END_COMPLETE, 0x1110, 0x2220);
	assert_int_equal(model.nr_maps, 2);
	put_chain(LOW + 2 * USER_PAGE);
	expect_walk(64, FPSAMPLE_END_COMPLETE, 0x1110, 0x2220);
}

static void a_cut_chain_says_why(void **state)
{
	static const struct {
		__u64 link;
		enum fpsample_end end;
	} cuts[] = {
		{ LOW + 64, FPSAMPLE_END_DESCENDS },
		{ LOW + USER_PAGE + 8, FPSAMPLE_END_DESCENDS },
		{ LOW + USER_PAGE + 20, FPSAMPLE_END_MISALIGNED },
		{ LOW + 3 * USER_PAGE, FPSAMPLE_END_UNREADABLE },
		{ LOW + 3 * USER_PAGE - 8, FPSAMPLE_END_UNREADABLE },
		{ -16ULL, FPSAMPLE_END_UNREADABLE },
		{ 1ULL << 54, FPSAMPLE_END_UNREADABLE },
		{ LOW + 2 * USER_PAGE, FPSAMPLE_END_NO_RECORD },
		{ LOW + 2 * USER_PAGE + 16, FPSAMPLE_END_NO_RECORD },
		{ LOW + 2 * USER_PAGE + 32, FPSAMPLE_END_NO_RECORD },
	};

	model.absent = 1 << 3;
	user_put_record(&model, LOW + 2 * USER_PAGE, 0, SIGNAL);
	user_put_record(&model, LOW + 2 * USER_PAGE + 16, 0, 0x3332);
	user_put_record(&model, LOW + 2 * USER_PAGE + 32, LOW + 4 * USER_PAGE, 0);
	for (size_t i = 0; i < sizeof(cuts) / sizeof(*cuts); i++) {
		put_chain(cuts[i].link);
		expect_walk(64, cuts[i].end, 0x1110, 0x2220);
	}
}

static void only_a_deeper_chain_is_cut_at_the_depth(void **state)
{
	put_chain(0);
	expect_walk(5, FPSAMPLE_END_COMPLETE, 0x1110, 0x2220);
	expect_walk(4, FPSAMPLE_END_DEPTH, 0x1110);
	expect_walk(2, FPSAMPLE_END_DEPTH);
}

static void signatures_and_tags_are_stripped(void **state)
{
	user_put_record(&model, LOW + 64, (LOW + 128) | 7ULL << 56, 0x1110 | SIGNATURE);
	user_put_record(&model, LOW + 128, 0, 0x2220 | SIGNATURE);
	regs.lr |= SIGNATURE;
	expect_walk(64, FPSAMPLE_END_COMPLETE, 0x1110, 0x2220);
}

static void only_gos_record_may_lie_below_the_sp(void **state)
{
	put_chain(0);
	regs.sp = regs.fp + 8;
	expect_words(64, FPSAMPLE_END_COMPLETE, PC, LR, -8, 0x1110, 0x2220);
	regs.sp = regs.fp + 16;
	expect_words(64, FPSAMPLE_END_DESCENDS, PC, LR, FPSAMPLE_FAR_FRAME);
}

/* The handler's stack lies above the one that it interrupted. Returns the kernel's record. */
static __u64 put_signal(void)
{
	const struct fpsample_unwind_regs interrupted = regs;

	put_chain(0);
	regs = (struct fpsample_unwind_regs){ .sp = LOW + 4 * USER_PAGE, .pc = 0x5550 };
	return user_put_signal(&model, regs.sp + 32, interrupted);
}

static void a_signal_is_crossed_to_another_stack(void **state)
{
	__u64 record = put_signal();

	regs.fp = regs.sp;
	regs.lr = 0x6660;
	user_put_record(&model, regs.fp, record, TRAMPOLINE);
	expect_words(64, FPSAMPLE_END_COMPLETE, 0x5550, 0x6660, 0, TRAMPOLINE, SIGNAL, PC, LR, 32,
		     0x1110, 0x2220);
	expect_words(7, FPSAMPLE_END_DEPTH, 0x5550, 0x6660, 0, TRAMPOLINE);
}

static void a_frameless_handler_may_return_to_a_librarys_trampoline(void **state)
{
	const __u64 code = LOW + 7 * USER_PAGE + 4, sigreturn = FPSAMPLE_SIGRETURN_CODE;
	__u64 record = put_signal();

	regs.fp = record;
	regs.lr = code;
	expect_words(64, FPSAMPLE_END_DESCENDS, 0x5550, code, record - regs.sp, LR);
	memcpy((char *)user_word(&model, code) + 4, &sigreturn, sizeof(sigreturn));
	expect_words(64, FPSAMPLE_END_COMPLETE, 0x5550, code, record - regs.sp, SIGNAL, PC, LR, 32,
		     0x1110, 0x2220);
}

static void a_signal_frame_of_another_size_leaves_a_gap(void **state)
{
	__u64 record = put_signal();

	regs.fp = record + 512;
	regs.lr = TRAMPOLINE;
	user_put_record(&model, regs.fp, LOW + 64, LR);
	expect_words(64, FPSAMPLE_END_COMPLETE, 0x5550, TRAMPOLINE, regs.fp - regs.sp,
		     FPSAMPLE_MARK_GAP, 0x1110, 0x2220);
}

static void a_loop_of_signals_ends_at_the_depth(void **state)
{
	regs.fp = regs.sp + FPSAMPLE_SIGNAL_RECORD_OFFSET;
	regs.lr = TRAMPOLINE;
	user_put_signal(&model, regs.sp, regs);
	user_walk(&model, &result, regs, MODEL_WORDS);
	assert_int_equal(result.end, FPSAMPLE_END_DEPTH);
	assert_int_equal(result.count, MODEL_WORDS - 1);
}

/* A chain from the SP to near the top. Returns how many records, and gives their addresses. */
static size_t put_random_chain(__u64 *seed, __u64 *records)
{
	size_t count = 0;

	for (__u64 fp = regs.fp, next; fp; fp = next) {
		next = fp + 16 + model_random(seed) % 128 * 8;
		if (next > USER_HIGH - 16)
			next = 0;
		user_put_record(&model, fp, next, 0x1000 + 4 * count);
		records[count++] = fp;
	}
	return count;
}

static void damage_costs_only_the_frames_beyond_it(void **state)
{
	static __u64 records[USER_PAGES * USER_PAGE / 16];
	__u64 seed = 15;

	for (int round = 0; round < 2000; round++) {
		size_t count, sound;

		set_up(NULL);
		count = put_random_chain(&seed, records);
		sound = model_random(&seed) % count;
		if (round % 2)
			*user_word(&model, records[sound++]) = model_random(&seed);
		else
			*user_word(&model, records[sound] + 8) = model_random(&seed) | 1;
		user_walk(&model, &result, regs, MODEL_WORDS);
		assert_int_not_equal(result.end, FPSAMPLE_END_COMPLETE);
		assert_int_equal(result.count, USER_REGS_WORDS + sound);
		for (size_t i = 0; i < sound; i++)
			assert_int_equal(result.words[USER_REGS_WORDS + i], 0x1000 + 4 * i);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(a_chain_is_followed_to_its_end, set_up),
		cmocka_unit_test_setup(a_cut_chain_says_why, set_up),
		cmocka_unit_test_setup(only_a_deeper_chain_is_cut_at_the_depth, set_up),
		cmocka_unit_test_setup(signatures_and_tags_are_stripped, set_up),
		cmocka_unit_test_setup(only_gos_record_may_lie_below_the_sp, set_up),
		cmocka_unit_test_setup(a_signal_is_crossed_to_another_stack, set_up),
		cmocka_unit_test_setup(a_frameless_handler_may_return_to_a_librarys_trampoline,
				       set_up),
		cmocka_unit_test_setup(a_signal_frame_of_another_size_leaves_a_gap, set_up),
		cmocka_unit_test_setup(a_loop_of_signals_ends_at_the_depth, set_up),
		cmocka_unit_test(damage_costs_only_the_frames_beyond_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
