// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * hostile ROUNDS: runs and sleeps under stacks that no walk can finish, each kind in a task named
 * for it. Prints the kinds, less any that this kernel cannot make.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "program.h"

#define KERNEL_TEXT 0xffff800080010000
/* Nothing answers there on QEMU's virt machine, so a read is an external abort. */
#define NO_DEVICE 0x0b000000
#define STACK_BYTES (256 << 10)
#define AREA_BYTES (4 << 20)
#define BOTH (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

struct record {
	uintptr_t link, address;
};

static long rounds;
static uintptr_t trampoline;
static atomic_bool is_done;
/* The stack of the thread that is walked, and just above it what its links lead to. */
static char *stack, *area;

/* Its address is in records that must not be read. */
__whole void bait(void)
{
	burn(1);
}

__whole void forged(void)
{
	burn(2);
}

#define INSIDE(function) ((uintptr_t)(function) + 8)

__whole void work(void)
{
	for (long i = 0; i < rounds; i++) {
		burn(100000);
		usleep(200);
	}
}

__whole void *work_under(void *link)
{
	volatile struct record *own = __builtin_frame_address(0);
	uintptr_t true_link = own->link;

	own->link = (uintptr_t)link;
	work();
	own->link = true_link;
	return NULL;
}

static void begin(const char *kind)
{
	puts(kind);
	fflush(stdout);
	name_task(kind);
}

static void run_thread(void *(*function)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	must(!pthread_attr_setstack(&attributes, stack, STACK_BYTES));
	must(!pthread_create(&thread, &attributes, function, argument));
	pthread_join(thread, NULL);
}

static void try_link(const char *kind, uintptr_t link)
{
	begin(kind);
	run_thread(work_under, (void *)link);
}

static void *map_area(size_t size, int protection, int flags, int fd, off_t offset)
{
	return mmap(area, size, protection, flags | MAP_FIXED, fd, offset);
}

static void clear_area(void)
{
	must(map_area(AREA_BYTES, BOTH, ANONYMOUS, -1, 0) == area);
}

static void try_record(const char *kind, uintptr_t link, uintptr_t address)
{
	*(struct record *)area = (struct record){ link, address };
	try_link(kind, (uintptr_t)area);
}

static void lay_bait(void)
{
	*(struct record *)area = (struct record){ 0, INSIDE(bait) };
}

static void try_bad_links(void)
{
	uintptr_t at = (uintptr_t)area;

	try_record("loop", at, INSIDE(forged));
	try_record("misaligned", at + 19, INSIDE(forged));
	try_record("kernel-link", KERNEL_TEXT, INSIDE(forged));
	try_record("beyond", 1UL << 54, INSIDE(forged));
	try_record("last-word", -8, INSIDE(forged));
	try_record("kernel-return", at, KERNEL_TEXT);
	try_record("mark-return", at, 3);
	try_record("no-code", at, at);
	try_record("zeros", 0, 0);
	try_record("early-end", 0, INSIDE(forged));
	*(struct record *)area = (struct record){ at | 0x5aUL << 56, INSIDE(forged) };
	try_link("tagged", at | 0xa5UL << 56);
}

static void try_unreadable_pages(void)
{
	unsigned char is_present;
	int fd;

	lay_bait();
	must(!mprotect(area, AREA_BYTES, PROT_NONE));
	try_link("prot-none", (uintptr_t)area);

	clear_area();
	try_link("absent", (uintptr_t)area);
	must(!mincore(area, 1, &is_present) && !is_present);

	/* The record's second word is on a page that is not there. */
	*(uintptr_t *)(area + getpagesize() - 8) = 0;
	must(!munmap(area + getpagesize(), getpagesize()));
	try_link("straddles", (uintptr_t)area + getpagesize() - 8);
	try_link("unmapped", (uintptr_t)area + getpagesize());

	fd = open("/dev/mem", O_RDONLY | O_SYNC);
	if (fd >= 0 && map_area(1, PROT_READ, MAP_SHARED, fd, NO_DEVICE) == area)
		try_link("device", (uintptr_t)area);

	fd = syscall(SYS_memfd_secret, 0);
	if (fd >= 0) {
		must(!ftruncate(fd, getpagesize()) && map_area(1, BOTH, MAP_SHARED, fd, 0) == area);
		lay_bait();
		try_link("secret", (uintptr_t)area);
	}
	clear_area();
}

