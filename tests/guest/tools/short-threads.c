// SPDX-License-Identifier: GPL-2.0-or-later
/* short-threads COUNT: makes so many threads in turn. They are named "brief", and do no more. */
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>

static void *be_brief(void *unused)
{
	prctl(PR_SET_NAME, "brief");
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: short-threads COUNT");
	for (long left = atol(argv[1]); left > 0; left--) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, be_brief, NULL) || pthread_join(thread, NULL))
			errx(1, "no thread, with %ld to go", left);
	}
	return 0;
}
