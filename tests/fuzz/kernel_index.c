// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is changes to a good index, three bytes each. Its checksum is then made to fit. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "../unit/listings.h"
#include "symbols/kernel_index.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char listing[] = "10000 T _stext\n10040 t show\n10080 t show\n10100 D data\n"
			      "10200 T last\n10240 D _etext\n"
			      "10400 t poll\t[driver]\n10480 t probe\t[driver]\n";
static struct loaded_image images[] = { { KERNEL_IMAGE, 0x10000 }, { "driver", 0x10400 } };
static const struct kernel_layout layout = { "boot", { images, ARRAY_SIZE(images), 0 } };

static size_t make_good_index(u8 *bytes, size_t room)
{
	struct kallsyms *kallsyms __scoped(kallsyms_destroy) = read_listing(listing);
	int fd __closed = memfd_create("index", 0);

	if (!kernel_index_write(fd, kallsyms, &layout))
		abort();
	return pread(fd, bytes, room, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct kernel_index *index __scoped(kernel_index_destroy) = NULL;
	int fd __closed = memfd_create("index", 0);
	static u8 good[1024];
	static size_t length;
	u8 bytes[sizeof(good)];
	u64 checksum;

	length = length ?: make_good_index(good, sizeof(good));
	memcpy(bytes, good, length);
	for (size_t i = 0; i + 3 <= size; i += 3)
		bytes[(data[i] | data[i + 1] << 8) % length] = data[i + 2];
	checksum = XXH3_64bits(bytes, length - sizeof(checksum));
	memcpy(bytes + length - sizeof(checksum), &checksum, sizeof(checksum));
	if (write_whole(fd, bytes, length))
		abort();

	index = kernel_index_create(fd, &layout);
	if (!index && size < 3)
		abort();
	for (u64 address = 0xffe0; index && address < 0x10500; address += 0x1c) {
		const struct symbol *symbol = kernel_index_find(index, address);

		if (symbol && address - symbol->start >= symbol->size)
			abort();
	}
	return 0;
}
