// SPDX-License-Identifier: GPL-2.0-or-later
#include "coresight/lane.h"

#include <string.h>

static const struct mapping *find_mapping(struct lane *lane, u64 address)
{
	const struct mapping *mapping = lane->recent;

	if (likely(mapping && address >= mapping->start && address < mapping->end))
		return mapping;
	mapping = space_find(lane->own_space, address) ?: space_find(lane->kernel_image, address);
	/* This is not remembered, since it would hide the kernel's image. */
	if (!mapping)
		return space_find(lane->kernel, address);
	lane->recent = mapping;
	return mapping;
}

u32 lane_read_code(struct lane *lane, u64 address, u32 size, u8 *bytes)
{
	const struct mapping *mapping = find_mapping(lane, address);
	u64 available = 0;
	const u8 *code = mapping ? mapping_bytes(mapping, address, &available) : NULL;

	size = min((u64)size, available);
	if (code)
		memcpy(bytes, code, size);
	return size;
}

static enum regime regime_of(const ocsd_pe_context *context)
{
	if (context->exception_level >= ocsd_EL2)
		return context->exception_level == ocsd_EL2 ? REGIME_EL2 : REGIME_EL3;
	return context->security_level == ocsd_sec_secure ? REGIME_EL1_SECURE :
							    REGIME_EL1_NON_SECURE;
}

static void enter_context(struct lane *lane, enum regime regime, bool user)
{
	struct trace *trace = lane->trace;
	const struct task *task =
		lane->tid == -1 ? &lane->stream->anyone : world_task(&trace->world, lane->tid);
	u32 index = lane->stream - trace->streams.items;
	s32 own = trace->snapshot ? snapshot_space(index, regime) : task->pid;

	lane->own_space = world_space(&trace->world, own < 0 ? KERNEL_IMAGE_SPACE : own);
	lane->kernel_image = world_space(&trace->world, KERNEL_IMAGE_SPACE);
	lane->kernel = world_space(&trace->world, KERNEL_SPACE);
	lane->recent = NULL;
	history_set_context(lane->history, task, user);
}

static void add_context(struct lane *lane, const ocsd_pe_context *context)
{
	u32 config = lane->stream->registers.configr;

	if (config & TRCCONFIGR_PID_IN_VMID) {
		if (context->vmid_valid)
			lane->tid = context->vmid;
	} else if (config & TRCCONFIGR_CONTEXT_ID && context->ctxt_id_valid) {
		lane->tid = context->context_id;
	}
	lane->history->totals.contexts++;
	enter_context(lane, regime_of(context), context->exception_level == ocsd_EL0);
}

static void add_gap(struct lane *lane, enum gap_reason reason, u64 address)
{
	const struct mapping *mapping = address ? find_mapping(lane, address) : NULL;

	history_add_gap(lane->history,
			(struct gap){ .reason = reason,
				      .address = address,
				      .file = mapping ? mapping->part->file : NULL });
}

/* Neighbouring dumps are one memory, but one program does not run on into another. */
static bool stays_in_its_code(struct lane *lane, const struct range *range)
{
	const struct mapping *mapping = range->mapping;

	while (mapping && mapping->end < range->end) {
		mapping = find_mapping(lane, mapping->end);
		if (mapping && !lane->trace->snapshot &&
		    mapping->part->file != range->mapping->part->file)
			return false;
	}
	return mapping;
}

static __noinline void add_range_across_mappings(struct lane *lane, struct range rest)
{
	if (!stays_in_its_code(lane, &rest)) {
		add_gap(lane, GAP_OUT_OF_MAPPING, rest.start);
		return;
	}
	while (rest.mapping && rest.mapping->end < rest.end && rest.count > 1) {
		struct range head = range_take_head(&rest, rest.mapping->end);

		history_add_range(lane->history, &head);
		rest.mapping = find_mapping(lane, rest.start);
	}
	if (rest.mapping)
		history_add_range(lane->history, &rest);
}

static void deliver(struct lane *lane, const struct range *range)
{
	if (likely(range->mapping && range->end <= range->mapping->end))
		history_add_range(lane->history, range);
	else
		add_range_across_mappings(lane, *range);
}

static enum transfer transfer_of(const ocsd_generic_trace_elem *element)
{
	bool direct = element->last_i_type == OCSD_INSTR_BR;