/* A true signal frame, which says that it interrupted its own handler. */
__whole void on_signal(int number, siginfo_t *info, void *context)
{
	mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext, true_registers = *registers;
	struct record *own = __builtin_frame_address(0), *signals = (void *)own->link;

	trampoline = (uintptr_t)__builtin_return_address(0);
	registers->regs[29] = signals->link = (uintptr_t)own;
	registers->sp = (uintptr_t)own;
	work();
	*registers = true_registers;
}

/* Links, trampolines, marks and code, so that any offset may pass for a signal frame. */
static uintptr_t any_word(void)
{
	const uintptr_t words[] = { trampoline, INSIDE(forged), KERNEL_TEXT, 1 + random() % 15 };

	return random() % 2 ? (uintptr_t)area + random() % 4096 * 8 : words[random() % 4];
}

static void scramble(void)
{
	for (int i = 0; i < 4096; i++)
		((volatile uintptr_t *)area)[i] = any_word();
}

static void try_signal_frames(void)
{
	struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO };
	struct record *records = (void *)area;

	begin("signal-loop");
	must(!sigaction(SIGUSR1, &action, NULL) && !raise(SIGUSR1));

	for (int i = 0; i < 4096; i++)
		records[i] = (struct record){ (uintptr_t)&records[(i + 300) % 4096], trampoline };
	try_link("signal-forged", (uintptr_t)area);
}

/* A chain through every page, and then no pages, or no page tables. */
static void discard(void)
{
	for (char *at = area; at < area + AREA_BYTES; at += AREA_BYTES / 16)
		*(struct record *)at =
			(struct record){ (uintptr_t)at + AREA_BYTES / 16, INSIDE(forged) };
	usleep(100);
	if (random() % 2)
		madvise(area, AREA_BYTES, MADV_DONTNEED);
	else
		clear_area();
}

static void *meddle(void *change)
{
	name_task("meddler");
	while (!is_done)
		((void (*)(void))change)();
	return NULL;
}

static void try_race(const char *kind, void (*change)(void))
{
	pthread_t thread;

	is_done = 0;
	must(!pthread_create(&thread, NULL, meddle, change));
	try_link(kind, (uintptr_t)area);
	is_done = 1;
	pthread_join(thread, NULL);
}

/* No signal comes, so neither register need be true. */
__whole void *work_without_stack(void *junk)
{
	static const struct timespec pause = { 0, 200000 };

	for (long i = 0; i < rounds; i++)
		__asm__ volatile("mov x9, sp; mov x10, x29; mov sp, %0; mov x29, %0; mov x30, %0;"
				 "mov x0, 65536; 1: subs x0, x0, 1; b.ne 1b;"
				 "mov x0, %1; mov x1, 0; mov x8, %2; svc 0;"
				 "mov sp, x9; mov x29, x10"
				 :
				 : "r"(junk), "r"(&pause), "i"(SYS_nanosleep)
				 : "x0", "x1", "x8", "x9", "x10", "x30", "cc", "memory");
	return NULL;
}

/* Its threads are at work when it exits, is killed, or becomes another program. */
static _Noreturn void die(int way)
{
	pthread_t thread;

	rounds = 1000000;
	for (int i = 0; i < 2; i++)
		must(!pthread_create(&thread, NULL, work_under, area));
	usleep(2000);
	if (way == 0)
		execl("/bin/true", "true", NULL);
	if (way == 1)
		raise(SIGKILL);
	_exit(0);
}

static void try_deaths(void)
{
	begin("dying");
	*(struct record *)area = (struct record){ (uintptr_t)area, INSIDE(forged) };
	for (long i = 0; i < rounds / 3; i++) {
		if (!fork())
			die(i % 3);
		wait(NULL);
	}
}

int main(int argc, char **argv)
{
	must(argc == 2);
	rounds = atol(argv[1]);
	stack = mmap(NULL, STACK_BYTES + AREA_BYTES, BOTH, ANONYMOUS, -1, 0);
	must(stack != MAP_FAILED);
	area = stack + STACK_BYTES;

	try_bad_links();
	try_unreadable_pages();
	try_signal_frames();
	try_race("rewritten", scramble);
	clear_area();
	try_race("discarded", discard);
	try_deaths();
	begin("no-stack");
	run_thread(work_without_stack, (void *)KERNEL_TEXT);
	return 0;
}
