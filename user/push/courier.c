// SPDX-License-Identifier: GPL-2.0-or-later
#include "push/courier.h"

#include <time.h>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "otlp.pb-c.h"

#define FIRST_BACKOFF_NS (500 * NSEC_PER_MSEC)
#define MAX_BACKOFF_NS (60 * NSEC_PER_SEC)
#define MAX_QUOTED 200

/* What a failure's body says, after a colon; or "". The caller frees it. */
static char *quote_status(const struct http_response *response)
{
	Otlp__Status *status = NULL;
	char *text;

	if (response->is_protobuf)
		status = otlp__status__unpack(NULL, response->size, response->body);
	if (status && status->message)
		text = xasprintf(": %.*s", MAX_QUOTED, status->message);
	else if (!response->is_protobuf && response->size)
		text = xasprintf(": %.*s", (int)min(response->size, (size_t)MAX_QUOTED),
				 (const char *)response->body);
	else
		text = xstrdup("");
	if (status)
		otlp__status__free_unpacked(status, NULL);
	text[strcspn(text, "\r\n")] = '\0';
	return text;
}

static char *describe(const struct http_response *response)
{
	char *quote __free = NULL;

	if (!response->status)
		return xstrdup(response->problem);
	if (response->is_too_long)
		return xasprintf("an answer of over %s", format_size(HTTP_MAX_RESPONSE_BYTES).text);
	quote = quote_status(response);
	return xasprintf("HTTP %ld%s", response->status, quote);
}

/* A server that refuses old profiles refuses thousands, each in other words. */
static void complain(struct courier *courier, const char *verb, const char *reason)
{
	if (courier->last_complaint != verb)
		notice("%s %s: %s", http_name(courier->http), verb, reason);
	courier->last_complaint = verb;
}

static int reject(struct courier *courier, const char *reason)
{
	complain(courier, "rejected a profile, which will not be sent again", reason);
	courier->rejected++;
	return COURIER_REJECTED;
}

static int take_success(struct courier *courier, const struct http_response *response)
{
	Otlp__Response *answer = otlp__response__unpack(NULL, response->size, response->body);
	const Otlp__PartialSuccess *partial = answer ? answer->partial_success : NULL;
	const char *message = partial && partial->error_message ? partial->error_message : "";
	char *reason __free = xasprintf("%.*s", MAX_QUOTED, *message ? message : "no reason given");
	bool is_rejected = partial && partial->rejected_profiles, has_warning = *message;

	/* A captive portal says 200 to everything. */
	if (!answer || (response->size && !response->is_protobuf)) {
		if (answer)
			otlp__response__free_unpacked(answer, NULL);
		return fail("%s answers, but not as an OTLP server does; check the URL",
			    http_name(courier->http));
	}
	otlp__response__free_unpacked(answer, NULL);
	if (is_rejected)
		return reject(courier, reason);
	if (has_warning)
		complain(courier, "warns", reason);
	else
		courier->last_complaint = NULL;
	courier->accepted++;
	return 0;
}

/* What is wrong with the settings, if that is what @status shows; then no profile is to blame. */
static const char *advice_for(long status)
{
	if (!status)
		return "check the URL and the clock, and for a private authority give --ca-file";
	if (status == 401 || status == 403 || status == 407)
		return "check the credentials in --headers or OTEL_EXPORTER_OTLP_HEADERS";
	if (status == 404 || status == 405 || status == 415 || status == 501)
		return "check the URL; a Collector needs --feature-gates=+service.profilesSupport";
	if (status < 400)
		return "give the URL that it redirects to";
	return NULL;
}

static bool is_worth_retrying(const struct http_response *response)
{
	long status = response->status;

	if (!status)
		return response->may_recover;
	return !response->is_too_long &&
	       (status == 429 || status == 502 || status == 503 || status == 504);
}

static int take_answer(struct courier *courier, const struct http_response *response)
{
	bool is_success = response->status / 100 == 2;
	char *problem __free = NULL;

	if (is_success && !response->is_too_long)
		return take_success(courier, response);
	problem = describe(response);
	if (is_success || !advice_for(response->status))
		return reject(courier, problem);
	return fail("cannot send to %s: %s; %s", http_name(courier->http), problem,
		    advice_for(response->status));
}

static void sleep_for(u64 ns)
{
	struct timespec left = { ns / NSEC_PER_SEC, ns % NSEC_PER_SEC };

	while (nanosleep(&left, &left))
		;
}

/* From half to all of @ns, so that a fleet does not come back all at once. */
static u64 jitter(u64 ns)
{
	return ns / 2 + ns / 2 / 1024 * arc4random_uniform(1024);
}

int courier_send(struct courier *courier, const void *request, size_t size)
{
	u64 start_ns = monotonic_ns(), backoff_ns = FIRST_BACKOFF_NS;

	for (;; backoff_ns = min(2 * backoff_ns, MAX_BACKOFF_NS)) {
		const struct http_response response = http_post(courier->http, request, size);
		u64 wait_ns = response.retry_after_ns ?: jitter(backoff_ns);
		char *problem __free = NULL;

		if (!is_worth_retrying(&response)) {
			if (backoff_ns != FIRST_BACKOFF_NS && response.status)
				notice("%s answers again", http_name(courier->http));
			return take_answer(courier, &response);
		}
		problem = describe(&response);
		if (monotonic_ns() - start_ns + wait_ns > courier->patience_ns)
			return fail("cannot send to %s: %s; run push again later, or with --follow",
				    http_name(courier->http), problem);
		if (backoff_ns == FIRST_BACKOFF_NS)
			notice("cannot send to %s: %s; trying again", http_name(courier->http),
			       problem);
		sleep_for(wait_ns);
	}
}
