/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A task's memory for the tests of the user walk: a few pages, of which any may be absent. */
#ifndef FPSTAT_UNIT_USER_MODEL_H
#define FPSTAT_UNIT_USER_MODEL_H

#include "stack_model.h"
#include "user_walk.h"

#define USER_PAGE 4096
#define USER_PAGES 8
#define USER_LOW 0xffff80000000
#define USER_HIGH (USER_LOW + USER_PAGES * USER_PAGE)
#define USER_VDSO 0xffff90000000
#define USER_MASK ((1ULL << 48) - 1)
#define USER_REGS_WORDS 3

struct user_model {
	struct fpsample_user_walk walk;
	__u64 words[USER_PAGES * USER_PAGE / 8];
	unsigned int absent; /* a bit for each page */
	unsigned int nr_maps;
	void *page;
};

static inline __u64 *user_word(struct user_model *model, __u64 address)
{
	return &model->words[(address - USER_LOW) / 8];
}

static inline void user_put_record(struct user_model *model, __u64 address, __u64 link,
				   __u64 return_address)
{
	*user_word(model, address) = link;
	*user_word(model, address + 8) = return_address;
}

/* As the kernel makes one at @frame. Returns the address of its record. */
static inline __u64 user_put_signal(struct user_model *model, __u64 frame,
				    struct fpsample_unwind_regs regs)
{
	*user_word(model, frame + FPSAMPLE_SIGNAL_MAGIC_OFFSET) = FPSAMPLE_SIGNAL_MAGIC;
	memcpy(user_word(model, frame + FPSAMPLE_SIGNAL_REGS_OFFSET), &regs, sizeof(regs));
	user_put_record(model, frame + FPSAMPLE_SIGNAL_RECORD_OFFSET, regs.fp, regs.lr);
	return frame + FPSAMPLE_SIGNAL_RECORD_OFFSET;
}

/* A copy on the heap, so that ASan sees a read beyond it, or after the next call. */
static inline const void *user_map(struct fpsample_user_walk *walk, __u64 start)
{
	struct user_model *model = (struct user_model *)walk;

	if (start % USER_PAGE)
		abort();
	model->nr_maps++;
	free(model->page);
	model->page = NULL;
	if (start < USER_LOW || start >= USER_HIGH ||
	    model->absent >> (start - USER_LOW) / USER_PAGE & 1)
		return NULL;
	model->page = malloc(USER_PAGE);
	return memcpy(model->page, user_word(model, start), USER_PAGE);
}

/* Aborts unless the work is bounded by the words written, and each of them can be read. */
static inline void user_check(const struct user_model *model, const struct model_result *result)
{
	size_t at = USER_REGS_WORDS;

	while (at < result->count) {
		__u64 word = result->words[at++];

		if (word == FPSAMPLE_MARK_SIGNAL)
			at += USER_REGS_WORDS;
		else if (word != FPSAMPLE_MARK_GAP &&
			 (word <= FPSAMPLE_MARK_MAX || word % 4 || word > USER_MASK))
			abort();
	}
	if (at != result->count || model->nr_maps > 6 * result->count ||
	    result->end > FPSAMPLE_END_UNREADABLE)
		abort();
}

static inline void user_walk(struct user_model *model, struct model_result *result,
			     struct fpsample_unwind_regs regs, size_t depth)
{
	/* Of the exact size, so that ASan sees a word too many. */
	__u64 *words = calloc(depth < USER_REGS_WORDS ? USER_REGS_WORDS : depth, sizeof(*words));

	model->walk = (struct fpsample_user_walk){
		.map = user_map,
		.page_size = USER_PAGE,
		.address_mask = USER_MASK,
		.vdso = { USER_VDSO, USER_VDSO + USER_PAGE },
		.out = words,
		.out_end = words + depth,
	};
	model->nr_maps = 0;
	result->end = fpsample_user_walk(&model->walk, &regs);
	result->count = model->walk.out - words;
	memcpy(result->words, words, result->count * sizeof(*words));
	free(words);
	free(model->page);
	model->page = NULL;
	user_check(model, result);
}

#endif
