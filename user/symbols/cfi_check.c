// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/cfi_check.h"

#include <dwarf.h>

/* libdw runs them from the start for each address. */
#define MAX_INSTRUCTION_BYTES (128 << 10)
#define MAX_REMEMBERED_STATES 64
#define MAX_NUMBER_BYTES 10

/* A letter for each: a register, a LEB128 number, a block that one measures, or any one byte. */
static const char *const operands_of[DW_CFA_advance_loc] = {
	[DW_CFA_nop] = "",
	[DW_CFA_advance_loc1] = ".",
	[DW_CFA_advance_loc2] = "..",
	[DW_CFA_advance_loc4] = "....",
	[DW_CFA_offset_extended] = "rn",
	[DW_CFA_restore_extended] = "r",
	[DW_CFA_undefined] = "r",
	[DW_CFA_same_value] = "r",
	[DW_CFA_register] = "rr",
	[DW_CFA_remember_state] = "",
	[DW_CFA_restore_state] = "",
	[DW_CFA_def_cfa] = "rn",
	[DW_CFA_def_cfa_register] = "r",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_expression] = "b",
	[DW_CFA_expression] = "rb",
	[DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_def_cfa_sf] = "rn",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn",
	[DW_CFA_val_expression] = "rb",
	[DW_CFA_AARCH64_negate_ra_state] = "",
	[DW_CFA_GNU_args_size] = "n",
};

/* These return what follows, or NULL. */
static const u8 *skip_number(const u8 *at, const u8 *end)
{
	for (int i = 0; i < MAX_NUMBER_BYTES && at < end; i++)
		if (!(*at++ & 0x80))
			return at;
	return NULL;
}

static const u8 *skip_operand(char kind, const u8 *at, const u8 *end)
{
	if (at == end)
		return NULL;
	switch (kind) {
	case 'r':
		return *at <= CFI_MAX_REGISTER ? at + 1 : NULL;
	case 'n':
		return skip_number(at, end);
	case 'b':
		/* No compiler writes an expression of 128 bytes. */
		return *at < 0x80 && *at < end - at ? at + 1 + *at : NULL;
	default:
		return at + 1;
	}
}

bool cfi_is_harmless(const u8 *at, const u8 *end)
{
	int remembered = 0;

	if (end - at > MAX_INSTRUCTION_BYTES)
		return false;
	while (at && at < end) {
		u8 opcode = *at++;

		/* These have their first operand, which is below 64, in the opcode. */
		if (opcode >= DW_CFA_advance_loc) {
			if (opcode >= DW_CFA_offset && opcode < DW_CFA_restore)
				at = skip_number(at, end);
			continue;
		}
		remembered += (opcode == DW_CFA_remember_state) - (opcode == DW_CFA_restore_state);
		if (!operands_of[opcode] || remembered < 0 || remembered > MAX_REMEMBERED_STATES)
			return false;
		for (const char *kind = operands_of[opcode]; at && *kind; kind++)
			at = skip_operand(*kind, at, end);
	}
	return at == end;
}
