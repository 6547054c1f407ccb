// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Uses /dev/fpsample as no reader should. The kernel's log tells whether it survived.
 *
 *	abuse calls|garbage|readers|toggles|allocations COUNT SEED
 */
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "stream.h"

#define THREADS 3
#define FILES 3
#define ALL_FLAGS                                                                    \
	(FPSAMPLE_CONFIG_IRQS | FPSAMPLE_CONFIG_WAITS | FPSAMPLE_CONFIG_MODULES |    \
	 FPSAMPLE_CONFIG_CAUSES | FPSAMPLE_CONFIG_OWN_PIDS | FPSAMPLE_CONFIG_TASKS | \
	 FPSAMPLE_CONFIG_CGROUPS | FPSAMPLE_CONFIG_JOBS | FPSAMPLE_CONFIG_USER |     \
	 FPSAMPLE_CONFIG_STEPS)

static unsigned long count;
static int shared_fds[FILES];
static __thread unsigned int seed;

static uint32_t below(uint32_t limit)
{
	return rand_r(&seed) % limit;
}

/* Mostly the values that get past the first check. */
static uint32_t any_word(void)
{
	switch (below(16)) {
	case 0:
		return below(INT32_MAX) << 1;
	case 1:
		return below(64);
	default:
		return 0;
	}
}

static void any_ioctl(int fd)
{
	static const uint32_t sizes[] = { 0, 8, 32, 48, 56, 288, 608, 1024, 1 << 20 };
	uint32_t request[256] = { sizes[below(9)] }, number = below(8);

	for (int i = 1; i < 9; i++)
		request[i] = any_word();
	if (number == 6 && below(2))
		request[1] = 1;
	if (number == 5 && below(2))
		request[3] = 0xffff8000 + below(2) * 0x7fc0;
	ioctl(fd, _IO(0xf5, number), below(number == 3 || number == 4 ? 2 : 50) ? request : NULL);
}

static void any_mmap(int fd)
{
	size_t page = getpagesize(), size = (1 + below(2) * below(64)) * page;
	int protection = below(8);
	char *memory = mmap(NULL, size, protection, below(8) ? MAP_SHARED : MAP_PRIVATE, fd,
			    below(3) * page);

	if (memory == MAP_FAILED)
		return;
	if (!mprotect(memory, size, PROT_READ | PROT_WRITE))
		memset(memory, below(256), size);
	munmap(memory, size);
}

static void *any_calls(void *thread_seed)
{
	char text[2048] = "";

	seed = (uintptr_t)thread_seed;
	for (unsigned long i = 0; i <= count / THREADS; i++) {
		int fd = shared_fds[below(FILES)], kind = below(300);

		if (!kind) {
			int fresh = open_device(O_NONBLOCK);

			dup2(fresh, fd);
			close(fresh);
			/* A read or a poll would nearly always come first, and make it text. */
			configure(fd, &(struct fpsample_config){ .flags = below(ALL_FLAGS + 1),
								 .buffer_kb = 16 });
			if (below(2))
				any_mmap(fd);
		} else if (kind < 150) {
			any_ioctl(fd);
		} else if (kind < 200) {
			expect(read(fd, below(20) ? text : (void *)8, below(sizeof(text))) >= -1);
		} else if (kind < 250) {
			poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0);
		} else {
			any_mmap(fd);
		}
	}
	return NULL;
}

static void calls(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < FILES; i++)
		shared_fds[i] = open_device(O_NONBLOCK);
	for (int i = 0; i < THREADS; i++)
		expect(!pthread_create(&threads[i], NULL, any_calls,
				       (void *)(uintptr_t)(seed + i)));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

/* Afterwards, a reader that behaves gets good records again. */
static void garbage(void)
{
	struct stream stream =
		stream_open((struct fpsample_config){ .flags = ALL_FLAGS, .buffer_kb = 16 });
	const struct fpsample_layout *layout = &stream.layout;
	struct tally tallies[MAX_RINGS] = {};

	stream_start(&stream);
	for (unsigned long i = 0; i < count; i++) {
		uint32_t near = stream_head(&stream, below(layout->nr_rings));

		for (size_t at = 0; at < layout->tails_size; at += 4)
			*(uint32_t *)(stream.tails + at) =
				i % 2 ? below(INT32_MAX) * 3 : near + below(40000) - 20000;
		poll(&(struct pollfd){ .fd = stream.fd, .events = POLLIN }, 1, 1);
	}
	for (size_t ring = 0; ring < layout->nr_rings; ring++)
		*(uint32_t *)(stream.tails + ring * layout->tail_stride) =
			stream_head(&stream, ring);
	for (int tries = 0; tallies[0].samples < 10; tries++) {
		expect(tries < 1000);
		usleep(20000);
		stream_drain(&stream, tallies);
	}
}

