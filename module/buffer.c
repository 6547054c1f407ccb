// SPDX-License-Identifier: GPL-2.0-only
#include "buffer.h"

#include <linux/ktime.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "compat.h"

#define for_each_channel(channel, buffer)    \
	for ((channel) = (buffer)->channels; \
	     (channel) < (buffer)->channels + (buffer)->layout.nr_rings; (channel)++)

u32 fpsample_largest_record(const struct fpsample_config *config)
{
	u32 symbol = sizeof(struct fpsample_symbol) + FPSAMPLE_MODULE_NAME_LEN +
		     FPSAMPLE_SYMBOL_NAME_LEN;
	u32 description = config->flags & FPSAMPLE_CONFIG_TASKS ? FPSAMPLE_LARGEST_DESCRIPTION : 0;

	return max3(fpsample_largest_with_stack(config), symbol, description);
}

u64 fpsample_buffer_plan(struct fpsample_layout *layout, const struct fpsample_config *config)
{
	u64 rings_size;

	layout->nr_rings = nr_cpu_ids + 1;
	layout->tail_stride = SMP_CACHE_BYTES;
	layout->tails_size = PAGE_ALIGN(layout->nr_rings * layout->tail_stride);
	layout->rings_offset = layout->tails_size;
	layout->data_offset = SMP_CACHE_BYTES;
	layout->data_size = config->buffer_kb * SZ_1K;
	layout->ring_stride = PAGE_ALIGN(layout->data_offset + layout->data_size +
					 fpsample_largest_record(config));
	layout->period_ns = NSEC_PER_SEC / config->hz;

	rings_size = (u64)layout->nr_rings * layout->ring_stride;
	layout->rings_size = rings_size;
	return layout->tails_size + rings_size;
}

static void wake_readers(struct irq_work *work)
{
	wake_up_interruptible(container_of(work, struct fpsample_channel, wake)->readers);
}

static void mark_everything_due(struct fpsample_buffer *buffer)
{
	struct fpsample_channel *channel;

	for_each_channel(channel, buffer)
		WRITE_ONCE(channel->flushed_head, READ_ONCE(*channel->ring.shared_head));
}

/* One timer for the stream, so that the reader wakes once for all CPUs. */
static enum hrtimer_restart flush(struct hrtimer *timer)
{
	struct fpsample_buffer *buffer = container_of(timer, struct fpsample_buffer, flush);

	mark_everything_due(buffer);
	if (fpsample_buffer_is_due(buffer))
		wake_up_interruptible(&buffer->readers);
	hrtimer_forward_now(timer, buffer->flush_period);
	return HRTIMER_RESTART;
}

static void channel_init(struct fpsample_buffer *buffer, u32 index, u32 watermark_percent)
{
	const struct fpsample_layout *layout = &buffer->layout;
	struct fpsample_channel *channel = &buffer->channels[index];
	void *start = buffer->rings + (size_t)index * layout->ring_stride;

	channel->ring = (struct fpsample_ring){
		.data = start + layout->data_offset,
		.size = layout->data_size,
		.shared_head = start,
		.shared_tail = fpsample_buffer_tail(buffer, index),
		.index = index,
	};
	channel->watermark = mult_frac(layout->data_size, watermark_percent, 100);
	channel->readers = &buffer->readers;
	init_irq_work(&channel->wake, wake_readers);
}

int fpsample_buffer_init(struct fpsample_buffer *buffer, const struct fpsample_config *config)
{
	const struct fpsample_layout *layout = &buffer->layout;

	buffer->channels = kcalloc(layout->nr_rings, sizeof(*buffer->channels), GFP_KERNEL);
	if (!buffer->channels)
		return -ENOMEM;
	buffer->tails = vmalloc_user(layout->tails_size);
	if (!buffer->tails)
		goto free_channels;
	buffer->rings = vmalloc_user(layout->rings_size);
	if (!buffer->rings)
		goto free_tails;

	for (u32 i = 0; i < layout->nr_rings; i++)
		channel_init(buffer, i, config->watermark_percent);
	/* Not HARD, so that on PREEMPT_RT too it may wake the reader. */
	fpsample_hrtimer_setup(&buffer->flush, flush, HRTIMER_MODE_REL);
	buffer->flush_period = ms_to_ktime(config->wakeup_ms);
	return 0;

free_tails:
	vfree(buffer->tails);
free_channels:
	kfree(buffer->channels);
	return -ENOMEM;
}

void fpsample_buffer_deinit(struct fpsample_buffer *buffer)
{
	struct fpsample_channel *channel;

	for_each_channel(channel, buffer)
		irq_work_sync(&channel->wake);
	vfree(buffer->rings);
	vfree(buffer->tails);
	kfree(buffer->channels);
}

void fpsample_buffer_start(struct fpsample_buffer *buffer)
{
	hrtimer_start(&buffer->flush, buffer->flush_period, HRTIMER_MODE_REL);
}

void fpsample_buffer_stop(struct fpsample_buffer *buffer)
{
	struct fpsample_channel *channel;

	hrtimer_cancel(&buffer->flush);
	for_each_channel(channel, buffer)
		fpsample_ring_report_loss(&channel->ring, ktime_get_ns());
	mark_everything_due(buffer);
}

bool fpsample_buffer_is_due(const struct fpsample_buffer *buffer)
{
	const struct fpsample_channel *channel;

	for_each_channel(channel, buffer) {
		u32 tail = READ_ONCE(*channel->ring.shared_tail);

		if (READ_ONCE(*channel->ring.shared_head) - tail >= channel->watermark ||
		    (s32)(READ_ONCE(channel->flushed_head) - tail) > 0)
			return true;
	}
	return false;
}

/* A mapping holds the file open, so the memory outlives it. */
int fpsample_buffer_mmap(struct fpsample_buffer *buffer, struct vm_area_struct *vma)
{
	const struct fpsample_layout *layout = &buffer->layout;

	if (!(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	if (vma->vm_flags & VM_EXEC)
		return -EPERM;
	fpsample_vm_flags_clear(vma, VM_MAYEXEC);

	if (vma->vm_pgoff == layout->tails_offset >> PAGE_SHIFT)
		return remap_vmalloc_range(vma, buffer->tails, 0);
	if (vma->vm_pgoff != layout->rings_offset >> PAGE_SHIFT)
		return -EINVAL;
	if (vma->vm_flags & VM_WRITE)
		return -EPERM;
	fpsample_vm_flags_clear(vma, VM_MAYWRITE);
	return remap_vmalloc_range(vma, buffer->rings, 0);
}
