/* SPDX-License-Identifier: GPL-2.0-only */
/* What one open file owns, and the order in which it comes and goes. All of this may sleep. */
#ifndef FPSAMPLE_STREAM_H
#define FPSAMPLE_STREAM_H

#include <linux/mutex.h>

#include "modules.h"
#include "sampler.h"
#include "text.h"

/* A stream only moves down this list. */
enum fpsample_state {
	FPSAMPLE_NEW,
	FPSAMPLE_CONFIGURED,
	FPSAMPLE_STARTED,
	FPSAMPLE_STOPPED,
};

struct fpsample_stream {
	/*
	 * Of every change of state. CPU hotplug's lock nests inside it, so neither mmap() nor a copy
	 * to or from user space may meet it.
	 */
	struct mutex lock;
	enum fpsample_state state;
	/* Of mmap() above zero, and of the text below. A call that fails takes its claim back. */
	atomic_long_t claims;
	struct fpsample_text *text; /* set once */

	/* From FPSAMPLE_CONFIGURED on: */
	struct fpsample_config config;
	u64 bytes;
	struct fpsample_buffer buffer;
	struct fpsample_writers writers;
	struct fpsample_sampler sampler;
	struct fpsample_module_watch modules;
};

struct fpsample_stream *fpsample_stream_create(void);
void fpsample_stream_destroy(struct fpsample_stream *stream);

/* Writes the settings in force, or the reason for a refusal, back to @config. */
int fpsample_stream_configure(struct fpsample_stream *stream, struct fpsample_config *config);
int fpsample_stream_get_layout(struct fpsample_stream *stream, struct fpsample_layout *layout);
int fpsample_stream_start(struct fpsample_stream *stream);
int fpsample_stream_stop(struct fpsample_stream *stream);
int fpsample_stream_tell_jobs(struct fpsample_stream *stream, bool enable);

/* Does whichever of configuring and starting is left to do. Returns an ERR_PTR() on failure. */
struct fpsample_text *fpsample_stream_as_text(struct fpsample_stream *stream);
int fpsample_stream_mmap(struct fpsample_stream *stream, struct vm_area_struct *vma);

static inline enum fpsample_state fpsample_stream_state(const struct fpsample_stream *stream)
{
	/* Pairs with set_state(): whoever sees a state sees what it promises. */
	return smp_load_acquire(&stream->state);
}

/* NULL unless the stream is being read as text. */
static inline struct fpsample_text *fpsample_stream_text(const struct fpsample_stream *stream)
{
	/* Pairs with the release in start_text(). */
	return smp_load_acquire(&stream->text);
}

#endif
