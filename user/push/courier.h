/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Delivers OTLP requests by the rules of its specification: what to retry, and when. */
#ifndef FPSTAT_PUSH_COURIER_H
#define FPSTAT_PUSH_COURIER_H

#include "push/http.h"

#define OTLP_PROFILES_PATH "/v1development/profiles"

/* Start with @http and @patience_ns set, and the rest zero. */
struct courier {
	struct http *http;
	u64 patience_ns; /* for one request; UINT64_MAX to try for ever */
	u64 accepted, rejected;
	/* private */
	const char *last_complaint;
};

#define COURIER_REJECTED 1

/*
 * Returns 0; or COURIER_REJECTED, after a notice, for a request that must not be sent again; or -1
 * if it is still to be sent.
 */
int courier_send(struct courier *courier, const void *request, size_t size);

#endif
