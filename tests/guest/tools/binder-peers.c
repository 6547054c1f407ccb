// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Clients and a server for the real Binder driver. Each is a process named after its part.
 *
 *	binder-peers DEVICE scenarios	each way in which a call can end, once
 *	binder-peers DEVICE share N	"heavy" and "light" make N calls that cost the server 3:1
 *	binder-peers DEVICE relay N	"origin" makes N calls that "server" passes to "backend"
 *	binder-peers DEVICE flood N	"client" makes N calls that cost nothing
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/android/binder.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAPPED_BYTES (128 << 10)
#define PENDING_FROZEN _IO('r', 20) /* newer than the oldest headers that we build with */
#define CONTEXT_MANAGER 0

enum code {
	PING = 1,
	WORK,	     /* in the kernel, in proportion to the argument */
	CALL_BACK,   /* calls the object that comes with it */
	BIG_REPLY,   /* too big to be delivered */
	KILL_CALLER, /* and then replies */
	DIE,
	REGISTER, /* keeps the object that comes with it as the backend */
	RELAY,	  /* passes WORK to the backend */
};

struct message {
	struct flat_binder_object object;
	uint64_t argument;
};

static const char *device;
static int driver = -1;
static char too_big[2 * MAPPED_BYTES];

static void exchange(struct binder_write_read *request)
{
	while (ioctl(driver, BINDER_WRITE_READ, request))
		if (errno != EINTR)
			err(1, "BINDER_WRITE_READ");
}

static void command(uint32_t number, const void *payload)
{
	char bytes[sizeof(number) + sizeof(struct binder_transaction_data)];

	memcpy(bytes, &number, sizeof(number));
	if (payload)
		memcpy(bytes + sizeof(number), payload, _IOC_SIZE(number));
	exchange(&(struct binder_write_read){ .write_size = sizeof(number) + _IOC_SIZE(number),
					      .write_buffer = (uintptr_t)bytes });
}

static uint32_t next_return(struct binder_transaction_data *payload)
{
	static char bytes[256];
	static struct binder_write_read request;
	static size_t at;
	uint32_t number;

	while (at == request.read_consumed) {
		request = (struct binder_write_read){ .read_size = sizeof(bytes),
						      .read_buffer = (uintptr_t)bytes };
		at = 0;
		exchange(&request);
	}
	memcpy(&number, bytes + at, sizeof(number));
	if (_IOC_SIZE(number) <= sizeof(*payload))
		memcpy(payload, bytes + at + sizeof(number), _IOC_SIZE(number));
	at += sizeof(number) + _IOC_SIZE(number);
	return number;
}

static void serve(const struct binder_transaction_data *request);

/* Serves callbacks meanwhile. Returns the BR_ number that ends the wait. */
static uint32_t await(bool reply)
{
	for (;;) {
		struct binder_transaction_data data = {};
		uint32_t number = next_return(&data);

		switch (number) {
		case BR_TRANSACTION:
			serve(&data);
			break;
		case BR_TRANSACTION_COMPLETE:
			if (!reply)
				return number;
			break;
		case BR_REPLY:
			command(BC_FREE_BUFFER, &data.data.ptr.buffer);
			return number;
		case BR_FAILED_REPLY:
		case BR_DEAD_REPLY:
		case BR_FROZEN_REPLY:
		case BR_ONEWAY_SPAM_SUSPECT:
		case PENDING_FROZEN:
			return number;
		}
	}
}

static uint32_t transact(uint32_t handle, enum code code, uint32_t flags, const void *bytes,
			 size_t size)
{
	static const binder_size_t object_offset;
	struct binder_transaction_data data = {
		.target.handle = handle,
		.code = code,
		.flags = flags,
		.data_size = size,
		.offsets_size = code == CALL_BACK || code == REGISTER ? sizeof(object_offset) : 0,
		.data.ptr = { (uintptr_t)bytes, (uintptr_t)&object_offset },
	};

	command(BC_TRANSACTION, &data);
	return await(!(flags & TF_ONE_WAY));
}

