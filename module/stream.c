// SPDX-License-Identifier: GPL-2.0-only
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "stream.h"

#include <linux/slab.h>

#include "handlers.h"
#include "jobs.h"
#include "settings.h"
#include "steps.h"
#include "tasks.h"
#include "waits.h"

static void set_state(struct fpsample_stream *stream, enum fpsample_state state)
{
	/* Pairs with fpsample_stream_state(). */
	smp_store_release(&stream->state, state);
}

static bool wants(const struct fpsample_stream *stream, u32 flag)
{
	return stream->config.flags & flag;
}

static int configure(struct fpsample_stream *stream, struct fpsample_config *config)
{
	struct fpsample_buffer *buffer = &stream->buffer;
	int err = fpsample_config_complete(config);

	if (err)
		return err;
	stream->bytes = fpsample_buffer_plan(&buffer->layout, config);
	err = fpsample_quota_get(config, stream->bytes);
	if (err)
		return err;
	stream->config = *config;

	err = fpsample_buffer_init(buffer, config);
	if (err)
		goto put_quota;
	err = fpsample_writers_init(&stream->writers, config, buffer);
	if (err)
		goto deinit_buffer;
	err = fpsample_sampler_init(&stream->sampler, &stream->writers, buffer->layout.period_ns);
	if (err)
		goto deinit_writers;
	if (wants(stream, FPSAMPLE_CONFIG_MODULES))
		err = fpsample_module_watch_init(&stream->modules, &buffer->channels[nr_cpu_ids]);
	if (err)
		goto deinit_sampler;
	set_state(stream, FPSAMPLE_CONFIGURED);
	return 0;

deinit_sampler:
	fpsample_sampler_deinit(&stream->sampler);
deinit_writers:
	fpsample_writers_deinit(&stream->writers);
deinit_buffer:
	fpsample_buffer_deinit(buffer);
put_quota:
	fpsample_quota_put(config, stream->bytes);
	return err;
}

static int attach(struct fpsample_stream *stream, u32 flag, const struct fpsample_probe *probes)
{
	return wants(stream, flag) ? fpsample_probes_attach(probes, &stream->writers) : 0;
}

static void detach(struct fpsample_stream *stream, u32 flag, const struct fpsample_probe *probes)
{
	if (wants(stream, flag))
		fpsample_probes_detach(probes, &stream->writers);
}

static int start(struct fpsample_stream *stream)
{
	int err = 0;

	if (wants(stream, FPSAMPLE_WATCH_FLAGS))
		err = fpsample_handlers_get();
	if (err)
		return err;
	err = attach(stream, FPSAMPLE_CONFIG_TASKS, fpsample_task_probes);
	if (err)
		goto put_handlers;
	err = attach(stream, FPSAMPLE_CONFIG_WAITS, fpsample_wait_probes);
	if (err)
		goto detach_tasks;
	if (wants(stream, FPSAMPLE_CONFIG_JOBS))
		err = fpsample_jobs_start(&stream->writers);
	if (err)
		goto detach_waits;
	if (wants(stream, FPSAMPLE_CONFIG_STEPS))
		err = fpsample_steps_start(&stream->writers);
	if (err)
		goto stop_jobs;

	stream->buffer.layout.start_ns = fpsample_sampler_start(&stream->sampler, &stream->config);
	fpsample_buffer_start(&stream->buffer);
	set_state(stream, FPSAMPLE_STARTED);
	return 0;

stop_jobs:
	fpsample_jobs_stop(&stream->writers);
detach_waits:
	detach(stream, FPSAMPLE_CONFIG_WAITS, fpsample_wait_probes);
detach_tasks:
	detach(stream, FPSAMPLE_CONFIG_TASKS, fpsample_task_probes);
put_handlers:
	if (wants(stream, FPSAMPLE_WATCH_FLAGS))
		fpsample_handlers_put();
	return err;
}

/* From FPSAMPLE_CONFIGURED or FPSAMPLE_STARTED. */
static void stop(struct fpsample_stream *stream)
{
	if (stream->state == FPSAMPLE_STARTED) {
		fpsample_steps_stop(&stream->writers);
		detach(stream, FPSAMPLE_CONFIG_WAITS, fpsample_wait_probes);
		/* Before the probes that explain its samples. */
		fpsample_sampler_stop(&stream->sampler);
		fpsample_jobs_stop(&stream->writers);
		detach(stream, FPSAMPLE_CONFIG_TASKS, fpsample_task_probes);
		if (wants(stream, FPSAMPLE_WATCH_FLAGS))
			fpsample_handlers_put();
	}
	if (wants(stream, FPSAMPLE_CONFIG_MODULES))
		fpsample_module_watch_deinit(&stream->modules);
	fpsample_buffer_stop(&stream->buffer);
	set_state(stream, FPSAMPLE_STOPPED);
	wake_up_interruptible(&stream->buffer.readers);
}

