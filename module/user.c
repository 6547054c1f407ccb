// SPDX-License-Identifier: GPL-2.0-only
#include "user.h"

#include <linux/cred.h>
#include <linux/sizes.h>

#include <asm/ucontext.h>

#include "capture.h"
#include "compat.h"
#include "peek.h"
#include "user_walk.h"

static_assert(FPSAMPLE_SIGNAL_REGS_OFFSET ==
	      sizeof(siginfo_t) + offsetof(struct ucontext, uc_mcontext.regs[29]));
static_assert(FPSAMPLE_SIGNAL_RECORD_OFFSET == sizeof(siginfo_t) + sizeof(struct ucontext));

/* Its size is not exported. Its code is about 2 KiB long, and no page is smaller than this. */
#define VDSO_CODE_BYTES SZ_4K

struct task_walk {
	struct fpsample_user_walk walk;
	struct fpsample_page page;
	bool is_void; /* a page was taken away while it was being read */
};

static void leave_page(struct task_walk *self)
{
	if (self->page.bytes && !fpsample_page_stayed(&self->page))
		self->is_void = true;
	self->page.bytes = NULL;
}

static const void *map_page(struct fpsample_user_walk *walk, u64 start)
{
	struct task_walk *self = container_of(walk, struct task_walk, walk);

	leave_page(self);
	if (self->is_void || !fpsample_page_find(&self->page, current->mm, start))
		return NULL;
	return self->page.bytes;
}

static void walk_records(struct fpsample_user *out, const struct pt_regs *regs, u32 depth)
{
	const u16 regs_words = sizeof(struct fpsample_user_regs) / sizeof(u64);
	u64 vdso = (u64)current->mm->context.vdso, *words = (u64 *)(out + 1);
	struct task_walk self = {
		.walk = {
			.map = map_page,
			.page_size = PAGE_SIZE,
			.address_mask = TASK_SIZE_64 - 1,
			.vdso = { vdso, vdso ? vdso + VDSO_CODE_BYTES : 0 },
			.out = words,
			.out_end = words + depth,
		},
	};

	out->end = fpsample_user_walk(&self.walk, fpsample_regs_of(regs));
	out->words = self.walk.out - words;
	leave_page(&self);
	if (unlikely(self.is_void)) {
		/* It may have been another's by then, and the reader sees all of a ring. */
		memset(words + regs_words, 0, (out->words - regs_words) * sizeof(u64));
		out->words = regs_words;
		out->end = FPSAMPLE_END_UNREADABLE;
	}
}

/* Exec changes the memory long before the registers. No code of the new program is mapped in yet. */
static bool has_program(const struct pt_regs *regs)
{
	struct fpsample_page page;

	if (!current->mm)
		return false;
	return likely(!current->in_execve) || fpsample_page_find(&page, current->mm, regs->pc - 4);
}

/* As ptrace_may_access() judges a reader without CAP_SYS_PTRACE, but with no lock and no LSM. */
static bool may_see(const struct cred *reader)
{
	const struct cred *own = current_real_cred();

	if (!uid_eq(reader->fsuid, own->uid) || !uid_eq(reader->fsuid, own->euid) ||
	    !uid_eq(reader->fsuid, own->suid) || !gid_eq(reader->fsgid, own->gid) ||
	    !gid_eq(reader->fsgid, own->egid) || !gid_eq(reader->fsgid, own->sgid))
		return false;
	return fpsample_current_is_dumpable() && reader->user_ns == own->user_ns &&
	       cap_issubset(own->cap_permitted, reader->cap_effective);
}

void *fpsample_capture_user(struct fpsample_user *out, const struct fpsample_writer *writer)
{
	const struct pt_regs *regs = task_pt_regs(current);
	u64 *words = (u64 *)(out + 1);

	*out = (struct fpsample_user){};
	if (unlikely(!has_program(regs))) {
		out->end = FPSAMPLE_END_GONE;
	} else if (unlikely(writer->reader && !may_see(writer->reader))) {
		out->end = FPSAMPLE_END_WITHHELD;
	} else if (unlikely(compat_user_mode(regs))) {
		words[out->words++] = regs->pc;
		out->end = FPSAMPLE_END_32_BIT;
	} else {
		walk_records(out, regs, writer->depth);
	}
	return words + out->words;
}
