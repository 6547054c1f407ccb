// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks the promises of uapi/fpsample.h, one by name or all: abi [NAME] */
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "stream.h"

static struct fpsample_info get_info(void)
{
	struct fpsample_info info = { .size = sizeof(info) };
	int fd = open_device(0);

	expect(!ioctl(fd, FPSAMPLE_IOC_INFO, &info));
	close(fd);
	return info;
}

static void a_stream_lives_once(void)
{
	struct fpsample_config config = {};
	int fd = open_device(0);
	char byte;

	expect_errno(ioctl(fd, FPSAMPLE_IOC_START, 0), EINVAL);
	expect_errno(mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0), EINVAL);
	expect(!configure(fd, &config));
	expect(config.hz == get_info().default_hz && config.buffer_kb && config.cpus[0]);
	expect_errno(configure(fd, &config), EBUSY);
	expect_errno(ioctl(fd, FPSAMPLE_IOC_STOP, 0), EINVAL);
	expect(!ioctl(fd, FPSAMPLE_IOC_START, 0));
	expect_errno(ioctl(fd, FPSAMPLE_IOC_START, 0), EBUSY);
	expect(!ioctl(fd, FPSAMPLE_IOC_STOP, 0));
	expect_errno(ioctl(fd, FPSAMPLE_IOC_START, 0), EBUSY);
	while (read(fd, &byte, 1) == 1)
		;
	expect(read(fd, &byte, 1) == 0);
	expect_errno(ioctl(fd, _IO(0xf5, 99), 0), ENOTTY);
	expect_errno(lseek(fd, 0, SEEK_SET), ESPIPE);
	close(fd);
}

static void expect_refusal(struct fpsample_config config, int number, const char *reason)
{
	int fd = open_device(0);

	expect_errno(configure(fd, &config), number);
	expect(strstr(config.refusal, reason));
	close(fd);
}

static void refusals_give_reasons(void)
{
	const struct fpsample_info info = get_info();

	expect_refusal((struct fpsample_config){ .hz = info.max_hz + 1 }, EINVAL, "hz");
	expect_refusal((struct fpsample_config){ .depth = info.max_depth + 1 }, EINVAL, "depth");
	expect_refusal((struct fpsample_config){ .buffer_kb = -1 }, EINVAL, "buffer_kb");
	expect_refusal((struct fpsample_config){ .flags = 1U << 31 }, EINVAL, "flags");
	expect_refusal((struct fpsample_config){ .reserved = 1 }, EINVAL, "reserved");
	expect_refusal((struct fpsample_config){ .cpus[1] = 1 }, EINVAL, "CPU 64");
	/* With few CPUs, even the largest rings fit. */
	if ((sysconf(_SC_NPROCESSORS_CONF) + 1) * info.max_buffer_kb >= info.max_total_kb)
		expect_refusal((struct fpsample_config){ .buffer_kb = info.max_buffer_kb }, ENOMEM,
			       "KiB");
}

static void streams_are_limited(void)
{
	const struct fpsample_info info = get_info();
	struct stream streams[64];

	for (uint32_t i = 0; i < info.max_streams; i++)
		streams[i] = stream_open((struct fpsample_config){});
	expect_refusal((struct fpsample_config){}, EUSERS, "readers");
	for (uint32_t i = 0; i < info.max_streams; i++)
		stream_close(&streams[i]);

	for (uint32_t i = 0; i < info.max_total_hz / info.max_hz; i++)
		streams[i] = stream_open((struct fpsample_config){ .hz = info.max_hz });
	expect_refusal((struct fpsample_config){ .hz = info.max_hz }, EUSERS, "Hz");
	for (uint32_t i = 0; i < info.max_total_hz / info.max_hz; i++)
		stream_close(&streams[i]);
}