struct fpsample_stream *fpsample_stream_create(void)
{
	struct fpsample_stream *stream = kzalloc(sizeof(*stream), GFP_KERNEL);

	if (!stream)
		return NULL;
	mutex_init(&stream->lock);
	init_waitqueue_head(&stream->buffer.readers);
	return stream;
}

void fpsample_stream_destroy(struct fpsample_stream *stream)
{
	if (stream->state == FPSAMPLE_CONFIGURED || stream->state == FPSAMPLE_STARTED)
		stop(stream);
	if (stream->text)
		fpsample_text_destroy(stream->text);
	if (stream->state == FPSAMPLE_STOPPED) {
		fpsample_sampler_deinit(&stream->sampler);
		fpsample_writers_deinit(&stream->writers);
		fpsample_buffer_deinit(&stream->buffer);
		fpsample_quota_put(&stream->config, stream->bytes);
	}
	mutex_destroy(&stream->lock);
	kfree(stream);
}

/* EINVAL if it is too early for a request, and EBUSY if it is too late. */
static int expect_state(const struct fpsample_stream *stream, enum fpsample_state state)
{
	if (stream->state == state)
		return 0;
	return stream->state < state ? -EINVAL : -EBUSY;
}

int fpsample_stream_configure(struct fpsample_stream *stream, struct fpsample_config *config)
{
	int err;

	mutex_lock(&stream->lock);
	err = expect_state(stream, FPSAMPLE_NEW);
	if (!err)
		err = configure(stream, config);
	mutex_unlock(&stream->lock);
	return err;
}

int fpsample_stream_get_layout(struct fpsample_stream *stream, struct fpsample_layout *layout)
{
	int err;

	mutex_lock(&stream->lock);
	err = stream->state == FPSAMPLE_NEW ? -EINVAL : 0;
	*layout = stream->buffer.layout;
	mutex_unlock(&stream->lock);
	return err;
}

int fpsample_stream_start(struct fpsample_stream *stream)
{
	int err;

	mutex_lock(&stream->lock);
	err = expect_state(stream, FPSAMPLE_CONFIGURED);
	if (!err)
		err = start(stream);
	mutex_unlock(&stream->lock);
	return err;
}

int fpsample_stream_stop(struct fpsample_stream *stream)
{
	int err;

	mutex_lock(&stream->lock);
	err = expect_state(stream, FPSAMPLE_STARTED);
	if (!err)
		stop(stream);
	mutex_unlock(&stream->lock);
	return err;
}

int fpsample_stream_tell_jobs(struct fpsample_stream *stream, bool enable)
{
	int err;

	mutex_lock(&stream->lock);
	err = expect_state(stream, FPSAMPLE_STARTED);
	if (!err && enable)
		err = fpsample_jobs_start(&stream->writers);
	else if (!err)
		fpsample_jobs_break_off(&stream->writers);
	mutex_unlock(&stream->lock);
	return err;
}

static int configure_by_default(struct fpsample_stream *stream)
{
	struct fpsample_config config = { .flags = FPSAMPLE_CONFIG_OWN_PIDS };
	int err = configure(stream, &config);

	/* read() can only return a number. */
	if (*config.refusal)
		pr_notice_ratelimited("%s\n", config.refusal);
	return err;
}

static int start_text(struct fpsample_stream *stream)
{
	struct fpsample_text *text;
	int err = 0;

	if (stream->state == FPSAMPLE_NEW)
		err = configure_by_default(stream);
	if (!err && stream->state == FPSAMPLE_CONFIGURED)
		err = start(stream);
	if (err)
		return err;
	text = fpsample_text_create(&stream->buffer, stream->config.depth);
	if (!text)
		return -ENOMEM;
	/* Pairs with fpsample_stream_text(). */
	smp_store_release(&stream->text, text);
	return 0;
}

static int become_text(struct fpsample_stream *stream)
{
	int err;

	if (!atomic_long_dec_unless_positive(&stream->claims))
		return -EBUSY;
	err = start_text(stream);
	if (err)
		atomic_long_inc(&stream->claims);
	return err;
}

struct fpsample_text *fpsample_stream_as_text(struct fpsample_stream *stream)
{
	struct fpsample_text *text = fpsample_stream_text(stream);
	int err;

	if (text)
		return text;
	mutex_lock(&stream->lock);
	err = stream->text ? 0 : become_text(stream);
	mutex_unlock(&stream->lock);
	return err ? ERR_PTR(err) : stream->text;
}

int fpsample_stream_mmap(struct fpsample_stream *stream, struct vm_area_struct *vma)
{
	int err;

	if (fpsample_stream_state(stream) == FPSAMPLE_NEW)
		return -EINVAL;
	if (!atomic_long_inc_unless_negative(&stream->claims))
		return -EBUSY;
	err = fpsample_buffer_mmap(&stream->buffer, vma);
	if (err)
		atomic_long_dec(&stream->claims);
	return err;
}
