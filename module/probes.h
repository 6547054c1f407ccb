/* SPDX-License-Identifier: GPL-2.0-only */
/* Attaches to the kernel's tracepoints by name, since few of them are exported. May sleep. */
#ifndef FPSAMPLE_PROBES_H
#define FPSAMPLE_PROBES_H

#include <linux/types.h>

struct fpsample_probe {
	const char *tracepoint; /* NULL ends a list */
	void *function;
};

/* Attaches all of @probes, in order, or none. */
int fpsample_probes_attach(const struct fpsample_probe *probes, void *data);
/* When it returns, none is still running. */
void fpsample_probes_detach(const struct fpsample_probe *probes, void *data);

#endif
