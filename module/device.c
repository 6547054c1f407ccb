// SPDX-License-Identifier: GPL-2.0-only
#include "device.h"

#include <linux/capability.h>
#include <linux/compat.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/security.h>
#include <linux/uaccess.h>

#include "lookup.h"
#include "settings.h"
#include "stream.h"

static int device_open(struct inode *inode, struct file *file)
{
	int err;

	/* Samples reveal kernel addresses, so the gates are perf's. */
	if (!perfmon_capable())
		return -EPERM;
	err = security_locked_down(LOCKDOWN_PERF);
	if (err)
		return err;
	file->private_data = fpsample_stream_create();
	return file->private_data ? stream_open(inode, file) : -ENOMEM;
}

static int device_release(struct inode *inode, struct file *file)
{
	fpsample_stream_destroy(file->private_data);
	return 0;
}

static __poll_t poll_events(const struct fpsample_stream *stream)
{
	enum fpsample_state state = fpsample_stream_state(stream);
	const struct fpsample_text *text = fpsample_stream_text(stream);
	__poll_t events = state == FPSAMPLE_STOPPED ? EPOLLHUP : 0;

	if (fpsample_buffer_is_due(&stream->buffer) || (text && fpsample_text_is_pending(text)))
		events |= EPOLLIN | EPOLLRDNORM;
	return events;
}

static ssize_t device_read(struct file *file, char __user *to, size_t count, loff_t *position)
{
	struct fpsample_stream *stream = file->private_data;
	struct fpsample_text *text = fpsample_stream_as_text(stream);

	if (IS_ERR(text))
		return PTR_ERR(text);
	for (;;) {
		/* Before the read, so that the last records are not taken for the end. */
		bool stopped = fpsample_stream_state(stream) == FPSAMPLE_STOPPED;
		ssize_t done = fpsample_text_read(text, to, count);

		if (done || stopped || !count)
			return done;
		if (file->f_flags & O_NONBLOCK)
			return -EAGAIN;
		if (wait_event_interruptible(stream->buffer.readers, poll_events(stream)))
			return -ERESTARTSYS;
	}
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct fpsample_stream *stream = file->private_data;

	poll_wait(file, &stream->buffer.readers, table);
	if (fpsample_stream_state(stream) == FPSAMPLE_NEW &&
	    IS_ERR(fpsample_stream_as_text(stream)))
		return EPOLLERR;
	return poll_events(stream);
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	return fpsample_stream_mmap(file->private_data, vma);
}

union request {
	u32 size;
	struct fpsample_info info;
	struct fpsample_config config;
	struct fpsample_layout layout;
	struct fpsample_lookup lookup;
	struct fpsample_jobs jobs;
};

static int get_info(struct fpsample_stream *stream, union request *request)
{
	fpsample_settings_describe(&request->info);
	return 0;
}

static int configure(struct fpsample_stream *stream, union request *request)
{
	return fpsample_stream_configure(stream, &request->config);
}

static int get_layout(struct fpsample_stream *stream, union request *request)
{
	return fpsample_stream_get_layout(stream, &request->layout);
}

static int look_up(struct fpsample_stream *stream, union request *request)
{
	return fpsample_lookup_address(&request->lookup);
}

static int tell_jobs(struct fpsample_stream *stream, union request *request)
{
	if (request->jobs.enable > 1)
		return -EINVAL;
	return fpsample_stream_tell_jobs(stream, request->jobs.enable);
}

/* Copies a request of any size in, and the answer out, also when it is a refusal. */
static int serve(struct fpsample_stream *stream, u32 __user *argument, u32 known_size,
		 int (*answer)(struct fpsample_stream *, union request *))
{
	union request request;
	u32 size;
	int err;

	if (get_user(size, argument))
		return -EFAULT;
	if (size < sizeof(u64) || size > PAGE_SIZE)
		return size > PAGE_SIZE ? -E2BIG : -EINVAL;
	err = copy_struct_from_user(&request, known_size, argument, size);
	if (err)
		return err;
	err = answer(stream, &request);
	request.size = min(size, known_size);
	return copy_to_user(argument, &request, request.size) ? -EFAULT : err;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct fpsample_stream *stream = file->private_data;
	u32 __user *request = (u32 __user *)argument;

	switch (command) {
	case FPSAMPLE_IOC_INFO:
		return serve(stream, request, sizeof(struct fpsample_info), get_info);
	case FPSAMPLE_IOC_CONFIGURE:
		return serve(stream, request, sizeof(struct fpsample_config), configure);
	case FPSAMPLE_IOC_LAYOUT:
		return serve(stream, request, sizeof(struct fpsample_layout), get_layout);
	case FPSAMPLE_IOC_LOOKUP:
		return serve(stream, request, sizeof(struct fpsample_lookup), look_up);
	case FPSAMPLE_IOC_JOBS:
		return serve(stream, request, sizeof(struct fpsample_jobs), tell_jobs);
	case FPSAMPLE_IOC_START:
		return argument ? -EINVAL : fpsample_stream_start(stream);
	case FPSAMPLE_IOC_STOP:
		return argument ? -EINVAL : fpsample_stream_stop(stream);
	default:
		return -ENOTTY;
	}
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.read = device_read,
	.poll = device_poll,
	.mmap = device_mmap,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

struct miscdevice fpsample_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "fpsample",
	.fops = &device_operations,
	.mode = 0600,
};