static uint32_t call(uint32_t handle, enum code code, uint32_t flags, uint64_t argument)
{
	struct message message = { { .hdr.type = BINDER_TYPE_BINDER, .binder = 1 }, argument };

	return transact(handle, code, flags, &message, sizeof(message));
}

static void work(uint64_t units)
{
	static char bytes[64 << 10];
	int fd = open("/dev/urandom", O_RDONLY);

	while (units--)
		if (read(fd, bytes, sizeof(bytes)) < 0)
			err(1, "/dev/urandom");
	close(fd);
}

static void kill_and_outlive(pid_t pid)
{
	kill(pid, SIGKILL);
	/* The driver learns of the death from a work queue, and then forgets the pid. */
	while (!ioctl(driver, BINDER_GET_FROZEN_INFO,
		      &(struct binder_frozen_status_info){ pid, 0, 0 }))
		usleep(10000);
}

static void act(const struct binder_transaction_data *request)
{
	const struct message *message = (void *)(uintptr_t)request->data.ptr.buffer;
	static uint32_t backend;

	if (request->code == WORK)
		work(message->argument);
	else if (request->code == CALL_BACK)
		call(message->object.handle, PING, 0, 0);
	else if (request->code == KILL_CALLER)
		kill_and_outlive(request->sender_pid);
	else if (request->code == DIE)
		_exit(0);
	else if (request->code == RELAY)
		call(backend, WORK, 0, message->argument);
	if (request->code == REGISTER) {
		backend = message->object.handle;
		command(BC_ACQUIRE, &backend);
	}
}

static void serve(const struct binder_transaction_data *request)
{
	struct binder_transaction_data reply = {
		.data_size = request->code == BIG_REPLY ? sizeof(too_big) : 8,
		.data.ptr.buffer = (uintptr_t)too_big,
	};

	act(request);
	command(BC_FREE_BUFFER, &request->data.ptr.buffer);
	if (request->flags & TF_ONE_WAY)
		return;
	command(BC_REPLY, &reply);
	await(false);
}

static void expect(uint32_t got, uint32_t wanted)
{
	if (got != wanted)
		errx(1, "the driver returned %#x, not %#x", got, wanted);
}

/* Returns 0 in the child, which has the driver open and dies with its parent. */
static pid_t spawn(const char *name)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (pid)
		return pid;
	prctl(PR_SET_NAME, name);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	driver = open(device, O_RDWR);
	if (driver < 0 || mmap(NULL, MAPPED_BYTES, PROT_READ, MAP_PRIVATE, driver, 0) == MAP_FAILED)
		err(1, "%s", device);
	return 0;
}

static void join(pid_t pid)
{
	int status;

	if (waitpid(pid, &status, 0) < 0 || (WIFEXITED(status) && WEXITSTATUS(status)))
		errx(1, "a client failed");
}

static void become_manager(void)
{
	/* The last one's place is given up some time after its death. */
	while (ioctl(driver, BINDER_SET_CONTEXT_MGR, 0)) {
		if (errno != EBUSY)
			err(1, "BINDER_SET_CONTEXT_MGR");
		usleep(10000);
	}
}

static void register_backend(void)
{
	expect(call(CONTEXT_MANAGER, REGISTER, 0, 0), BR_REPLY);
}

static pid_t start_server(const char *name, void (*introduce)(void))
{
	int ready[2];
	pid_t pid;
	char byte;

	if (pipe(ready))
		err(1, "pipe");
	pid = spawn(name);
	if (!pid) {
		introduce();
		command(BC_ENTER_LOOPER, NULL);
		close(ready[1]);
		for (;;)
			await(true);
	}
	close(ready[1]);
	if (read(ready[0], &byte, 1))
		err(1, "read");
	close(ready[0]);
	return pid;
}