static void requests_can_grow(void)
{
	struct {
		struct fpsample_info info;
		uint32_t future;
	} longer = { .info.size = sizeof(longer) };
	struct fpsample_info shorter = { .size = 8, .flags = 0x5555 };
	int fd = open_device(0);

	expect(!ioctl(fd, FPSAMPLE_IOC_INFO, &longer) && longer.info.size == sizeof(longer.info));
	longer.info.size = sizeof(longer);
	longer.future = 1;
	expect_errno(ioctl(fd, FPSAMPLE_IOC_INFO, &longer), E2BIG);
	expect(!ioctl(fd, FPSAMPLE_IOC_INFO, &shorter));
	expect(shorter.abi == FPSAMPLE_ABI && shorter.flags == 0x5555);
	expect_errno(ioctl(fd, FPSAMPLE_IOC_INFO, NULL), EFAULT);
	close(fd);
}

static void only_the_tails_are_writable(void)
{
	const struct stream stream = stream_open((struct fpsample_config){});
	const struct fpsample_layout *layout = &stream.layout;
	const int both = PROT_READ | PROT_WRITE;

	expect_errno(mprotect(stream.rings, layout->rings_size, both), EACCES);
	expect_errno(mprotect(stream.tails, layout->tails_size, PROT_READ | PROT_EXEC), EACCES);
	expect_errno(mmap(NULL, 1, both, MAP_SHARED, stream.fd, layout->rings_offset), EPERM);
	expect_errno(mmap(NULL, 1, both, MAP_PRIVATE, stream.fd, layout->rings_offset), EINVAL);
	expect_errno(mmap(NULL, layout->tails_size + 1, both, MAP_SHARED, stream.fd, 0), EINVAL);
	expect(mremap(stream.tails, layout->tails_size, 2 * layout->tails_size, MREMAP_MAYMOVE) ==
	       MAP_FAILED);
	stream_close(&stream);
}

static void text_and_mmap_exclude_each_other(void)
{
	const struct stream stream = stream_open((struct fpsample_config){});
	int fd = open_device(0);
	char byte;

	expect_errno(read(stream.fd, &byte, 1), EBUSY);
	expect(read(fd, &byte, 1) == 1);
	expect_errno(mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0), EBUSY);
	close(fd);
	stream_close(&stream);
}

static void a_refused_mmap_leaves_the_text_free(void)
{
	int fd = open_device(0);
	char byte;

	expect(!configure(fd, &(struct fpsample_config){}));
	expect_errno(mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0), EINVAL);
	expect(read(fd, &byte, 1) == 1);
	close(fd);
}

static void a_refused_mmap_leaves_an_earlier_one_its_claim(void)
{
	const struct stream stream = stream_open((struct fpsample_config){});
	char byte;

	expect_errno(mmap(NULL, 1, PROT_READ, MAP_PRIVATE, stream.fd, 0), EINVAL);
	expect_errno(read(stream.fd, &byte, 1), EBUSY);
	stream_close(&stream);
}

static void a_refused_read_leaves_mmap_free(void)
{
	const struct fpsample_info info = get_info();
	int others[64], fd = open_device(0);
	char byte;
	void *tails;

	for (uint32_t i = 0; i < info.max_streams; i++) {
		others[i] = open_device(0);
		expect(!configure(others[i], &(struct fpsample_config){}));
	}
	expect_errno(read(fd, &byte, 1), EUSERS);
	for (uint32_t i = 0; i < info.max_streams; i++)
		close(others[i]);
	expect(!configure(fd, &(struct fpsample_config){}));
	tails = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);
	expect(tails != MAP_FAILED && !munmap(tails, 1));
	close(fd);
}

static void poll_starts_text_and_nonblocking_reads_return(void)
{
	struct fpsample_config slow = { .hz = 1 };
	struct pollfd ready = { .fd = open_device(O_NONBLOCK), .events = POLLIN };
	int fd = open_device(O_NONBLOCK), reads = 0;
	char text[4096];
	ssize_t count;

	expect(poll(&ready, 1, 60000) == 1 && ready.revents == POLLIN);
	count = read(ready.fd, text, sizeof(text));
	expect(count > 0 && text[count - 1] == '\n');

	expect(!configure(fd, &slow));
	while (read(fd, text, sizeof(text)) > 0)
		expect(++reads < 100);
	expect(errno == EAGAIN);
	close(fd);
	close(ready.fd);
}

static void on_alarm(int number)
{
}

