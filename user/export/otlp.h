/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One OTLP request with one profile of CPU time. It holds names, and no address, pid or command line. */
#ifndef FPSTAT_EXPORT_OTLP_H
#define FPSTAT_EXPORT_OTLP_H

#include "base/calendar.h"
#include "export/export.h"

struct otlp_resource {
	const char *service, *host;
};

/* It goes to exporter_create() without a file. The origin must have a rate. */
extern const struct export_format otlp_export;

/* Whether another sample could take it past what servers accept. */
bool otlp_is_full(const struct exporter *exporter);
/* Returns the request, to be freed, or NULL if it has no sample to show. Call it once. */
u8 *otlp_pack(struct exporter *exporter, const struct otlp_resource *resource, struct period span,
	      size_t *size);

#endif
