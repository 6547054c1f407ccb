// SPDX-License-Identifier: GPL-2.0-only
#include "probes.h"

#include <linux/string.h>
#include <linux/tracepoint.h>

struct search {
	const char *name;
	struct tracepoint *found;
};

static void match(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

static struct tracepoint *find(const struct fpsample_probe *probe)
{
	struct search search = { .name = probe->tracepoint };

	for_each_kernel_tracepoint(match, &search);
	return search.found;
}

static void detach_first(const struct fpsample_probe *probes, size_t count, void *data)
{
	while (count--)
		tracepoint_probe_unregister(find(&probes[count]), probes[count].function, data);
	tracepoint_synchronize_unregister();
}

int fpsample_probes_attach(const struct fpsample_probe *probes, void *data)
{
	for (size_t i = 0; probes[i].tracepoint; i++) {
		struct tracepoint *tracepoint = find(&probes[i]);
		int err = -EOPNOTSUPP;

		if (tracepoint)
			err = tracepoint_probe_register(tracepoint, probes[i].function, data);
		if (err) {
			detach_first(probes, i, data);
			return err;
		}
	}
	return 0;
}

void fpsample_probes_detach(const struct fpsample_probe *probes, void *data)
{
	size_t count = 0;

	while (probes[count].tracepoint)
		count++;
	detach_first(probes, count, data);
}
