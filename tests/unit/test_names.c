// SPDX-License-Identifier: GPL-2.0-or-later
/* From kallsyms and the words of a record to named frames. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdio.h>

#undef fail

#include "base/error.h"
#include "base/table.h"
#include "frames.h"
#include "listings.h"
#include "source/live/stacks.h"
#include "stack_model.h"

static const char listing[] = "10000 T _stext\n"
			      "10000 T __irqentry_text_start\n"
			      "10000 t first\n"
			      "10100 T __pi_clear_page\n"
			      "10100 T clear_page\n"
			      "10200 W blake2s_compress\n"
			      "10200 T blake2s_compress_generic\n"
			      "10300 t show\n"
			      "10400 t show.part.0\r\n"
			      "10500 t show\n"
			      "\n"
			      "10600 t wake.isra.20\n"
			      "10700 T return_to_handler\n"
			      "10800 T __kretprobe_trampoline\n"
			      "10900 D _etext\n"
			      "10a00 D data\n"
			      "50100 t $d.7\t[driver]\n"
			      "50000 t $x\t[driver]\n"
			      "50000 t poll\t[driver]\n"
			      "50080 t .Ltmp1\t[driver]\n"
			      "60000 d table\t[driver]\n";

static struct stacks stacks;

static int set_up(void **state)
{
	stacks.names = names_create(read_listing(listing));
	return 0;
}

static int tear_down(void **state)
{
	stacks_flush(&stacks);
	names_destroy(stacks.names);
	return 0;
}

static const char *frames_of(const __u64 *words, u32 count, u8 end)
{
	const struct raw_stack raw = { words, count, count, end, false };
	const struct stack *stack = stacks_find(&stacks, raw, 0, 0);
	static char text[256];
	char *at = text;

	for (u32 i = 0; i < stack->depth; i++)
		at += sprintf(at, " %s", stack->frames[i].symbol->function->name);
	return text + 1;
}

#define expect_frames(expected, ...)                                        \
	assert_string_equal(frames_of((__u64[]){ __VA_ARGS__ },             \
				      sizeof((__u64[]){ __VA_ARGS__ }) / 8, \
				      FPSAMPLE_END_COMPLETE),               \
			    expected)

static void aliases_rank_in_a_fixed_order(void **state)
{
	expect_frames("first clear_page blake2s_compress_generic", 0x10000, 0, 0x10104, 0x10204);
}

static void clones_merge_and_namesakes_do_not(void **state)
{
	expect_frames("wake show show show#2", 0x10600, 0, 0x10304, 0x10404, 0x10504);
	assert_string_equal(names_find(stacks.names, 0x10600)->symbol->clone->name, "wake.isra.20");
}

static void mapping_symbols_are_dropped(void **state)
{
	expect_frames("poll poll", 0x50080, 0, 0x50104);
}

static void an_address_in_no_function_stays_an_address(void **state)
{
	expect_frames("0x10a08 0xfff0 0x58004", 0x10a08, 0, 0xfff0, 0x58004);
}

static void a_pc_is_exact_and_a_return_address_is_one_back(void **state)
{
	expect_frames("clear_page first", 0x10100, 0, 0x10100);
}

static void x30_is_a_frame_only_when_the_chain_lacks_it(void **state)
{
	expect_frames("clear_page wake first", 0x10110, 0x10610, 0x10010);
	expect_frames("clear_page first", 0x10110, 0x10010, 0x10010);
	expect_frames("clear_page first", 0x10110, 0x10108, 0x10010);
	expect_frames("clear_page first", 0x10110, 0x10a08, 0x10010);
	expect_frames("clear_page first", 0x10110, 0x10611, 0x10010);
	expect_frames("clear_page first", 0x10110, 0x10800, 0x10010);
	expect_frames("clear_page [gap] first", 0x10110, 0x10010, FPSAMPLE_MARK_GAP, 0x10010);
}

static void the_same_rule_holds_at_a_boundary(void **state)
{
	expect_frames("first [exception] clear_page wake poll", 0x10010, 0, FPSAMPLE_MARK_EXCEPTION,
		      0x10100, 0x10610, 0x50010);
}

static void trampolines_and_cuts_are_labelled(void **state)
{
	expect_frames("first [graph-tracer] [kretprobe]", 0x10010, 0, 0x10700, 0x10800);
	expect_frames("first", 0x10010, 0);
	assert_string_equal(frames_of((__u64[]){ 0x10010, 0 }, 2, FPSAMPLE_END_DEPTH),
			    "first [truncated:depth]");
}

static void tell_state(const char *name, enum fpsample_module_state state)
{
	struct fpsample_module module = { .record.type = FPSAMPLE_RECORD_MODULE, .state = state };

	strcpy(module.name, name);
	stacks_flush(&stacks);
	names_update(stacks.names, &module.record);
}

static void tell_function(u64 start, u32 flags)
{
	struct {
		struct fpsample_symbol symbol;
		char strings[16];
	} record = { { { .type = FPSAMPLE_RECORD_SYMBOL }, start, 0x40, flags, 40, 46, 0 },
		     "other\0probe" };

	names_update(stacks.names, &record.symbol.record);
}

static void a_module_has_its_names_only_while_it_is_there(void **state)
{
	expect_frames("poll", 0x50010, 0);
	tell_state("driver", FPSAMPLE_MODULE_GONE);
	expect_frames("0x50010", 0x50010, 0);
	tell_state("other", FPSAMPLE_MODULE_COMING);
	tell_function(0x50000, FPSAMPLE_SYMBOL_INIT);
	expect_frames("probe 0x50048", 0x50010, 0, 0x50048);
	tell_state("other", FPSAMPLE_MODULE_LIVE);
	expect_frames("0x50010", 0x50010, 0);
}

static struct frame obvious_frame(u64 address, u64 named_by)
{
	const struct symbol *symbol = names_look_up(stacks.names, named_by).symbol;

	return (struct frame){ address, symbol ?: symbol_for_address(address, NULL) };
}

/* What stacks_find() does for a stack with no marks, but remembering nothing. */
static u32 obvious_frames(struct frame *frames, const __u64 *words, u32 count, u8 end)
{
	const u64 pc = words[0], link = words[1], saved = count > 2 ? words[2] : 0;
	const struct symbol *function = names_look_up(stacks.names, pc).symbol;
	const struct symbol *linked = names_look_up(stacks.names, link - 4).symbol;
	u32 depth = 0;

	frames[depth++] = obvious_frame(pc, pc);
	if (linked && linked != function && link != saved)
		frames[depth++] = obvious_frame(link, link - 4);
	for (u32 i = 2; i < count; i++)
		frames[depth++] = obvious_frame(words[i], words[i] - 4);
	if (end != FPSAMPLE_END_COMPLETE)
		frames[depth++] = (struct frame){ 0, symbol_for_marker(fpsample_end_label(end)) };
	return depth;
}

