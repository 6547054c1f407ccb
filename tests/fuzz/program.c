// SPDX-License-Identifier: GPL-2.0-or-later
#include <dwarf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "event/demangle.h"
#include "symbols/program.h"
#include "symbols/untrusted.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_cfi(Dwarf_CFI *cfi, u64 address)
{
	Dwarf_Frame *frame __free = NULL;
	Dwarf_Op room[3], *operations;
	size_t count;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame))
		return;
	dwarf_frame_cfa(frame, &operations, &count);
	dwarf_frame_register(frame, 30, room, &operations, &count);
}

/* Returns the end of what holds @address. */
static u64 look_up(struct program *program, u64 address)
{
	const struct symbol *symbol = program_symbol(program, address);
	u32 code[4];

	if (address < symbol->start || (symbol->size && address - symbol->start >= symbol->size) ||
	    strlen(symbol->name) > NAME_MAX_BYTES)
		abort();
	if (program_code(program, address, code, ARRAY_SIZE(code)) > ARRAY_SIZE(code))
		abort();
	read_cfi(program_cfi(program), symbol->start + symbol->size - 1);
	return symbol->start + symbol->size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd __closed = memfd_create("program", 0);
	struct program *program = NULL;
	u64 address = 0;

	if (write(fd, data, size) == (ssize_t)size)
		program = program_create(take_fd(&fd), "/nowhere/program", OWN_ROOT);
	if (!program)
		return 0;
	program_address(program, 0, &address);
	for (int i = 0; i < 32; i++)
		address = look_up(program, address);
	program_destroy(program);
	return 0;
}
