// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs a shell command, and then prints the records of that time as they are: records FLAGS COMMAND */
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

	expect(argc == 3);
	stream = stream_open((struct fpsample_config){
		.hz = 100, .flags = strtoul(argv[1], NULL, 0), .buffer_kb = 4096 });
	stream_start(&stream);
	expect(!system(argv[2]));
	expect(!ioctl(stream.fd, FPSAMPLE_IOC_STOP, 0));
	stream_expect_descriptions(&stream, tallies);
	stream_visit(&stream, print, tallies);
	return !!fflush(stdout);
}
