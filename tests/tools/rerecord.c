// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes a recording from any file that fpstat reads, with a chunk for each CHUNK_MS of its time.
 * ROUNDS repeats the file, later each time.
 *
 *	rerecord INPUT OUTPUT [CHUNK_MS [ROUNDS]]
 */
#include <locale.h>

#include "base/error.h"
#include "recording/encoder.h"
#include "recording/writer.h"
#include "cmd/formats.h"

struct copier {
	struct sink sink;
	struct encoder *encoder;
	u64 chunk_ns, chunk_end_ns;
	u64 shift_ns, last_ns;
};

static int copy_event(struct sink *sink, struct event *event)
{
	struct copier *self = container_of(sink, struct copier, sink);

	self->last_ns = event->time_ns += self->shift_ns;
	if (event->time_ns >= self->chunk_end_ns) {
		self->chunk_end_ns = event->time_ns + self->chunk_ns;
		if (encoder_flush(self->encoder))
			return -1;
	}
	return sink_put(&self->encoder->sink, event);
}

static int copy_round(struct copier *copier, const char *path, struct writer *writer)
{
	struct source *source __scoped(source_destroy) =
		source_open_file(path, &(struct file_options){});
	int more;

	if (!source)
		return -1;
	writer->origin = source->origin;
	while ((more = source->read(source, &copier->sink)) > 0)
		;
	copier->shift_ns = copier->last_ns - source->origin.start_ns;
	return more;
}

static int rerecord(const char *input, const char *output, u64 chunk_ms, int rounds)
{
	struct writer *writer __scoped(writer_destroy) = writer_create(output);
	struct encoder *encoder __scoped(encoder_destroy) =
		writer ? encoder_create(&writer->sink, ENCODE_QUICKLY) : NULL;
	struct copier copier = { { copy_event }, encoder, .chunk_ns = chunk_ms * NSEC_PER_MSEC };

	if (!writer)
		return -1;
	while (rounds--)
		if (copy_round(&copier, input, writer))
			return -1;
	if (encoder_flush(encoder))
		return -1;
	return writer_finish(writer);
}

int main(int argc, char **argv)
{
	setlocale(LC_CTYPE, "C.UTF-8");
	if (!rerecord(argv[1], argv[2], argc > 3 ? atoi(argv[3]) : 650,
		      argc > 4 ? atoi(argv[4]) : 1))
		return 0;
	notice("%s", error_message());
	return 1;
}
