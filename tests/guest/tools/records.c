// SPDX-License-Identifier: GPL-2.0-or-later
/* records HZ FLAGS COMMAND: runs a shell command, and prints the records of that time as they are. */
#include "stream.h"

static void print(void *tallies, const struct fpsample_record *record)
{
	tally_record(tallies, record);
	expect(fwrite(record, record->size, 1, stdout) == 1);
}

int main(int argc, char **argv)
{
	static struct tally tallies[MAX_RINGS];
	struct stream stream;

	expect(argc == 4);
	stream = stream_open((struct fpsample_config){
		.hz = atoi(argv[1]), .flags = strtoul(argv[2], NULL, 0), .buffer_kb = 4096 });
	stream_start(&stream);
	expect(!system(argv[3]));
	expect(!ioctl(stream.fd, FPSAMPLE_IOC_STOP, 0));
	stream_expect_descriptions(&stream, tallies);
	stream_visit(&stream, print, tallies);
	return !!fflush(stdout);
}
