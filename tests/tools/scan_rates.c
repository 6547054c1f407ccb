// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Measures recovery by scanning, ours and by Chromium's two-link rule, and prints the sums as JSON.
 *
 * A random program calls and returns on one stack, so that dead records stay wherever later frames
 * do not write. Then the chain is broken, in turn: by a leaf that saves its record and reuses x29;
 * by one that reuses x29 and x30 and leaves no record; and by a link overwritten in mid-chain.
 */
#include <stdio.h>

#include "../unit/stack_model.h"

#define STACKS 30000
#define FUNCTIONS 200
#define MAX_LEVELS 24
#define CODE 0x40000000

struct function {
	__u64 frame_bytes;
	__u64 written; /* a bit for each word of the frame that it stores to */
	int callees[3];
};

struct machine {
	struct fpsample_unwind_stack stack;
	struct fpsample_unwind_regs regs;
	int functions[MAX_LEVELS + 1];
	__u64 records[MAX_LEVELS + 1], returns[MAX_LEVELS + 1];
	int level;
};

struct score {
	int resumed, wrong, bogus_frames, true_frames;
};

static struct function program[FUNCTIONS];
static __u64 seed = 1;

static __u64 below(__u64 limit)
{
	return model_random(&seed) % limit;
}

/* Half the frames only save registers. The others have locals, of which they write about half. */
static void make_program(void)
{
	for (int i = 0; i < FUNCTIONS; i++) {
		__u64 saved_words = 2 + 2 * below(6), local_words = below(2) * 2 * below(13);

		program[i].frame_bytes = 8 * (saved_words + local_words);
		program[i].written = ((1ULL << saved_words) - 1) | model_random(&seed);
		for (int site = 0; site < 3; site++)
			program[i].callees[site] = below(FUNCTIONS);
	}
}

static __u64 any_data(const struct machine *m)
{
	switch (below(4)) {
	case 0:
		return 0;
	case 1:
		return below(4096);
	case 2:
		return 0x7000000000 + 8 * below(1 << 20);
	default:
		return m->regs.sp + 8 * below((m->stack.high - m->regs.sp) / 8);
	}
}

/* GCC puts the record at the bottom of the frame. */
static void call(struct machine *m)
{
	int caller = m->functions[m->level], site = below(3),
	    callee = program[caller].callees[site];
	const struct function *function = &program[callee];

	m->regs.sp -= function->frame_bytes;
	for (__u64 word = 2; word < function->frame_bytes / 8; word++)
		if (function->written >> word & 1)
			model_word(m->regs.sp)[word] = any_data(m);
	m->regs.lr = CODE + 1024 * caller + 4 * (site + 1);
	model_put_record(m->regs.sp, m->regs.fp, m->regs.lr);
	m->level++;
	m->functions[m->level] = callee;
	m->returns[m->level] = m->regs.lr;
	m->records[m->level] = m->regs.fp = m->regs.sp;
}

static void run_a_while(struct machine *m)
{
	/* As in the kernel, the chain ends at a final record at the top. */
	m->records[0] = m->stack.high - 16;
	m->regs = (struct fpsample_unwind_regs){ .fp = m->records[0], .sp = m->records[0] };
	m->level = 0;
	for (int steps = 0; steps < 300 || m->level < 8; steps++) {
		if (m->level < 2 || (m->level < MAX_LEVELS - 1 && below(2))) {
			call(m);
		} else {
			m->regs.sp += program[m->functions[m->level--]].frame_bytes;
			m->regs.fp = m->records[m->level];
		}
	}
}

static void damage(struct machine *m, int how)
{
	if (how == 2) {
		*model_word(m->records[m->level - below(3)]) = below(2) * model_random(&seed);
		return;
	}
	m->regs.lr = CODE + 1024 * m->functions[m->level] + 16;
	if (how == 0) {
		m->regs.sp -= 16;
		model_put_record(m->regs.sp, m->regs.fp, m->regs.lr);
		m->returns[++m->level] = m->regs.lr;
	} else {
		m->regs.lr = model_random(&seed);
	}
	m->regs.sp -= 16 * below(9);
	m->regs.fp = below(2) * model_random(&seed);
}

