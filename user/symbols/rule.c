// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The call frame information says where x30 is saved. It leaves three things open: GCC's does not
 * tell whether x29 has been set, Clang's before 15 lags in prologues and ignores epilogues, and PLTs,
 * the vDSO, Go and much assembly have none. There the code itself is asked.
 */
#include "symbols/rule.h"

#include <dwarf.h>

#include "base/memory.h"
#include <code.h>

#define REG_FP 29
#define REG_LINK 30
#define REG_SP 31
#define LOAD_BIT (1 << 22)
#define ADD_FP_SP 0x910003fd /* add x29, sp, #0 */

/* Longer than any prologue or epilogue. */
#define LOOK_AHEAD 48
#define LOOK_AHEAD_JUMPS 3
/* How far into a function its prologue is looked for, in instructions. */
#define PROLOGUE_REACH 16384

enum saving {
	SAVING_UNKNOWN,
	SAVING_NOT_YET, /* x30 is unchanged */
	SAVING_NEVER,	/* there is no return address */
	SAVING_ALONE,	/* x30 is saved, but not above x29 */
	SAVING_PAIR,	/* both are saved as a record, and the frame is counted from the SP */
	SAVING_RECORD,	/* the same, counted from x29 */
};

/* Sets @offset to that of the register's slot from the frame's address. */
static enum saving saving_of_register(Dwarf_Frame *frame, int number, s64 *offset)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return SAVING_UNKNOWN;
	if (!count)
		return ops ? SAVING_NEVER : SAVING_NOT_YET;
	if (count != 2 || ops[0].atom != DW_OP_call_frame_cfa || ops[1].atom != DW_OP_plus_uconst)
		return SAVING_UNKNOWN;
	*offset = ops[1].number;
	return SAVING_ALONE;
}

/* For SAVING_PAIR, sets @slot_offset to where the record is, counted from the SP. */
static enum saving read_cfi(struct program *program, u64 address, s32 *slot_offset)
{
	Dwarf_CFI *cfi = program_cfi(program);
	Dwarf_Frame *frame __free = NULL;
	s64 link_offset = 0, fp_offset = 0;
	enum saving saving;
	Dwarf_Op *base;
	size_t count;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame))
		return SAVING_UNKNOWN;
	saving = saving_of_register(frame, REG_LINK, &link_offset);
	if (saving != SAVING_ALONE)
		return saving;
	if (saving_of_register(frame, REG_FP, &fp_offset) != SAVING_ALONE ||
	    (u64)link_offset - (u64)fp_offset != sizeof(u64))
		return SAVING_ALONE;
	if (dwarf_frame_cfa(frame, &base, &count) || count != 1 || base->atom != DW_OP_bregx)
		return SAVING_UNKNOWN;
	if (base->number != REG_SP)
		return base->number == REG_FP ? SAVING_RECORD : SAVING_UNKNOWN;
	*slot_offset = base->number2 + fp_offset;
	return SAVING_PAIR;
}

/* mov, add or sub x29, sp */
static bool sets_fp(u32 instruction)
{
	return (instruction & 0xbf8003ff) == ADD_FP_SP;
}

/* ldp with @number in either place, ldr or ldur, from the stack. */
static bool loads(u32 instruction, u32 number)
{
	bool is_pair = (instruction & 0xfe400000) == 0xa8400000;
	bool is_single = (instruction & 0xfec00000) == 0xf8400000;

	if ((instruction >> 5 & 31) != REG_SP)
		return false;
	return ((is_pair || is_single) && (instruction & 31) == number) ||
	       (is_pair && (instruction >> 10 & 31) == number);
}

static bool stores(u32 instruction, u32 number)
{
	return loads(instruction ^ LOAD_BIT, number);
}

/* ret, retaa or retab */
static bool returns(u32 instruction)
{
	return instruction == 0xd65f03c0 || (instruction & 0xfffffbff) == 0xd65f0bff;
}

