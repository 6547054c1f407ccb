// SPDX-License-Identifier: GPL-2.0-or-later
/* What a vector clears, and what it leaves alone. */
#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"

#include <cmocka.h>

static void an_added_item_is_zeroed_whatever_was_there(void **state)
{
	VECTOR(u64) vector = {};

	for (int round = 0; round < 2; round++) {
		vector.count = 0;
		for (int i = 0; i < 100; i++) {
			u64 *item = vector_add(&vector);

			assert_int_equal(*item, 0);
			*item = UINT64_MAX;
		}
	}
	free(vector.items);
}

static void reserved_room_is_zeroed(void **state)
{
	VECTOR(u64) vector = {};

	for (size_t i = 0; i < 100; i++) {
		vector_reserve(&vector, i + 1);
		assert_int_equal(vector.items[i], 0);
		vector.items[i] = UINT64_MAX;
	}
	free(vector.items);
}

/* The vector is so large that huge pages make no difference. */
static void adding_leaves_the_spare_room_untouched(void **state)
{
	const size_t page_bytes = getpagesize();
	VECTOR(struct { char bytes[1 << 16]; }) vector = {};
	size_t spare_pages, resident_pages = 0;
	u8 *in_core __free = NULL;
	char *spare;

	while (vector.capacity - vector.count < 256)
		(void)vector_add(&vector);
	spare = (char *)(vector.items + vector.count);
	spare += -(uintptr_t)spare % page_bytes;
	spare_pages = ((char *)(vector.items + vector.capacity) - spare) / page_bytes;
	in_core = xmalloc(spare_pages);
	assert_int_equal(mincore(spare, spare_pages * page_bytes, in_core), 0);
	for (size_t i = 0; i < spare_pages; i++)
		resident_pages += in_core[i] & 1;
	assert_in_range(resident_pages, 0, spare_pages / 2);
	free(vector.items);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_added_item_is_zeroed_whatever_was_there),
		cmocka_unit_test(reserved_room_is_zeroed),
		cmocka_unit_test(adding_leaves_the_spare_room_untouched),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
