// SPDX-License-Identifier: GPL-2.0-or-later
/* The drain on made-up rings, with a reader that is held up. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/units.h"
#include "source/live/drain.h"

#define NR_RINGS 3
#define DATA_SIZE (256 << 10)
#define MAX_RECORD 1024

static struct ring {
	u32 head;
	_Alignas(u64) char data[DATA_SIZE + MAX_RECORD];
} rings[NR_RINGS];
static u32 tails[NR_RINGS];
static struct session session = {
	.layout = { .nr_rings = NR_RINGS,
		    .tail_stride = sizeof(*tails),
		    .ring_stride = sizeof(*rings),
		    .data_offset = offsetof(struct ring, data),
		    .data_size = DATA_SIZE },
	.tails = (char *)tails,
	.rings = (const char *)rings,
};
static struct drain *drain;
/* Records are timed 1, 2, 3 and so on. */
static u64 nr_written, nr_read, bytes_written;

static int set_up(void **state)
{
	memset(rings, 0, sizeof(rings));
	memset(tails, 0, sizeof(tails));
	session.fd = eventfd(0, 0);
	drain = drain_create(&session);
	return !drain;
}

static int tear_down(void **state)
{
	drain_destroy(drain);
	return close(session.fd);
}

static u32 used(u32 ring)
{
	return rings[ring].head - __atomic_load_n(&tails[ring], __ATOMIC_ACQUIRE);
}

/* They must be empty. Records have times long past, so while the thread drains, use one ring. */
static void fill_rings(u32 nr_rings_used)
{
	u32 added[NR_RINGS] = {}, ring = 0;

	while (added[ring] <= DATA_SIZE - MAX_RECORD) {
		struct fpsample_record *record =
			(void *)(rings[ring].data + (rings[ring].head + added[ring]) % DATA_SIZE);
		u16 size = 24 + 8 * (rand() % (MAX_RECORD / 8 - 3));

		*record = (struct fpsample_record){ 0, size, ring, ++nr_written };
		memset(record + 1, nr_written, size - sizeof(*record));
		bytes_written += size;
		added[ring] += size;
		if (rand() % 2)
			ring = rand() % nr_rings_used;
	}
	for (ring = 0; ring < NR_RINGS; ring++)
		__atomic_store_n(&rings[ring].head, rings[ring].head + added[ring],
				 __ATOMIC_RELEASE);
}

static bool rings_empty_within(u32 time_ms)
{
	while (used(0) + used(1) + used(2) && time_ms--)
		usleep(1000);
	return !(used(0) + used(1) + used(2));
}

static u64 take_block(u64 horizon_ns)
{
	const struct block *block = drain_take(drain, horizon_ns);

	for (const char *at = block->records; at < block->records + block->size;) {
		const struct fpsample_record *record = (const void *)at;

		assert_int_equal(record->time_ns, ++nr_read);
		at += record->size;
		assert_int_equal((u8)at[-1], (u8)nr_read);
	}
	assert_true(nr_read == nr_written || block->until_ns <= nr_read + 1);
	return block->until_ns;
}

static void take_the_rest(void)
{
	u64 horizon_ns = monotonic_ns();

	while (take_block(horizon_ns) < horizon_ns)
		;
	assert_int_equal(nr_read, nr_written);
}

static void records_come_whole_and_in_order_of_time(void **state)
{
	for (int i = 0; i < 20; i++) {
		drain_hand_over(drain);
		fill_rings(NR_RINGS);
		take_the_rest();
	}
}

static void a_reader_that_stalls_within_a_batch_is_relieved(void **state)
{
	drain_hand_over(drain);
	fill_rings(NR_RINGS);
	take_block(monotonic_ns());
	assert_true(nr_read < nr_written && rings_empty_within(20000));
	assert_int_equal(poll(&(struct pollfd){ drain_hand_over(drain), POLLIN, 0 }, 1, 0), 1);
	take_the_rest();
	assert_int_equal(drain_hand_over(drain), session.fd);
}

static void the_rings_are_left_to_a_reader_that_polls(void **state)
{
	drain_hand_over(drain);
	fill_rings(NR_RINGS);
	eventfd_write(session.fd, 1);
	assert_false(rings_empty_within(100));
	take_the_rest();
}

static void the_queue_has_a_limit(void **state)
{
	bytes_written = 0;
	eventfd_write(session.fd, 1);
	do
		fill_rings(1);
	while (rings_empty_within(bytes_written < DRAIN_MAX_BYTES * 0.95 ? 20000 : 200) &&
	       bytes_written < 2 * DRAIN_MAX_BYTES);
	assert_in_range(bytes_written, DRAIN_MAX_BYTES * 0.95, DRAIN_MAX_BYTES + sizeof(rings));
	take_the_rest();
}

#define test(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		test(records_come_whole_and_in_order_of_time),
		test(a_reader_that_stalls_within_a_batch_is_relieved),
		test(the_rings_are_left_to_a_reader_that_polls),
		test(the_queue_has_a_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