/* brk or udf */
static bool traps(u32 instruction)
{
	return (instruction & 0xffe0001f) == 0xd4200000 || !(instruction >> 16);
}

static bool is_jump(u32 instruction)
{
	return instruction >> 26 == 5;
}

/* The first thing that the code does, from some instruction on, that tells of its frame. */
enum ahead {
	AHEAD_NOTHING,
	AHEAD_RETURN,
	AHEAD_PROLOGUE, /* it sets x29 */
	AHEAD_BODY,	/* it calls, or loads x29 or x30: so the frame has been made */
	AHEAD_EXIT,	/* it jumps away, which may be a tail call */
};

static enum ahead meaning_of(u32 instruction)
{
	if (returns(instruction))
		return AHEAD_RETURN;
	if (sets_fp(instruction))
		return AHEAD_PROLOGUE;
	if (fpsample_is_call(instruction) || loads(instruction, REG_LINK) ||
	    loads(instruction, REG_FP))
		return AHEAD_BODY;
	return fpsample_always_branches(instruction) ? AHEAD_EXIT : AHEAD_NOTHING;
}

/* In instructions; 0 outside the function. */
static u64 room_in(const struct symbol *function, u64 address)
{
	u64 offset = address - function->start;

	return offset < function->size ? (function->size - offset) / INSTRUCTION_SIZE : 0;
}

/*
 * Moves @address to the instruction that tells. The frame is the same along every path, so this takes
 * no conditional branch.
 */
static enum ahead look_ahead(struct program *program, const struct symbol *function, u64 *address)
{
	for (int jumps = 0; jumps < LOOK_AHEAD_JUMPS; jumps++) {
		u64 wanted = min(room_in(function, *address), (u64)LOOK_AHEAD), target;
		u32 code[LOOK_AHEAD];
		size_t count = program_code(program, *address, code, wanted), i = 0;

		while (i < count && !meaning_of(code[i]) && !traps(code[i]))
			i++;
		if (i == count)
			return AHEAD_NOTHING;
		*address += i * INSTRUCTION_SIZE;
		if (!is_jump(code[i]))
			return meaning_of(code[i]);
		target = *address + (s64)((s32)(code[i] << 6) >> 6) * INSTRUCTION_SIZE;
		if (!room_in(function, target))
			return AHEAD_EXIT;
		*address = target;
	}
	return AHEAD_NOTHING;
}

/* 0, which is no instruction, if it cannot be read. */
static u32 instruction_at(struct program *program, u64 address)
{
	u32 instruction;

	return program_code(program, address, &instruction, 1) ? instruction : 0;
}

/* Go takes its frame down in two steps. Between them, x29 is the caller's and x30 is still saved. */
static bool is_between_loads(struct program *program, u64 address)
{
	u32 last = instruction_at(program, address - INSTRUCTION_SIZE);

	return loads(last, REG_FP) && loads(instruction_at(program, address), REG_LINK);
}

/* Whether it points x29 at the saved pair. Code without records may point it at a variable. */
static bool makes_record(struct program *program, u64 address)
{
	s32 slot_offset;

	return read_cfi(program, address, &slot_offset) == SAVING_PAIR &&
	       instruction_at(program, address) == (ADD_FP_SP | (u64)slot_offset << 10);
}

/* Whether x30, which the CFI says is saved, still or again holds the return address. */
static bool link_is_live(struct program *program, enum ahead ahead, u64 telling)
{
	s32 unused;

	if (ahead == AHEAD_PROLOGUE)
		return makes_record(program, telling);
	return ahead == AHEAD_EXIT && read_cfi(program, telling, &unused) == SAVING_NOT_YET;
}

static bool is_plt(const struct symbol *function)
{
	return !strcmp(strrchr(function->name, '@') ?: "", "@plt");
}