static pid_t start_client(const char *name, enum code code, uint64_t argument, long count)
{
	pid_t pid = spawn(name);

	if (pid)
		return pid;
	while (count--)
		expect(call(CONTEXT_MANAGER, code, 0, argument), BR_REPLY);
	_exit(0);
}

static void freeze(pid_t pid, bool frozen)
{
	while (ioctl(driver, BINDER_FREEZE, &(struct binder_freeze_info){ pid, frozen, 1000 }))
		if (errno != EAGAIN)
			err(1, "BINDER_FREEZE");
}

/* The driver suspects the call that leaves less than a fifth of the room for one-way calls. */
static void spam(pid_t server)
{
	if (ioctl(driver, BINDER_ENABLE_ONEWAY_SPAM_DETECTION, &(uint32_t){ 1 }))
		err(1, "BINDER_ENABLE_ONEWAY_SPAM_DETECTION");
	kill(server, SIGSTOP);
	for (int i = 1; i <= 7; i++)
		expect(transact(CONTEXT_MANAGER, PING, TF_ONE_WAY, too_big, MAPPED_BYTES / 16),
		       i < 7 ? BR_TRANSACTION_COMPLETE : BR_ONEWAY_SPAM_SUSPECT);
	kill(server, SIGCONT);
}

/* One-way calls go one at a time, and each may yield to a later synchronous one. */
static void drain(int one_way_calls)
{
	while (one_way_calls--)
		expect(call(CONTEXT_MANAGER, PING, 0, 0), BR_REPLY);
}

static void act_out_client(pid_t server)
{
	expect(call(CONTEXT_MANAGER, CALL_BACK, 0, 0), BR_REPLY);
	expect(call(CONTEXT_MANAGER, PING, TF_ONE_WAY, 0), BR_TRANSACTION_COMPLETE);
	drain(1);
	expect(call(1234, PING, 0, 0), BR_FAILED_REPLY);
	expect(transact(CONTEXT_MANAGER, PING, 0, too_big, sizeof(too_big)), BR_FAILED_REPLY);
	expect(transact(CONTEXT_MANAGER, PING, TF_ONE_WAY, too_big, sizeof(too_big)),
	       BR_FAILED_REPLY);
	expect(call(CONTEXT_MANAGER, BIG_REPLY, 0, 0), BR_FAILED_REPLY);

	freeze(server, true);
	expect(call(CONTEXT_MANAGER, PING, 0, 0), BR_FROZEN_REPLY);
	call(CONTEXT_MANAGER, PING, TF_ONE_WAY, 0);
	freeze(server, false);
	drain(1);

	spam(server);
	drain(7);
}

static void act_out_scenarios(pid_t server)
{
	pid_t pid = spawn("client");

	if (!pid) {
		act_out_client(server);
		_exit(0);
	}
	join(pid);
	join(start_client("quitter", KILL_CALLER, 0, 1));
	pid = spawn("widow");
	if (!pid) {
		expect(call(CONTEXT_MANAGER, DIE, 0, 0), BR_DEAD_REPLY);
		expect(call(CONTEXT_MANAGER, PING, 0, 0), BR_DEAD_REPLY);
		_exit(0);
	}
	join(pid);
}

int main(int argc, char **argv)
{
	long count = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
	pid_t server;

	if (argc < 3)
		errx(2, "usage: binder-peers DEVICE scenarios|share|relay|flood [N]");
	device = argv[1];
	server = start_server("server", become_manager);
	if (!strcmp(argv[2], "scenarios")) {
		act_out_scenarios(server);
	} else if (!strcmp(argv[2], "share")) {
		pid_t heavy = start_client("heavy", WORK, 3, count);

		join(start_client("light", WORK, 1, count));
		join(heavy);
	} else if (!strcmp(argv[2], "relay")) {
		start_server("backend", register_backend);
		join(start_client("origin", RELAY, 1, count));
	} else {
		join(start_client("client", PING, 0, count));
	}
	kill(server, SIGKILL);
	join(server);
	return 0;
}
