// SPDX-License-Identifier: GPL-2.0-or-later
#include "../unit/listings.h"
#include "symbols/elf.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct kallsyms *kallsyms __scoped(kallsyms_destroy) = read_listing_bytes(data, size);

	build_id_find(data, size, NULL);
	for (u64 address = 0; kallsyms && address < 0x4000; address += 0x1fc) {
		const struct symbol *symbol = kallsyms_find(kallsyms, address);

		if (symbol && address - symbol->start >= symbol->size)
			abort();
	}
	return 0;
}
