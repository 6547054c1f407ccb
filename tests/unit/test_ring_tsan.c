// SPDX-License-Identifier: GPL-2.0-or-later
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "ring.h"

#define RING_BYTES 4096
#define LARGEST 512
#define RECORDS 200000

static __u64 data[(RING_BYTES + LARGEST) / 8];
static __u32 head, tail;
static bool writer_is_done;
static struct fpsample_ring ring;

struct reading {
	__u64 records, lost, next_number, faults;
};

static int set_up(void **state)
{
	/* So that the positions soon wrap. */
	head = tail = -8 * RING_BYTES;
	ring = (struct fpsample_ring){ .data = (char *)data,
				       .size = RING_BYTES,
				       .head = head,
				       .shared_head = &head,
				       .shared_tail = &tail };
	return 0;
}

/* Its time is its number, which every word after the header repeats. */
static bool write_record(__u64 number)
{
	__u16 size = sizeof(struct fpsample_record) + number * 8 % (LARGEST - 16);
	__u64 *words = fpsample_ring_reserve(&ring, LARGEST, number);

	if (!words) {
		ring.loss.full++;
		ring.has_loss = true;
		return false;
	}
	for (int i = 2; i < size / 8; i++)
		words[i] = number;
	fpsample_ring_commit(&ring, (void *)words, FPSAMPLE_RECORD_SAMPLE, size, number);
	return true;
}

static void read_records(struct reading *reading)
{
	for (__u32 end = smp_load_acquire(&head); tail != end;) {
		const struct fpsample_record *record = (void *)((char *)data + tail % RING_BYTES);

		if (record->type == FPSAMPLE_RECORD_LOSS) {
			reading->lost += ((const struct fpsample_loss *)record)->full;
		} else {
			/* Each loss was told before the record that follows it. */
			reading->faults += record->time_ns != reading->records++ + reading->lost;
			for (int i = 2; i < record->size / 8; i++)
				reading->faults += ((const __u64 *)record)[i] != record->time_ns;
		}
		smp_store_release(&tail, tail + record->size);
	}
}

static void *write_all(void *unused)
{
	for (__u64 number = 0; number < RECORDS; number++)
		if (!write_record(number) && number % 8 == 0)
			sched_yield();
	fpsample_ring_report_loss(&ring, RECORDS);
	smp_store_release(&writer_is_done, true);
	return NULL;
}

static void every_record_arrives_whole_or_is_counted(void **state)
{
	struct reading reading = {};
	pthread_t writer;

	pthread_create(&writer, NULL, write_all, NULL);
	while (!smp_load_acquire(&writer_is_done)) {
		read_records(&reading);
		sched_yield();
	}
	pthread_join(writer, NULL);
	read_records(&reading);
	assert_int_equal(reading.faults, 0);
	assert_int_equal(reading.records + reading.lost, RECORDS);
	assert_true(reading.records > 100);
}

static void a_full_ring_still_has_room_for_its_last_loss(void **state)
{
	struct reading reading = {};

	for (__u64 number = 0; number < 1000; number++)
		write_record(number);
	fpsample_ring_report_loss(&ring, 1000);
	read_records(&reading);
	assert_true(reading.lost > 0);
	assert_int_equal(reading.records + reading.lost, 1000);
}

static void a_tail_that_makes_no_sense_reads_as_full(void **state)
{
	tail = head + 8;
	assert_false(write_record(0));
	tail = head - 2 * RING_BYTES;
	assert_false(write_record(1));
	tail = head;
	assert_true(write_record(2));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(every_record_arrives_whole_or_is_counted, set_up),
		cmocka_unit_test_setup(a_full_ring_still_has_room_for_its_last_loss, set_up),
		cmocka_unit_test_setup(a_tail_that_makes_no_sense_reads_as_full, set_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