static void a_signal_ends_a_read(void)
{
	struct fpsample_config slow = { .hz = 1, .wakeup_ms = 10000 };
	int fd = open_device(0);
	char text[4096];

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	expect(!configure(fd, &slow));
	ualarm(100000, 100000);
	while (read(fd, text, sizeof(text)) > 0)
		;
	expect(errno == EINTR);
	ualarm(0, 0);
	close(fd);
}

static void the_watermark_wakes_before_the_timer(void)
{
	struct stream stream = stream_open((struct fpsample_config){
		.hz = 2000, .buffer_kb = 16, .wakeup_ms = 10000, .cpus[0] = 1 });

	stream_start(&stream);
	expect(poll(&(struct pollfd){ .fd = stream.fd, .events = POLLIN }, 1, 8000) == 1);
	expect(stream_head(&stream, 0) >= stream.layout.data_size / 2);
	expect(!stream_head(&stream, 1));
	stream_close(&stream);
}

static void a_mapping_outlives_its_descriptor(void)
{
	struct stream stream = stream_open((struct fpsample_config){});
	struct tally tallies[MAX_RINGS] = {};

	stream_start(&stream);
	close(stream.fd);
	expect(system("rmmod fpsample 2>/dev/null"));
	for (int tries = 0; tallies[0].samples < 50; tries++) {
		expect(tries < 1000);
		usleep(20000);
		stream_drain(&stream, tallies);
	}
	stream_unmap(&stream);
}

static void only_descriptions_need_a_larger_ring(void)
{
	struct fpsample_config config = { .buffer_kb = 4, .depth = 8 };
	struct stream plain = stream_open(config), described;

	config.flags = FPSAMPLE_CONFIG_TASKS;
	described = stream_open(config);
	expect(plain.layout.data_size == 4096 && described.layout.data_size == 8192);
	stream_close(&plain);
	stream_close(&described);
}

static void await_jobs(const struct stream *stream, struct tally *tallies)
{
	uint64_t before = tallies[0].jobs;

	for (int tries = 0; tallies[0].jobs == before; tries++) {
		expect(tries < 1000);
		usleep(20000);
		stream_drain(stream, tallies);
	}
}

static void jobs_are_turned_on_and_off(void)
{
	struct stream stream = stream_open((struct fpsample_config){ .hz = 1 });
	struct tally tallies[MAX_RINGS] = {};

	expect_errno(tell_jobs(stream.fd, 1), EINVAL);
	stream_start(&stream);
	expect_errno(tell_jobs(stream.fd, 2), EINVAL);
	for (int round = 0; round < 2; round++) {
		struct tally before;

		stream_drain(&stream, tallies);
		before = tallies[0];
		expect(!tell_jobs(stream.fd, 0));
		usleep(100000);
		stream_drain(&stream, tallies);
		expect(tallies[0].jobs == before.jobs && tallies[0].lost_jobs == before.lost_jobs);

		expect(!tell_jobs(stream.fd, 1) && !tell_jobs(stream.fd, 1));
		await_jobs(&stream, tallies);
		expect(!tell_jobs(stream.fd, 0));
		stream_drain(&stream, tallies);
		expect(tallies[0].lost_jobs > before.lost_jobs);
	}
	expect(!ioctl(stream.fd, FPSAMPLE_IOC_STOP, 0));
	expect_errno(tell_jobs(stream.fd, 1), EBUSY);
	stream_close(&stream);
}

/* What the records say of this process. */
struct portrait {
	int descriptions, forks;
	uint32_t flags, args_size;
	char args[FPSAMPLE_MAX_ARGS];
};

static void add_to_portrait(void *context, const struct fpsample_record *record)
{
	const struct fpsample_description *description = (const void *)record;
	struct portrait *portrait = context;

	if (record->type != FPSAMPLE_RECORD_TASK && record->type != FPSAMPLE_RECORD_FORK)
		return;
	if (description->task.pid != (uint32_t)getpid())
		return;
	if (record->type == FPSAMPLE_RECORD_FORK) {
		portrait->forks++;
		return;
	}
	portrait->descriptions++;
	portrait->flags = description->flags;
	portrait->args_size = description->args_size;
	memcpy(portrait->args, (const char *)record + description->args_offset,
	       description->args_size);
}

