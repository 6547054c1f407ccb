// SPDX-License-Identifier: GPL-2.0-or-later
/* as-fifo COMMAND...: runs it under SCHED_FIFO, so that ordinary tasks have to wait for it. */
#include <err.h>
#include <sched.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }))
		err(1, "sched_setscheduler");
	execvp(argv[1], argv + 1);
	err(1, "%s", argv[1]);
}