	if (!element->last_instr_exec ||
	    (!direct && element->last_i_type != OCSD_INSTR_BR_INDIRECT))
		return TRANSFER_NONE;
	switch (element->last_i_subtype) {
	case OCSD_S_INSTR_BR_LINK:
		return TRANSFER_CALL;
	case OCSD_S_INSTR_V8_RET:
	case OCSD_S_INSTR_V7_IMPLIED_RET:
		return TRANSFER_RETURN;
	case OCSD_S_INSTR_V8_ERET:
		return TRANSFER_EXCEPTION_RETURN;
	default:
		return direct ? TRANSFER_JUMP : TRANSFER_INDIRECT_JUMP;
	}
}

/* A branch that has no condition and was not taken cannot be the instruction that ran. */
static bool contradicts_code(const ocsd_generic_trace_elem *element)
{
	return !element->last_instr_exec && !element->last_instr_cond &&
	       element->isa == ocsd_isa_aarch64 &&
	       (element->last_i_type == OCSD_INSTR_BR ||
		element->last_i_type == OCSD_INSTR_BR_INDIRECT);
}

static void add_range(struct lane *lane, const ocsd_generic_trace_elem *element)
{
	struct range range = {
		.start = element->st_addr,
		.end = element->en_addr,
		.count = element->num_instr_range,
		.transfer = transfer_of(element),
		.isa = element->isa == ocsd_isa_aarch64 ? ISA_A64 :
		       element->isa == ocsd_isa_arm	? ISA_A32 :
							  ISA_T32,
		.mapping = find_mapping(lane, element->st_addr),
	};

	lane->history->totals.ranges++;
	lane->history->totals.instructions += range.count;
	if (unlikely(range.end <= range.start))
		return;
	if (element->last_i_type == OCSD_INSTR_OTHER) {
		lane->held = range;
		return;
	}
	deliver(lane, &range);
	if (unlikely(contradicts_code(element)))
		add_gap(lane, GAP_WRONG_CODE, range.end - WORD_BYTES);
}

/* An exception ends a range anywhere. So does the end of the code, if no branch came before it. */
static __noinline void release_held(struct lane *lane, bool code_ended)
{
	if (code_ended)
		add_gap(lane, GAP_OUT_OF_MAPPING, lane->held.start);
	else
		deliver(lane, &lane->held);
	lane->held.count = 0;
}

static enum gap_reason reason_for_no_sync(unsync_info_t info, bool first_in_chunk)
{
	if (info == UNSYNC_OVERFLOW)
		return GAP_OVERFLOW;
	return first_in_chunk ? GAP_TRACE_OFF : GAP_LOST_SYNC;
}

static __noinline void add_other(struct lane *lane, const ocsd_generic_trace_elem *element)
{
	struct history *history = lane->history;

	switch (element->elem_type) {
	case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
		add_context(lane, &element->context);
		break;
	case OCSD_GEN_TRC_ELEM_EXCEPTION:
		history->totals.exceptions++;
		history_add_exception(history, find_mapping(lane, element->en_addr),
				      element->en_addr);
		break;
	case OCSD_GEN_TRC_ELEM_EXCEPTION_RET:
		history->totals.exception_returns++;
		break;
	case OCSD_GEN_TRC_ELEM_ADDR_NACC:
		add_gap(lane, GAP_NO_CODE, element->st_addr);
		break;
	case OCSD_GEN_TRC_ELEM_TRACE_ON:
		add_gap(lane,
			element->trace_on_reason == TRACE_ON_OVERFLOW ? GAP_OVERFLOW :
									GAP_TRACE_OFF,
			0);
		break;
	case OCSD_GEN_TRC_ELEM_NO_SYNC:
		add_gap(lane, reason_for_no_sync(element->unsync_eot_info, !lane->has_synced), 0);
		lane->has_synced = true;
		break;
	case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
	case OCSD_GEN_TRC_ELEM_ADDR_UNKNOWN:
		add_gap(lane, GAP_TRACE_OFF, 0);
		break;
	default:
		break;
	}
}

void lane_add_element(struct lane *lane, const ocsd_generic_trace_elem *element)
{
	if (unlikely(lane->held.count))
		release_held(lane, element->elem_type == OCSD_GEN_TRC_ELEM_ADDR_NACC &&
					   element->st_addr == lane->held.end);
	if (likely(element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE))
		add_range(lane, element);
	else
		add_other(lane, element);
}

void lane_add_loss(struct lane *lane, enum gap_reason reason)
{
	if (lane->held.count)
		release_held(lane, false);
	add_gap(lane, reason, 0);
}

void lane_begin_chunk(struct lane *lane, const struct chunk *chunk)
{
	lane->chunk = chunk;
	lane->has_synced = false;
	lane->tid = chunk->tid;
	enter_context(lane, REGIME_EL1_NON_SECURE, false);
}
