// SPDX-License-Identifier: GPL-2.0-or-later
#include "binder/tracepoint.h"

/* clang-format off */
const struct tracepoint binder_tracepoints[NR_BINDER_TRACEPOINTS] = {
	{ "binder", "binder_command", BINDER_COMMAND, 1, { { "cmd", "cmd" } } },
	{ "binder", "binder_return", BINDER_RETURN, 1, { { "cmd", "cmd" } } },
	{ "binder", "binder_transaction", BINDER_SEND, 7, {
		[SEND_ID] = { "transaction", "debug_id" },
		[SEND_NODE] = { "dest_node", "target_node" },
		[SEND_TO_PID] = { "dest_proc", "to_proc" },
		[SEND_TO_TID] = { "dest_thread", "to_thread" },
		[SEND_REPLY] = { "reply", "reply" },
		[SEND_FLAGS] = { "flags", "flags" },
		[SEND_CODE] = { "code", "code" },
	} },
	{ "binder", "binder_transaction_received", BINDER_RECEIVE, 1, {
		{ "transaction", "debug_id" },
	} },
	{ "binder", "binder_transaction_alloc_buf", BINDER_BUFFER, 3, {
		{ "transaction", "debug_id" },
		{ "data_size", "data_size" },
		{ "offsets_size", "offsets_size" },
		{ "extra_buffers_size", "extra_buffers_size" },
	} },
	{ "binder", "binder_lock", BINDER_LOCK, 0, {} },
	{ "binder", "binder_locked", BINDER_LOCKED, 0, {} },
	{ "binder", "binder_unlock", BINDER_UNLOCK, 0, {} },
	{ "sched", "sched_process_exit", BINDER_EXIT, 0, {} },
};
/* clang-format on */

const struct task *binder_no_task(void)
{
	static struct task task = { .pid = -1, .tid = -1, .name = "" };

	if (!task.id)
		task.id = event_new_id();
	return &task;
}
