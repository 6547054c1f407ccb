// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/saver.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/signals.h"
#include "recording/writer.h"

#define SUFFIX ".fps"

/* One file's content. While it is being written, it is the thread's. */
struct incident {
	STAILQ_ENTRY(incident) link;
	struct origin origin;
	char *reason;
	VECTOR(struct shared_chunk *) chunks;

	const char *pattern;
	u32 number; /* the last one that is taken */
	u64 bytes;
	char *failure; /* NULL once it is saved */
};

struct shared_chunk *shared_chunk_create(const void *sections, size_t size)
{
	struct shared_chunk *chunk = xmalloc(sizeof(*chunk) + size);

	*chunk = (struct shared_chunk){ .users = 1, .size = size };
	memcpy(chunk->sections, sections, size);
	return chunk;
}

void shared_chunk_put(struct shared_chunk *chunk)
{
	if (!--chunk->users)
		free(chunk);
}

static char *next_path(const char *pattern, u32 *number)
{
	size_t stem = strlen(pattern);

	if (stem >= strlen(SUFFIX) && !strcmp(pattern + stem - strlen(SUFFIX), SUFFIX))
		stem -= strlen(SUFFIX);
	for (;;) {
		char *path __free = xasprintf("%.*s-%u" SUFFIX, (int)stem, pattern, ++*number);

		if (lstat(path, &(struct stat){}))
			return take(path);
	}
}

static int write_file(struct incident *incident, const char *path)
{
	struct writer *writer __scoped(writer_destroy) = writer_create(path);

	if (!writer)
		return -1;
	writer->origin = incident->origin;
	writer->only_whole = true;
	vector_for_each(chunk, &incident->chunks)
		if (writer->sink.put(&writer->sink, (*chunk)->sections, (*chunk)->size))
			return -1;
	if (writer_finish(writer))
		return -1;
	incident->bytes = writer->bytes;
	return 0;
}

/* It speaks for itself, since its result is taken only with the next batch. */
static void *save(void *argument)
{
	struct incident *incident = argument;
	char *path __free = next_path(incident->pattern, &incident->number);

	if (write_file(incident, path)) {
		incident->failure = xstrdup(error_message());
		notice("%s; the history stays in memory, and is saved at the next trigger or SIGUSR1",
		       incident->failure);
	} else {
		notice("saved %s: %s", path, incident->reason);
	}
	error_clear();
	return NULL;
}

static void start(struct saver *saver)
{
	struct incident *incident = STAILQ_FIRST(&saver->incidents);
	sigset_t usual;
	int error;

	incident->pattern = saver->path;
	incident->number = saver->last_number;
	free(take(incident->failure));

	/* Signals are to wake the thread that samples. */
	usual = signals_block();
	error = pthread_create(&saver->thread, NULL, save, incident);
	signals_restore(&usual);

	saver->writing = !error;
	saver->failed = error;
	if (error) {
		incident->failure = xasprintf("cannot start to save: %s", strerror(error));
		notice("%s; the next trigger tries again", incident->failure);
	}
}

static void drop_first(struct saver *saver)
{
	struct incident *incident = STAILQ_FIRST(&saver->incidents);

	STAILQ_REMOVE_HEAD(&saver->incidents, link);
	saver->waiting_files--;
	vector_for_each(chunk, &incident->chunks) {
		saver->waiting_bytes -= (*chunk)->size;
		shared_chunk_put(*chunk);
	}
	free(incident->chunks.items);
	free(incident->reason);
	free(incident->failure);
	free(incident);
}

static void take_result(struct saver *saver)
{
	const struct incident *incident = STAILQ_FIRST(&saver->incidents);

	saver->writing = false;
	saver->failed = incident->failure && !saver->retry;
	saver->retry = false;
	if (incident->failure)
		return;
	saver->files++;
	saver->bytes += incident->bytes;
	saver->last_number = incident->number;
	drop_first(saver);
}

void saver_poll(struct saver *saver)
{
	if (saver->writing && !pthread_tryjoin_np(saver->thread, NULL))
		take_result(saver);
	if (!saver->writing && !saver->failed && saver->waiting_files)
		start(saver);
}

void saver_retry(struct saver *saver)
{
	saver->failed = false;
	saver->retry = saver->writing;
}

int saver_finish(struct saver *saver)
{
	saver_retry(saver);
	for (saver_poll(saver); saver->writing; saver_poll(saver)) {
		pthread_join(saver->thread, NULL);
		take_result(saver);
	}
	if (!saver->waiting_files)
		return 0;
	return fail("%s", STAILQ_FIRST(&saver->incidents)->failure);
}

struct incident *saver_add(struct saver *saver, const struct origin *origin, const char *reason)
{
	struct incident *incident = xcalloc(1, sizeof(*incident));

	incident->origin = *origin;
	incident->reason = xstrdup(reason);
	STAILQ_INSERT_TAIL(&saver->incidents, incident, link);
	saver->waiting_files++;
	return incident;
}

void saver_add_chunk(struct saver *saver, struct incident *incident, struct shared_chunk *chunk)
{
	chunk->users++;
	*vector_add(&incident->chunks) = chunk;
	saver->waiting_bytes += chunk->size;
}

void saver_init(struct saver *saver, const char *path)
{
	*saver = (struct saver){ .path = path };
	STAILQ_INIT(&saver->incidents);
}

void saver_deinit(struct saver *saver)
{
	if (saver->writing)
		pthread_join(saver->thread, NULL);
	while (saver->waiting_files)
		drop_first(saver);
}
