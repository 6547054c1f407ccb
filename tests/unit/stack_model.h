/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stacks for the unwinder's tests, each between two pages that cannot be read. */
#ifndef FPSTAT_UNIT_STACK_MODEL_H
#define FPSTAT_UNIT_STACK_MODEL_H

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "unwind.h"

#define MODEL_WORDS 1024

static const struct fpsample_unwind_rules model_rules = {
	.alignment = 8,
	.code_start = 0x1000,
	.regs_size = 336,
	.regs_record_offset = 304,
};

static inline __u64 *model_word(__u64 address)
{
	return (__u64 *)(uintptr_t)address;
}

/* Zeroed, and with its top against a guard page; its bottom too if @bytes is whole pages. */
static inline struct fpsample_unwind_stack model_stack_create(size_t bytes)
{
	size_t page = getpagesize(), inner = (bytes + page - 1) / page * page;
	char *memory = mmap(NULL, inner + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED || mprotect(memory + page, inner, PROT_READ | PROT_WRITE))
		abort();
	return (struct fpsample_unwind_stack){ (uintptr_t)memory + page + inner - bytes,
					       (uintptr_t)memory + page + inner };
}

static inline void model_put_record(__u64 address, __u64 link, __u64 return_address)
{
	model_word(address)[0] = link;
	model_word(address)[1] = return_address;
}

/* Repeatable on every libc: SplitMix64. */
static inline __u64 model_random(__u64 *state)
{
	__u64 z = *state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

struct model_result {
	__u64 words[MODEL_WORDS];
	size_t count;
	enum fpsample_end end;
};

static inline void model_unwind(struct model_result *result, struct fpsample_walk walk,
				struct fpsample_unwind_regs regs, size_t depth)
{
	/* On the heap and of the exact size, so that ASan sees a word too many. */
	__u64 *words = malloc(depth * sizeof(*words));

	walk.out = words;
	walk.out_end = words + depth;
	result->end = fpsample_unwind(&walk, &regs);
	result->count = walk.out - words;
	memcpy(result->words, words, result->count * sizeof(*words));
	free(words);
}

#endif
