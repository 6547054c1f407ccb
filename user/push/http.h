/* SPDX-License-Identifier: GPL-2.0-or-later */
/* POSTs to one URL, over a connection that it keeps. Only this loads libcurl. */
#ifndef FPSTAT_PUSH_HTTP_H
#define FPSTAT_PUSH_HTTP_H

#include "push/headers.h"

#define HTTP_MAX_RESPONSE_BYTES (4 << 20)

struct http_options {
	const char *url;
	const char *default_path; /* for a URL that has none */
	const char *ca_file;	  /* NULL for the system's authorities */
	const struct headers *headers;
};

struct http_response {
	long status;	     /* 0 if none came */
	bool may_recover;    /* then: the network was at fault, not the settings or a certificate */
	const char *problem; /* likewise; it lasts until the next request */
	bool is_too_long;
	u64 retry_after_ns; /* 0 if the server does not say */
	bool is_protobuf;
	const u8 *body; /* lasts until the next request */
	size_t size;
};

struct http *http_create(const struct http_options *options);
void http_destroy(struct http *http);

/* In full, and without any query, which may hold a secret. */
const char *http_name(const struct http *http);
/* @body is a protobuf message, and goes gzipped. */
struct http_response http_post(struct http *http, const void *body, size_t size);

#endif
