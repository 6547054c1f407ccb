// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints where a program's callers are looked for:
 *
 *	callers FILE START END
 *
 * There is a line for each instruction: the place while it is about to run, after "slot N or" if an
 * x29 of SP + N overrules that; and for a call, a comma and the place meanwhile.
 */
#include <fcntl.h>
#include <stdio.h>

#include "symbols/rule.h"
#include "symbols/untrusted.h"

static const char *const places[] = {
	[CALLER_UNKNOWN] = "guess", [CALLER_IN_LINK] = "link", [CALLER_IN_RECORD] = "record",
	[CALLER_HIDDEN] = "gap",    [CALLER_NONE] = "none",
};

static void print_places(struct program *program, u64 address)
{
	const struct symbol *function = program_symbol(program, address);
	struct frame_rule runs = rule_find(program, function, address, SITE_RUNS);
	struct frame_rule calls = rule_find(program, function, address, SITE_CALLS);

	if (runs.has_slot)
		printf("slot %d or ", runs.slot_offset);
	printf("%s", places[runs.caller]);
	if (calls.is_call)
		printf(", %s", places[calls.caller]);
	putchar('\n');
}

int main(int argc, char **argv)
{
	struct program *program =
		argc == 4 ? program_create(open(argv[1], O_RDONLY), argv[1], OWN_ROOT) : NULL;

	if (!program)
		return 1;
	for (u64 at = atol(argv[2]); at < (u64)atol(argv[3]); at += INSTRUCTION_SIZE)
		print_places(program, at);
	program_destroy(program);
	return 0;
}