static enum caller_place place_at_pc(struct program *program, const struct symbol *function,
				     u64 address, enum saving saving)
{
	u64 telling = address;
	enum ahead ahead = look_ahead(program, function, &telling);

	if (saving == SAVING_NEVER)
		return CALLER_NONE;
	if (ahead == AHEAD_RETURN || is_plt(function))
		return CALLER_IN_LINK;
	switch (saving) {
	case SAVING_NOT_YET:
		return ahead == AHEAD_BODY ? CALLER_UNKNOWN : CALLER_IN_LINK;
	case SAVING_PAIR:
		return link_is_live(program, ahead, telling) ? CALLER_IN_LINK : CALLER_HIDDEN;
	case SAVING_ALONE:
		return CALLER_HIDDEN;
	case SAVING_RECORD:
		if (ahead == AHEAD_PROLOGUE)
			return CALLER_IN_LINK;
		return ahead == AHEAD_EXIT ? CALLER_UNKNOWN : CALLER_IN_RECORD;
	default:
		return is_between_loads(program, address) ? CALLER_HIDDEN : CALLER_UNKNOWN;
	}
}

/* Code without records saves x29 next to x30 too, when it needs one more register. */
static bool ever_makes_record(struct program *program, const struct symbol *function)
{
	u64 total = room_in(function, function->start);
	s32 unused;

	for (u64 done = 0; done < min(total, (u64)PROLOGUE_REACH);) {
		u32 code[256];
		size_t count = program_code(program, function->start + done * INSTRUCTION_SIZE,
					    code, min(total - done, (u64)ARRAY_SIZE(code)));

		if (!count)
			return true;
		for (size_t i = 0; i < count; i++)
			if (sets_fp(code[i]) &&
			    makes_record(program, function->start + (done + i) * INSTRUCTION_SIZE))
				return true;
		done += count;
	}
	/* A function's cold part starts with the frame made. */
	return total > PROLOGUE_REACH ||
	       read_cfi(program, function->start, &unused) != SAVING_NOT_YET;
}

/*
 * Without CFI, a program's functions may be one unnamed stretch. The nearest prologue before @address
 * is taken for its own: does that save x30, and leave x29 alone?
 */
static bool follows_bare_saving(struct program *program, const struct symbol *function, u64 address)
{
	u64 left = min((address - function->start) / INSTRUCTION_SIZE, (u64)PROLOGUE_REACH);

	while (left) {
		u32 code[256];
		size_t count = min(left, (u64)ARRAY_SIZE(code));

		left -= count;
		address -= count * INSTRUCTION_SIZE;
		if (program_code(program, address, code, count) != count)
			return false;
		while (count--)
			if (sets_fp(code[count]) || stores(code[count], REG_LINK))
				return !sets_fp(code[count]);
	}
	return false;
}

static enum caller_place place_at_call(struct program *program, const struct symbol *function,
				       u64 address, enum saving saving)
{
	switch (saving) {
	case SAVING_NEVER:
		return CALLER_NONE;
	case SAVING_ALONE:
		return CALLER_HIDDEN;
	case SAVING_PAIR:
		return ever_makes_record(program, function) ? CALLER_IN_RECORD : CALLER_HIDDEN;
	case SAVING_RECORD:
		return CALLER_IN_RECORD;
	default:
		return follows_bare_saving(program, function, address) ? CALLER_HIDDEN :
									 CALLER_UNKNOWN;
	}
}

struct frame_rule rule_find(struct program *program, const struct symbol *function, u64 address,
			    enum site_use use)
{
	struct frame_rule rule = {};
	enum saving saving = read_cfi(program, address, &rule.slot_offset);

	rule.has_caller = saving != SAVING_UNKNOWN && saving != SAVING_NEVER;
	if (use == SITE_CALLS) {
		rule.caller = place_at_call(program, function, address, saving);
		rule.is_call = fpsample_is_call(instruction_at(program, address));
	} else {
		rule.caller = place_at_pc(program, function, address, saving);
		rule.has_slot = saving == SAVING_PAIR;
	}
	return rule;
}

bool rule_follows_svc(struct program *program, u64 address)
{
	return (instruction_at(program, address - INSTRUCTION_SIZE) & 0xffe0001f) == 0xd4000001;
}