static bool link_passes(const struct machine *m, __u64 fp, __u64 link)
{
	return link > fp && link - fp <= 100000 && link % 8 == 0 && link <= m->stack.high - 16 &&
	       model_word(link)[1] >= 32768;
}

static __u64 two_link_scan(const struct machine *m, __u64 fp)
{
	for (__u64 slot = fp + 8; slot < fp + 8192 && slot <= m->stack.high - 16; slot += 8) {
		__u64 link = *model_word(slot);

		if (link_passes(m, slot, link) && link_passes(m, link, *model_word(link)))
			return slot;
	}
	return 0;
}

/* With a mark at each scan, which Chromium does not make, so that both are scored alike. */
static void two_link_unwind(const struct machine *m, struct model_result *result)
{
	__u64 fp = m->regs.fp >= m->regs.sp && m->regs.fp < m->stack.high ? m->regs.fp : m->regs.sp;

	result->count = 2;
	if (fp != m->regs.fp && link_passes(m, fp, *model_word(fp)))
		result->words[result->count++] = FPSAMPLE_MARK_GAP;
	while (fp && result->count < 80) {
		__u64 link = *model_word(fp);

		result->words[result->count++] = model_word(fp)[1] | (__u64)1 << 63;
		fp = link_passes(m, fp, link) ? link : two_link_scan(m, fp);
		if (fp && fp != link)
			result->words[result->count++] = FPSAMPLE_MARK_GAP;
	}
}

/* A frame is true if it is a live return address, further out than the true frame before it. */
static void add_to_score(struct score *score, const struct machine *m,
			 const struct model_result *result)
{
	bool after_gap = false, has_scanned = false, is_wrong = false;
	int level = m->level;

	for (size_t i = 2; i < result->count; i++) {
		int found = level;

		if (result->words[i] == FPSAMPLE_MARK_GAP) {
			after_gap = has_scanned = true;
			continue;
		}
		while (found > 0 && m->returns[found] != result->words[i] << 1 >> 1)
			found--;
		level = found ? found - 1 : level;
		score->true_frames += !!found;
		score->bogus_frames += !found;
		is_wrong |= after_gap && !found;
		after_gap = false;
	}
	score->resumed += has_scanned && !is_wrong;
	score->wrong += is_wrong;
}

static void print_score(const char *name, const struct score *score, const char *end)
{
	printf("\"%s\": {\"resumed\": %d, \"wrong\": %d, \"bogus_frames\": %d, \"true_frames\": %d}%s",
	       name, score->resumed, score->wrong, score->bogus_frames, score->true_frames, end);
}

int main(void)
{
	struct machine machine = { .stack = model_stack_create(16384) };
	struct fpsample_unwind_rules rules = model_rules;
	struct score ours = {}, theirs = {};
	static struct model_result result;

	/* As in the kernel: code is aligned, and most data lies apart from it. */
	rules.code_mask = ~0x3ffffffcULL;
	rules.code_bits = CODE;
	rules.scan_bytes = 2048;
	make_program();
	for (int i = 0; i < STACKS; i++) {
		run_a_while(&machine);
		damage(&machine, i % 3);
		model_unwind(&result,
			     (struct fpsample_walk){ .rules = &rules,
						     .stack = machine.stack,
						     .final_fp = machine.records[0] },
			     machine.regs, 127);
		add_to_score(&ours, &machine, &result);
		two_link_unwind(&machine, &result);
		add_to_score(&theirs, &machine, &result);
	}
	printf("{\"stacks\": %d, ", STACKS);
	print_score("ours", &ours, ", ");
	print_score("two_links", &theirs, "}\n");
	return 0;
}
