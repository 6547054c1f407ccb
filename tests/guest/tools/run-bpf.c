// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs a JIT-compiled BPF program named "spin", and then keeps it loaded: run-bpf BUSY_MS IDLE_MS */
#include <linux/bpf.h>
#include <sys/syscall.h>

#include "stream.h"

#define LENGTH 2000

int main(int argc, char **argv)
{
	static struct bpf_insn program[LENGTH];
	static char packet[64];
	union bpf_attr load = {
		.prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
		.insn_cnt = LENGTH,
		.insns = (uintptr_t)program,
		.license = (uintptr_t) "GPL",
		.prog_name = "spin",
	};
	union bpf_attr run;
	uint64_t deadline_ns;
	int fd;

	expect(argc == 3);
	program[0] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1 };
	for (int i = 1; i < LENGTH - 1; i++)
		program[i] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_MUL | BPF_K, .imm = 3 };
	program[LENGTH - 1] = (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT };
	fd = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	expect(fd >= 0);

	for (deadline_ns = now_ns() + atoi(argv[1]) * 1000000ULL; now_ns() < deadline_ns;) {
		memset(&run, 0, sizeof(run));
		run.test.prog_fd = fd;
		run.test.data_in = (uintptr_t)packet;
		run.test.data_size_in = sizeof(packet);
		run.test.repeat = 1000;
		expect(!syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof(run)));
	}
	usleep(atoi(argv[2]) * 1000);
	return 0;
}
