// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/text/clue.h"

#include <fnmatch.h>

#include "base/text.h"
#include "event/symbol.h"

/* For arm64, 32-bit Arm and x86-64. A name that a program may well use, such as main, is no clue. */
static const struct {
	const char *pattern;
	enum clue clue;
} clues[] = {
	{ "_start", CLUE_USER_START },
	{ "__libc_start_*main*", CLUE_USER_START },
	{ "libc_start_main_stage2", CLUE_USER_START },
	{ "__libc_init", CLUE_USER_START },
	{ "thread_start", CLUE_USER_START },
	{ "start_thread", CLUE_USER_START },
	{ "__start_thread", CLUE_USER_START },
	{ "__clone*", CLUE_USER_START },
	{ "__GI___clone*", CLUE_USER_START },
	{ "runtime.goexit*", CLUE_USER_START },
	{ "\\[Missed User Stack]", CLUE_USER_START },

	{ "el0t_*", CLUE_KERNEL_ENTRY },
	{ "el0_sync*", CLUE_KERNEL_ENTRY },
	{ "el0_irq*", CLUE_KERNEL_ENTRY },
	{ "ret_fast_syscall", CLUE_KERNEL_ENTRY },
	{ "__dabt_usr", CLUE_KERNEL_ENTRY },
	{ "__irq_usr", CLUE_KERNEL_ENTRY },
	{ "entry_SYS*", CLUE_KERNEL_ENTRY },
	{ "system_call_fastpath", CLUE_KERNEL_ENTRY },
	{ "tracesys", CLUE_KERNEL_ENTRY },

	{ "ret_from_fork*", CLUE_KERNEL_START },
	{ "__primary_switched", CLUE_KERNEL_START },
	{ "__secondary_switched", CLUE_KERNEL_START },
	{ "secondary_startup_64*", CLUE_KERNEL_START },
	{ "common_startup_64", CLUE_KERNEL_START },
	{ "\\" MARKER_USER, CLUE_KERNEL_START },
	{ "\\" MARKER_GUEST, CLUE_KERNEL_START },
	{ "\\" MARKER_UNEXPLAINED, CLUE_KERNEL_START },
	{ "\\" MARKER_HARDIRQ, CLUE_KERNEL_START },
	{ "\\" MARKER_NO_STACK, CLUE_KERNEL_START },
	{ "\\" MARKER_TRUNCATED "*", CLUE_KERNEL_START },

	{ "el0_*", CLUE_KERNEL },
	{ "el1h_*", CLUE_KERNEL },
	{ "el1_*", CLUE_KERNEL },
	{ "asm_exc_*", CLUE_KERNEL },
	{ "asm_sysvec_*", CLUE_KERNEL },
	{ "asm_common_interrupt", CLUE_KERNEL },
	{ "do_el0_*", CLUE_KERNEL },
	{ "do_syscall_64", CLUE_KERNEL },
	{ "invoke_syscall*", CLUE_KERNEL },
	{ "__arm64_*sys_*", CLUE_KERNEL },
	{ "__x64_sys_*", CLUE_KERNEL },
	{ "__se_sys_*", CLUE_KERNEL },
	{ "ksys_*", CLUE_KERNEL },
	{ "do_mem_abort", CLUE_KERNEL },
	{ "do_page_fault", CLUE_KERNEL },
	{ "handle_mm_fault", CLUE_KERNEL },
	{ "kthread", CLUE_KERNEL },
	{ "process_one_work", CLUE_KERNEL },
	{ "__schedule", CLUE_KERNEL },
	{ "_raw_spin_*", CLUE_KERNEL },
	{ "handle_softirqs", CLUE_KERNEL },
	{ "__do_softirq", CLUE_KERNEL },
	{ "__softirqentry_text_start", CLUE_KERNEL },
	{ "gic_handle_irq", CLUE_KERNEL },
	{ "handle_irq_event*", CLUE_KERNEL },
	{ "hrtimer_interrupt", CLUE_KERNEL },
	{ "cpu_startup_entry", CLUE_KERNEL },
	{ "do_idle", CLUE_KERNEL },
	{ "0xff??????????????", CLUE_KERNEL },
	{ "\\[Missed Kernel Stack]", CLUE_KERNEL },
};

enum clue clue_of(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(clues); i++) {
		const char *pattern = clues[i].pattern;

		if (*name == pattern[*pattern == '\\'] && !fnmatch(pattern, name, 0))
			return clues[i].clue;
	}
	return name_is_marker(name) ? CLUE_KERNEL : CLUE_NONE;
}
