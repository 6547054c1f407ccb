// SPDX-License-Identifier: GPL-2.0-only
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "settings.h"

#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/of.h>
#include <linux/sizes.h>

#include "sampler.h"

#define KNOWN_FLAGS                                                                  \
	(FPSAMPLE_CONFIG_IRQS | FPSAMPLE_CONFIG_WAITS | FPSAMPLE_CONFIG_MODULES |    \
	 FPSAMPLE_CONFIG_CAUSES | FPSAMPLE_CONFIG_OWN_PIDS | FPSAMPLE_CONFIG_TASKS | \
	 FPSAMPLE_CONFIG_JOBS | FPSAMPLE_CONFIG_USER | FPSAMPLE_CONFIG_STEPS |       \
	 (IS_ENABLED(CONFIG_CGROUPS) ? FPSAMPLE_CONFIG_CGROUPS : 0))
#define MAX_STREAMS 8
#define MAX_TOTAL_HZ 50000

struct setting {
	const char *name;
	const char *property; /* in the device tree */
	u32 min, max;
	u32 value; /* the default */
	bool is_parameter;
};

static struct setting hz = { "hz", "hz", 1, 25000, 997 };
static struct setting depth = { "depth", "depth", 2, 1024, 127 };
static struct setting buffer_kb = { "buffer_kb", "buffer-kb", 4, SZ_64K, 0 };
static const struct setting wakeup_ms = { "wakeup_ms", NULL, 1, 10000, 100 };
static const struct setting watermark_percent = { "watermark_percent", NULL, 1, 70, 50 };

static DEFINE_MUTEX(quota_lock);
static u32 total_streams, total_hz;
static u64 total_bytes;

static bool allows(const struct setting *setting, u32 value)
{
	return value >= setting->min && value <= setting->max;
}

static int parameter_set(const char *text, const struct kernel_param *parameter)
{
	struct setting *setting = parameter->arg;
	u32 value;

	if (kstrtou32(text, 10, &value) || !allows(setting, value)) {
		pr_err("%s must be a number from %u to %u\n", setting->name, setting->min,
		       setting->max);
		return -EINVAL;
	}
	setting->value = value;
	setting->is_parameter = true;
	return 0;
}

static int parameter_get(char *text, const struct kernel_param *parameter)
{
	const struct setting *setting = parameter->arg;

	return sysfs_emit(text, "%u\n", setting->value);
}

static const struct kernel_param_ops parameter_ops = { .set = parameter_set, .get = parameter_get };

module_param_cb(hz, &parameter_ops, &hz, 0444);
MODULE_PARM_DESC(hz, "Samples a second on each CPU, 1 to 25000 (997)");
module_param_cb(depth, &parameter_ops, &depth, 0444);
MODULE_PARM_DESC(depth,
		 "Most words in a stack (the PC, x30 and return addresses), 2 to 1024 (127)");
module_param_cb(buffer_kb, &parameter_ops, &buffer_kb, 0444);
MODULE_PARM_DESC(buffer_kb, "KiB in each CPU's ring, 4 to 65536 (from the rate)");

/* No driver binds to the node. The table is what makes udev load the module at boot. */
static const struct of_device_id node_ids[] = { { .compatible = "fpsample,sampler" }, {} };
MODULE_DEVICE_TABLE(of, node_ids);

static void read_property(struct setting *setting, const struct device_node *node)
{
	u32 value;

	if (setting->is_parameter || !of_find_property(node, setting->property, NULL))
		return;
	/* Zero is how the overlay leaves a setting alone. */
	if (of_property_read_u32(node, setting->property, &value) ||
	    (value && !allows(setting, value)))
		pr_warn("ignoring %s in the device tree: it must be a number from %u to %u\n",
			setting->name, setting->min, setting->max);
	else if (value)
		setting->value = value;
}

void fpsample_settings_init(void)
{
	struct device_node *node = of_find_matching_node(NULL, node_ids);

	if (of_device_is_available(node)) {
		read_property(&hz, node);
		read_property(&depth, node);
		read_property(&buffer_kb, node);
	}
	of_node_put(node);
}

static u64 max_total_bytes(void)
{
	return min_t(u64, SZ_512M, (u64)totalram_pages() * PAGE_SIZE / 8);
}

void fpsample_settings_describe(struct fpsample_info *info)
{
	*info = (struct fpsample_info){
		.abi = FPSAMPLE_ABI,
		.flags = KNOWN_FLAGS,
		.default_hz = hz.value,
		.default_depth = depth.value,
		.default_buffer_kb = buffer_kb.value,
		.max_hz = hz.max,
		.max_depth = depth.max,
		.max_buffer_kb = buffer_kb.max,
		.max_streams = MAX_STREAMS,
		.max_total_hz = MAX_TOTAL_HZ,
		.max_total_kb = max_total_bytes() / SZ_1K,
	};
}