static void *do_nothing(void *unused)
{
	return NULL;
}

/* Makes a thread and then a process, which has this one described. */
static struct portrait take_portrait(void)
{
	struct stream stream =
		stream_open((struct fpsample_config){ .flags = FPSAMPLE_CONFIG_TASKS, .hz = 1 });
	struct portrait portrait = {};
	pthread_t thread;

	stream_start(&stream);
	expect(!pthread_create(&thread, NULL, do_nothing, NULL) && !pthread_join(thread, NULL));
	if (!fork())
		_exit(0);
	wait(NULL);
	stream_visit(&stream, add_to_portrait, &portrait);
	stream_close(&stream);
	expect(portrait.descriptions && portrait.forks == 1);
	return portrait;
}

static void arguments_are_read_as_far_as_they_are_in_memory(void)
{
	size_t page = getpagesize();
	char *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *args = pages + page - 4;
	struct portrait portrait;

	memcpy(args, "one\0two", 8);
	expect(!prctl(PR_SET_MM, PR_SET_MM_ARG_START, args, 0, 0));
	expect(!prctl(PR_SET_MM, PR_SET_MM_ARG_END, args + 8, 0, 0));
	portrait = take_portrait();
	expect(portrait.args_size == 8 && !memcmp(portrait.args, args, 8) && !portrait.flags);

	expect(!madvise(pages + page, page, MADV_DONTNEED));
	portrait = take_portrait();
	expect(portrait.args_size == 4 && portrait.flags == FPSAMPLE_TASK_ARGS_CUT);

	expect(!mprotect(pages, page, PROT_NONE));
	expect(!take_portrait().args_size);
	expect(!munmap(pages, 2 * page));
}

/* Sleeps under a stream, and counts the records that have a user stack. */
static uint64_t count_user_stacks(uint32_t flags)
{
	struct stream stream = stream_open((struct fpsample_config){ .flags = flags });
	struct tally tallies[MAX_RINGS] = {};
	uint64_t count = 0;

	stream_start(&stream);
	usleep(20000);
	stream_drain(&stream, tallies);
	for (uint32_t ring = 0; ring < stream.layout.nr_rings; ring++)
		count += tallies[ring].user_stacks;
	stream_close(&stream);
	return count;
}

static void user_stacks_come_only_on_request(void)
{
	expect(get_info().flags & FPSAMPLE_CONFIG_USER);
	expect(count_user_stacks(FPSAMPLE_CONFIG_WAITS | FPSAMPLE_CONFIG_USER));
	expect(!count_user_stacks(FPSAMPLE_CONFIG_WAITS));
}

#define CHECK(function)             \
	{                           \
#function, function \
	}

static const struct {
	const char *name;
	void (*run)(void);
} checks[] = {
	CHECK(a_stream_lives_once),
	CHECK(refusals_give_reasons),
	CHECK(streams_are_limited),
	CHECK(requests_can_grow),
	CHECK(only_the_tails_are_writable),
	CHECK(text_and_mmap_exclude_each_other),
	CHECK(a_refused_mmap_leaves_the_text_free),
	CHECK(a_refused_mmap_leaves_an_earlier_one_its_claim),
	CHECK(a_refused_read_leaves_mmap_free),
	CHECK(poll_starts_text_and_nonblocking_reads_return),
	CHECK(a_signal_ends_a_read),
	CHECK(the_watermark_wakes_before_the_timer),
	CHECK(a_mapping_outlives_its_descriptor),
	CHECK(only_descriptions_need_a_larger_ring),
	CHECK(jobs_are_turned_on_and_off),
	CHECK(arguments_are_read_as_far_as_they_are_in_memory),
	CHECK(user_stacks_come_only_on_request),
};

int main(int argc, char **argv)
{
	int done = 0;

	for (size_t i = 0; i < sizeof(checks) / sizeof(checks[0]); i++) {
		if (argc < 2 || !strcmp(argv[1], checks[i].name)) {
			checks[i].run();
			done++;
		}
	}
	return !done;
}
