/* SPDX-License-Identifier: GPL-2.0-only */
/* Attaches to the kernel's tracepoints by name, since few of them are exported. May sleep. */
#ifndef FPSAMPLE_PROBES_H
#define FPSAMPLE_PROBES_H

#include <linux/stringify.h>
#include <linux/types.h>

struct fpsample_probe {
	const char *tracepoint; /* NULL ends a list */
	void *function;
};

/*
 * Compiles only if @function has the tracepoint's type, which needs its <trace/events/...> header.
 * With CFI, a probe of the wrong type would stop the kernel.
 */
#define FPSAMPLE_CHECKED(name, function) \
	__builtin_choose_expr(1, function, check_trace_callback_type_##name(function))
#define FPSAMPLE_PROBE(name, function)                              \
	{                                                           \
		__stringify(name), FPSAMPLE_CHECKED(name, function) \
	}

/* Attaches all of @probes, in order, or none. */
int fpsample_probes_attach(const struct fpsample_probe *probes, void *data);
/* When it returns, none is still running. */
void fpsample_probes_detach(const struct fpsample_probe *probes, void *data);

#endif