/* An id may stand for one list of frames only. */
static void expect_one_meaning(struct table *meanings, u64 id, const struct frame *frames,
			       u32 depth)
{
	bool added;
	struct frame *known = table_intern(meanings, &id, sizeof(id), 15 * sizeof(*known), &added);

	if (added)
		memcpy(known, frames, depth * sizeof(*frames));
	assert_null(known[depth].symbol);
	assert_memory_equal(known, frames, depth * sizeof(*frames));
}

/* The stacks differ in their leaf and in one word, so they repeat and displace each other. */
static void what_is_remembered_is_what_the_obvious_way_gives(void **state)
{
	static const u64 addresses[] = { 0x10010, 0x10020, 0x10100, 0x10310, 0x10a08, 0x50010 };
	struct table meanings = {};
	size_t repeats = 0;
	__u64 seed = 1;

	for (int round = 0; round < 100000; round++) {
		u64 dice = model_random(&seed);
		u32 count = 2 + dice % (round % 2 ? 2 : 12), depth;
		u8 end = dice >> 8 & 7 ? FPSAMPLE_END_COMPLETE : FPSAMPLE_END_DEPTH;
		const struct stack *stack;
		struct frame frames[14];
		__u64 words[13];

		for (u32 i = 0; i < count; i++)
			words[i] = addresses[i < 2 || i == (dice >> 16) % 13 ?
						     model_random(&seed) % ARRAY_SIZE(addresses) :
						     0];
		if (round % 1000 == 999)
			stacks_end_batch(&stacks);
		if (round == 50000)
			tell_state("driver", FPSAMPLE_MODULE_GONE);
		depth = obvious_frames(frames, words, count, end);
		stack = stacks_find(&stacks, (struct raw_stack){ words, count, count, end, false },
				    0, 0);
		assert_int_equal(stack->depth, depth);
		assert_memory_equal(stack->frames, frames, depth * sizeof(*frames));
		repeats += table_find(&meanings, &stack->id, sizeof(stack->id)) != NULL;
		expect_one_meaning(&meanings, stack->id, frames, depth);
		expect_one_meaning(&meanings, stack->outer_id, frames + depth - stack->outer_depth,
				   stack->outer_depth);
	}
	assert_true(repeats > 5000);
	table_clear(&meanings);
}

static void hidden_addresses_and_other_files_are_refused(void **state)
{
	assert_null(read_listing("0000000000000000 T _stext\n0000000000000000 T first\n"));
	assert_non_null(strstr(error_message(), "kptr_restrict"));
	assert_null(read_listing("ffffffffffffffff B The real System.map is elsewhere\nhello\n"));
	assert_non_null(strstr(error_message(), "ADDRESS TYPE NAME"));
}

#define test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		test(aliases_rank_in_a_fixed_order),
		test(clones_merge_and_namesakes_do_not),
		test(mapping_symbols_are_dropped),
		test(an_address_in_no_function_stays_an_address),
		test(a_pc_is_exact_and_a_return_address_is_one_back),
		test(x30_is_a_frame_only_when_the_chain_lacks_it),
		test(the_same_rule_holds_at_a_boundary),
		test(trampolines_and_cuts_are_labelled),
		test(a_module_has_its_names_only_while_it_is_there),
		test(what_is_remembered_is_what_the_obvious_way_gives),
		test(hidden_addresses_and_other_files_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
