// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/user/callers.h"

#include "frames.h"

#define REGS_WORDS (sizeof(struct fpsample_user_regs) / sizeof(__u64))
#define MARKER_UNMAPPED MARKER_TRUNCATED ":unmapped]"

struct walk {
	struct address_space *space;
	const __u64 *at, *end;
	struct frame *next;
	const char *ending; /* the marker for a stack that was cut short, or NULL */
	bool is_guessing;   /* past a gap, x29 may have been anything */
	bool needs_caller;  /* the last function is known not to be the outermost */
};

static void add_marker(struct walk *walk, const char *name)
{
	*walk->next++ = (struct frame){ .symbol = symbol_for_marker(name) };
	walk->needs_caller = false;
}

static void add_gap(struct walk *walk)
{
	add_marker(walk, MARKER_GAP);
	walk->is_guessing = true;
}

static void stop(struct walk *walk, const char *ending)
{
	walk->at = walk->end;
	walk->ending = ending;
	walk->needs_caller = false;
}

static bool find_call(struct walk *walk, u64 return_address, struct site *call)
{
	return address_space_find(walk->space, fpsample_call_site(return_address), SITE_CALLS,
				  call);
}

static bool may_be_call(const struct site *site)
{
	return !site->is_read || site->rule.is_call;
}

static void add_call(struct walk *walk, const struct site *call)
{
	*walk->next++ = (struct frame){ call->address ? call->address + INSTRUCTION_SIZE : 0,
					call->symbol };
	walk->needs_caller = call->rule.has_caller;
	if (call->rule.caller == CALLER_HIDDEN)
		add_gap(walk);
	if (call->rule.caller == CALLER_NONE)
		stop(walk, NULL);
}

/* A handler returns to a trampoline, for which the signal's marker stands. */
static bool is_at_mark(const struct walk *walk)
{
	return walk->at < walk->end && *walk->at <= FPSAMPLE_MARK_MAX;
}

static void add_return(struct walk *walk, u64 address)
{
	struct site call;

	if (is_at_mark(walk))
		return;
	if (!find_call(walk, address, &call))
		stop(walk, MARKER_UNMAPPED);
	else if (walk->is_guessing && !may_be_call(&call))
		stop(walk, fpsample_end_label(FPSAMPLE_END_NO_RECORD));
	else
		add_call(walk, &call);
}

/* As for the kernel: x30 counts unless it repeats the chain, is left over, or is no return address. */
static void guess_caller(struct walk *walk, const struct site *site, u64 link)
{
	struct site call;

	if (is_at_mark(walk) || link % INSTRUCTION_SIZE ||
	    (walk->at < walk->end && *walk->at == link))
		return;
	if (!find_call(walk, link, &call) || !call.rule.is_call)
		return;
	if (call.symbol != site->symbol)
		add_call(walk, &call);
	else if (call.rule.caller == CALLER_HIDDEN)
		add_gap(walk);
}

static void add_innermost_caller(struct walk *walk, const struct site *site,
				 const struct fpsample_user_regs *regs)
{
	enum caller_place caller = site->rule.caller;

	if (site->rule.has_slot && regs->frame_offset == site->rule.slot_offset)
		caller = CALLER_IN_RECORD;
	walk->needs_caller = site->rule.has_caller;
	if (caller == CALLER_IN_LINK)
		add_return(walk, regs->link);
	else if (caller == CALLER_UNKNOWN)
		guess_caller(walk, site, regs->link);
	else if (caller == CALLER_HIDDEN)
		add_gap(walk);
	else if (caller == CALLER_NONE)
		stop(walk, NULL);
}

/* Returns false if the PC is in no code that is known. */
static bool add_pc(struct walk *walk, u64 pc, enum site_use use, struct site *site)
{
	if (!walk->space || !address_space_find(walk->space, pc, use, site)) {
		stop(walk, MARKER_UNMAPPED);
		return false;
	}
	*walk->next++ = (struct frame){ site->address, site->symbol };
	return true;
}

static void add_regs(struct walk *walk, enum site_use use)
{
	const struct fpsample_user_regs *regs = (const void *)walk->at;
	/* A 32-bit task gives its PC alone. */
	bool is_whole = (size_t)(walk->end - walk->at) >= REGS_WORDS;
	struct site site;

	if (walk->at == walk->end)
		return;
	walk->at = is_whole ? walk->at + REGS_WORDS : walk->end;
	if (add_pc(walk, regs->pc, use, &site) && is_whole)
		add_innermost_caller(walk, &site, regs);
}

struct frame *callers_add(struct frame *next, const struct fpsample_user *user,
			  struct address_space *space, bool is_in_kernel)
{
	const __u64 *words = (const void *)(user + 1);
	struct walk walk = {
		.space = space,
		.at = words,
		.end = words + user->words,
		.next = next,
		.ending = fpsample_end_label(user->end),
	};

	add_regs(&walk, is_in_kernel ? SITE_ENTERED_KERNEL : SITE_RUNS);
	while (walk.at < walk.end) {
		u64 word = *walk.at++;

		if (word > FPSAMPLE_MARK_MAX)
			add_return(&walk, word);
		if (word == FPSAMPLE_MARK_SIGNAL || word == FPSAMPLE_MARK_GAP)
			add_marker(&walk, MARKER_SIGNAL);
		if (word == FPSAMPLE_MARK_SIGNAL)
			add_regs(&walk, SITE_ENTERED_KERNEL);
		if (word == FPSAMPLE_MARK_GAP)
			add_gap(&walk);
	}
	/* Code further in has cleared x29, and the chain only seemed to end. */
	if (!walk.ending && walk.needs_caller)
		walk.ending = fpsample_end_label(FPSAMPLE_END_NO_RECORD);
	if (walk.ending)
		add_marker(&walk, walk.ending);
	return walk.next;
}
