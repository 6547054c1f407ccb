// SPDX-License-Identifier: GPL-2.0-or-later
/* short-lived FIRST COUNT: makes so many processes in turn, each named after its number. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: short-lived FIRST COUNT");
	for (long number = atol(argv[1]), end = number + atol(argv[2]); number < end; number++) {
		char name[24];
		pid_t child;

		/* No digits, which a view might take for a CPU's number. */
		sprintf(name, "%ld", number);
		for (char *digit = name; *digit; digit++)
			*digit += 'a' - '0';
		/* It spares the emulator the page tables. */
		child = vfork();
		if (!child)
			_exit(prctl(PR_SET_NAME, name));
		if (child < 0 || waitpid(child, NULL, 0) != child)
			err(1, "process %ld", number);
	}
	return 0;
}