static __printf(3, 4) int refuse(struct fpsample_config *config, int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(config->refusal, sizeof(config->refusal), format, args);
	va_end(args);
	return err;
}

static int complete_setting(struct fpsample_config *config, u32 *value,
			    const struct setting *setting)
{
	if (*value && !allows(setting, *value))
		return refuse(config, -EINVAL, "%s must be from %u to %u, not %u", setting->name,
			      setting->min, setting->max, *value);
	*value = *value ?: setting->value;
	return 0;
}

static int complete_cpus(struct fpsample_config *config)
{
	bool all = !memchr_inv(config->cpus, 0, sizeof(config->cpus));

	for (unsigned int cpu = 0; cpu < BITS_PER_TYPE(config->cpus); cpu++) {
		bool exists = cpu < nr_cpu_ids && cpu_possible(cpu);

		if (all && exists)
			config->cpus[cpu / 64] |= BIT_ULL(cpu % 64);
		else if (!exists && fpsample_config_has_cpu(config, cpu))
			return refuse(config, -EINVAL, "there is no CPU %u", cpu);
	}
	return 0;
}

/* Two seconds of ordinary stacks, but small enough to leave memory for other streams. */
static u32 default_buffer_kb(const struct fpsample_config *config)
{
	bool follows_switches = config->flags & (FPSAMPLE_CONFIG_WAITS | FPSAMPLE_CONFIG_STEPS);
	u32 wanted_kb = follows_switches ? SZ_4K : config->hz / 2;
	u32 fair_kb = max_total_bytes() / SZ_1K / (nr_cpu_ids + 1) / 4;

	return min_t(u32, clamp_t(u32, wanted_kb, 256, SZ_4K), rounddown_pow_of_two(fair_kb | 1));
}

int fpsample_config_complete(struct fpsample_config *config)
{
	const struct {
		u32 *value;
		const struct setting *setting;
	} fields[] = {
		{ &config->hz, &hz },
		{ &config->depth, &depth },
		{ &config->buffer_kb, &buffer_kb },
		{ &config->wakeup_ms, &wakeup_ms },
		{ &config->watermark_percent, &watermark_percent },
	};
	u32 least_kb;
	int err;

	memset(config->refusal, 0, sizeof(config->refusal));
	if (config->flags & ~KNOWN_FLAGS & FPSAMPLE_CONFIG_CGROUPS)
		return refuse(config, -EINVAL, "this kernel was built without cgroups");
	if (config->flags & ~KNOWN_FLAGS || config->reserved)
		return refuse(config, -EINVAL, "unknown flags or reserved bits are set");
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		err = complete_setting(config, fields[i].value, fields[i].setting);
		if (err)
			return err;
	}
	err = complete_cpus(config);
	if (err)
		return err;

	least_kb = DIV_ROUND_UP(4 * fpsample_largest_record(config), SZ_1K);
	config->buffer_kb = config->buffer_kb ?: default_buffer_kb(config);
	config->buffer_kb = roundup_pow_of_two(max(config->buffer_kb, least_kb));
	return 0;
}

int fpsample_quota_get(struct fpsample_config *config, u64 bytes)
{
	int err = 0;

	mutex_lock(&quota_lock);
	if (total_streams == MAX_STREAMS) {
		err = refuse(config, -EUSERS, "the limit of %u readers is reached; end one",
			     MAX_STREAMS);
	} else if (total_hz + config->hz > MAX_TOTAL_HZ) {
		err = refuse(config, -EUSERS,
			     "other readers leave only %u of %u Hz; lower the rate or end one",
			     MAX_TOTAL_HZ - total_hz, MAX_TOTAL_HZ);
	} else if (total_bytes + bytes > max_total_bytes()) {
		err = refuse(
			config, -ENOMEM,
			"the rings need %llu KiB, and all readers may have %llu; lower buffer_kb",
			bytes / SZ_1K, max_total_bytes() / SZ_1K);
	} else {
		total_streams++;
		total_hz += config->hz;
		total_bytes += bytes;
	}
	mutex_unlock(&quota_lock);
	return err;
}

void fpsample_quota_put(const struct fpsample_config *config, u64 bytes)
{
	mutex_lock(&quota_lock);
	total_streams--;
	total_hz -= config->hz;
	total_bytes -= bytes;
	mutex_unlock(&quota_lock);
}
