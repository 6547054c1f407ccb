/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How the words of a stack become frames. The text reader and fpstat share it, and so agree. */
#ifndef FPSAMPLE_FRAMES_H
#define FPSAMPLE_FRAMES_H

#include "portable.h"

enum fpsample_word {
	FPSAMPLE_WORD_PC,
	FPSAMPLE_WORD_LINK, /* x30: a frame only if fpsample_link_is_caller() */
	FPSAMPLE_WORD_RETURN,
	FPSAMPLE_WORD_MARK,
};

/* Start with @at and @end around the words, and the rest zero. */
struct fpsample_words {
	const __u64 *at, *end;
	enum fpsample_word expected;
};

/* Consumes one word, which must be there. */
static inline enum fpsample_word fpsample_words_next(struct fpsample_words *words, __u64 *word)
{
	enum fpsample_word kind = words->expected;

	*word = *words->at++;
	words->expected = kind == FPSAMPLE_WORD_PC ? FPSAMPLE_WORD_LINK : FPSAMPLE_WORD_RETURN;
	if (kind != FPSAMPLE_WORD_RETURN || *word > FPSAMPLE_MARK_MAX)
		return kind;
	if (*word == FPSAMPLE_MARK_EXCEPTION)
		words->expected = FPSAMPLE_WORD_PC;
	return FPSAMPLE_WORD_MARK;
}

/* After x30: the first saved return address, or a small number if there is none. */
static inline __u64 fpsample_words_saved(const struct fpsample_words *words)
{
	const __u64 *at = words->at;

	if (at < words->end && *at == FPSAMPLE_MARK_GAP)
		at++;
	return at < words->end ? *at : 0;
}

/* A call that never returns can end its function, so name the call, not what follows it. */
static inline __u64 fpsample_call_site(__u64 return_address)
{
	return return_address - 4;
}

/*
 * Whether x30, which the reader has found to point into code, names a caller that the chain lacks.
 * Once a function has its own record, x30 either repeats the address saved there, or is left over
 * from a call that the function made itself. Otherwise x29 is still the caller's: in a frameless
 * leaf, a prologue or an epilogue.
 */
static inline bool fpsample_link_is_caller(__u64 link, __u64 saved, __u64 function_start,
					   __u64 function_size)
{
	return link != saved && fpsample_call_site(link) - function_start >= function_size;
}

/* The label for a return address at the very start of @name, if a tracer put it there. */
static inline const char *fpsample_trampoline_label(const char *name)
{
	if (!strcmp(name, "return_to_handler"))
		return "[graph-tracer]";
	if (!strcmp(name, "__kretprobe_trampoline"))
		return "[kretprobe]";
	return NULL;
}

/* The outermost frame of a stack that was cut short, or NULL. */
static inline const char *fpsample_end_label(unsigned int end)
{
	switch (end) {
	case FPSAMPLE_END_COMPLETE:
		return NULL;
	case FPSAMPLE_END_DEPTH:
		return "[truncated:depth]";
	case FPSAMPLE_END_MISALIGNED:
		return "[truncated:misaligned]";
	case FPSAMPLE_END_OUTSIDE:
		return "[truncated:outside]";
	case FPSAMPLE_END_DESCENDS:
		return "[truncated:descends]";
	case FPSAMPLE_END_NO_RECORD:
		return "[truncated:no-record]";
	case FPSAMPLE_END_UNREADABLE:
		return "[truncated:unreadable]";
	case FPSAMPLE_END_32_BIT:
		return "[truncated:32-bit]";
	case FPSAMPLE_END_GONE:
		return "[truncated:gone]";
	case FPSAMPLE_END_WITHHELD:
		return "[user]";
	default:
		return "[truncated:unknown]";
	}
}

static inline const char *fpsample_mark_label(__u64 mark)
{
	if (mark == FPSAMPLE_MARK_EXCEPTION)
		return "[exception]";
	return mark == FPSAMPLE_MARK_GAP ? "[gap]" : NULL;
}

#endif