static void *read_for_good(void *fd)
{
	char text[512];

	while (read((intptr_t)fd, text, sizeof(text)) > 0)
		;
	return NULL;
}

/* A forked child and two threads share one descriptor; another stream is mapped. */
static _Noreturn void be_readers(void)
{
	struct stream stream = stream_open(
		(struct fpsample_config){ .flags = below(ALL_FLAGS + 1), .buffer_kb = 16 });
	void *fd = (void *)(intptr_t)open_device(0);
	pthread_t thread;

	stream_start(&stream);
	if (fork())
		pthread_create(&thread, NULL, read_for_good, fd);
	read_for_good(fd);
	_exit(1);
}

static void readers(void)
{
	expect(!prctl(PR_SET_CHILD_SUBREAPER, 1));
	for (unsigned long i = 0; i < count; i++) {
		pid_t group = fork();
		int status;

		if (!group) {
			setpgid(0, 0);
			be_readers();
		}
		setpgid(group, group);
		usleep(below(300000));
		if (!below(4)) {
			kill(-group, SIGSTOP);
			usleep(below(1500000));
			kill(-group, SIGCONT);
			usleep(below(100000));
		}
		kill(-group, SIGKILL);
		while (wait(&status) > 0)
			expect(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
	}
}

static void toggles(void)
{
	struct stream stream =
		stream_open((struct fpsample_config){ .flags = ALL_FLAGS, .buffer_kb = 4 });
	struct tally tallies[MAX_RINGS] = {};

	stream_expect_descriptions(&stream, tallies);
	stream_start(&stream);
	for (unsigned long i = 0; i < count; i++) {
		expect(!tell_jobs(stream.fd, i % 2));
		usleep(below(20000));
		stream_drain(&stream, tallies);
	}
}

/* Returns what was left of the count before: 0 if the failure has happened. */
static int fail_nth(int control, int nth)
{
	char text[16] = "";
	int left;

	/* The failure can also hit either of these copies. */
	left = pread(control, text, sizeof(text) - 1, 0) > 0 ? atoi(text) : 1;
	while (pwrite(control, text, snprintf(text, sizeof(text), "%d", nth), 0) < 0)
		expect(errno == EFAULT);
	return left;
}

/* Fails the first allocation in a stream's life, then the second, and so on past the last. */
static void allocations(void)
{
	int control = open("/proc/thread-self/fail-nth", O_RDWR), failures = 0;

	expect(control >= 0);
	for (int nth = 1;; nth++) {
		struct fpsample_config config = { .flags = ALL_FLAGS, .buffer_kb = 4, .depth = 8 };
		bool worked;
		char byte;
		int fd;

		fail_nth(control, nth);
		fd = open("/dev/fpsample", O_RDWR | O_NONBLOCK);
		worked = fd >= 0 && !configure(fd, &config) &&
			 (read(fd, &byte, 1) == 1 || errno == EAGAIN);
		expect(worked || errno == ENOMEM || errno == EFAULT);
		failures += !worked;
		close(fd);
		if (fail_nth(control, 0) && worked)
			break;
	}
	printf("%d\n", failures);
}

int main(int argc, char **argv)
{
	expect(argc == 4);
	count = strtoul(argv[2], NULL, 10);
	seed = strtoul(argv[3], NULL, 10);
	if (!strcmp(argv[1], "calls"))
		calls();
	else if (!strcmp(argv[1], "garbage"))
		garbage();
	else if (!strcmp(argv[1], "readers"))
		readers();
	else if (!strcmp(argv[1], "toggles"))
		toggles();
	else if (!strcmp(argv[1], "allocations"))
		allocations();
	else
		return 2;
	return 0;
}
