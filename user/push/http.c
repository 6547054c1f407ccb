// SPDX-License-Identifier: GPL-2.0-or-later
#include "push/http.h"

#include <curl/curl.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/error.h"
#include "base/library.h"
#include "base/text.h"
#include "version.h"

#define PROTOBUF "application/x-protobuf"
#define GZIP_WINDOW (16 + MAX_WBITS)
#define CONNECT_TIMEOUT_S 10L
#define TIMEOUT_S 60L

struct http {
	CURL *easy;
	CURLU *url;
	struct curl_slist *headers;
	const char *name;
	VECTOR(u8) response;
	char problem[CURL_ERROR_SIZE];
};

static struct {
	LIBRARY_POINTER(curl_, easy_init);
	LIBRARY_POINTER(curl_, easy_setopt);
	LIBRARY_POINTER(curl_, easy_perform);
	LIBRARY_POINTER(curl_, easy_getinfo);
	LIBRARY_POINTER(curl_, easy_cleanup);
	LIBRARY_POINTER(curl_, easy_strerror);
	LIBRARY_POINTER(curl_, slist_append);
	LIBRARY_POINTER(curl_, slist_free_all);
	LIBRARY_POINTER(curl_, url);
	LIBRARY_POINTER(curl_, url_set);
	LIBRARY_POINTER(curl_, url_get);
	LIBRARY_POINTER(curl_, url_cleanup);
	LIBRARY_POINTER(curl_, free);
} curl;

static int load_curl(void)
{
	static const struct library_function functions[] = {
		LIBRARY_FUNCTION(curl, curl_, easy_init),
		LIBRARY_FUNCTION(curl, curl_, easy_setopt),
		LIBRARY_FUNCTION(curl, curl_, easy_perform),
		LIBRARY_FUNCTION(curl, curl_, easy_getinfo),
		LIBRARY_FUNCTION(curl, curl_, easy_cleanup),
		LIBRARY_FUNCTION(curl, curl_, easy_strerror),
		LIBRARY_FUNCTION(curl, curl_, slist_append),
		LIBRARY_FUNCTION(curl, curl_, slist_free_all),
		LIBRARY_FUNCTION(curl, curl_, url),
		LIBRARY_FUNCTION(curl, curl_, url_set),
		LIBRARY_FUNCTION(curl, curl_, url_get),
		LIBRARY_FUNCTION(curl, curl_, url_cleanup),
		LIBRARY_FUNCTION(curl, curl_, free),
	};

	return library_load("libcurl.so.4", "libcurl4", functions, ARRAY_SIZE(functions));
}

/* Interned; "" if the URL has no such part. */
static const char *url_part(const struct http *http, CURLUPart part)
{
	const char *copy = "";
	char *text;

	if (!curl.url_get(http->url, part, &text, 0)) {
		copy = text_intern(text);
		curl.free(text);
	}
	return copy;
}

static bool is_loopback(const char *host)
{
	return !strcmp(host, "localhost") || !strcmp(host, "[::1]") ||
	       text_starts_with(host, "127.");
}

static int set_url(struct http *http, const struct http_options *options)
{
	char *name __free = NULL;
	const char *scheme = "";

	if (!curl.url_set(http->url, CURLUPART_URL, options->url, 0))
		scheme = url_part(http, CURLUPART_SCHEME);
	if (strcmp(scheme, "http") && strcmp(scheme, "https"))
		return fail_usage("--otlp takes a URL such as https://collector.example:4318");
	if (*url_part(http, CURLUPART_USER) || *url_part(http, CURLUPART_PASSWORD))
		return fail_usage(
			"anyone can see a password in a command line; put 'Authorization: Basic ...' in a file, and give that to --headers");
	if (!strcmp(url_part(http, CURLUPART_PATH), "/"))
		curl.url_set(http->url, CURLUPART_PATH, options->default_path, 0);
	name = xstrdup(url_part(http, CURLUPART_URL));
	name[strcspn(name, "?#")] = '\0';
	http->name = text_intern(name);
	if (options->headers->lines.count && !strcmp(scheme, "http") &&
	    !is_loopback(url_part(http, CURLUPART_HOST)))
		notice("%s is not encrypted, so the headers can be read on their way; use https",
		       http->name);
	return 0;
}

static size_t take_response(const char *bytes, size_t one, size_t size, void *context)
{
	struct http *http = context;

	if (!size || http->response.count + size > HTTP_MAX_RESPONSE_BYTES)
		return 0;
	vector_reserve(&http->response, http->response.count + size);
	memcpy(http->response.items + http->response.count, bytes, size);
	http->response.count += size;
	return size;
}

static void add_header(struct http *http, const char *line)
{
	http->headers = curl.slist_append(http->headers, line);
}

/* By default libcurl verifies both the certificate and its name, and follows no redirection. */
static int set_options(struct http *http, const struct http_options *options)
{
	CURL *easy = http->easy;

	add_header(http, "Content-Type: " PROTOBUF);
	add_header(http, "Content-Encoding: gzip");
	add_header(http, "Expect:");
	vector_for_each(line, &options->headers->lines)
		add_header(http, *line);
	if (curl.easy_setopt(easy, CURLOPT_CURLU, http->url) ||
	    curl.easy_setopt(easy, CURLOPT_HTTPHEADER, http->headers) ||
	    curl.easy_setopt(easy, CURLOPT_USERAGENT, "fpstat/" FPSAMPLE_VERSION) ||
	    curl.easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S) ||
	    curl.easy_setopt(easy, CURLOPT_TIMEOUT, TIMEOUT_S) ||
	    curl.easy_setopt(easy, CURLOPT_ERRORBUFFER, http->problem) ||
	    curl.easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_response) ||
	    curl.easy_setopt(easy, CURLOPT_WRITEDATA, http) ||
	    (options->ca_file && (curl.easy_setopt(easy, CURLOPT_CAINFO, options->ca_file) ||
				  curl.easy_setopt(easy, CURLOPT_CAPATH, NULL))))
		return fail("this libcurl refuses an option; install Debian's libcurl4");
	return 0;
}

struct http *http_create(const struct http_options *options)
{
	struct http *http;

	if (load_curl())
		return NULL;
	http = xcalloc(1, sizeof(*http));
	http->easy = curl.easy_init();
	http->url = curl.url();
	if (!http->easy || !http->url)
		fail("cannot start libcurl");
	else if (!set_url(http, options) && !set_options(http, options))
		return http;
	http_destroy(http);
	return NULL;
}

void http_destroy(struct http *http)
{
	curl.easy_cleanup(http->easy);
	curl.url_cleanup(http->url);
	curl.slist_free_all(http->headers);
	free(http->response.items);
	free(http);
}

const char *http_name(const struct http *http)
{
	return http->name;
}

/* The caller frees it. NULL without memory. */
static u8 *gzip(const void *bytes, size_t *size)
{
	z_stream stream = { .next_in = bytes, .avail_in = *size };
	u8 *packed;

	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, 8,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return NULL;
	stream.avail_out = deflateBound(&stream, *size);
	stream.next_out = packed = xmalloc(stream.avail_out);
	deflate(&stream, Z_FINISH);
	*size = stream.total_out;
	deflateEnd(&stream);
	return packed;
}

static bool may_recover(CURLcode code)
{
	switch (code) {
	case CURLE_COULDNT_RESOLVE_PROXY:
	case CURLE_COULDNT_RESOLVE_HOST:
	case CURLE_COULDNT_CONNECT:
	case CURLE_SSL_CONNECT_ERROR:
	case CURLE_OPERATION_TIMEDOUT:
	case CURLE_SEND_ERROR:
	case CURLE_RECV_ERROR:
	case CURLE_GOT_NOTHING:
	case CURLE_PARTIAL_FILE:
	case CURLE_HTTP2:
	case CURLE_HTTP2_STREAM:
		return true;
	default:
		return false;
	}
}

struct http_response http_post(struct http *http, const void *body, size_t size)
{
	struct http_response response = { .problem = "there is too little memory" };
	u8 *packed __free = gzip(body, &size);
	const char *type = NULL;
	curl_off_t seconds = 0;
	CURLcode code;

	if (!packed)
		return response;
	http->response.count = 0;
	*http->problem = '\0';
	curl.easy_setopt(http->easy, CURLOPT_POSTFIELDS, packed);
	curl.easy_setopt(http->easy, CURLOPT_POSTFIELDSIZE, (long)size);
	code = curl.easy_perform(http->easy);
	response.problem = *http->problem ? http->problem : curl.easy_strerror(code);
	response.may_recover = may_recover(code);
	response.is_too_long = code == CURLE_WRITE_ERROR;
	if (code && !response.is_too_long)
		return response;

	curl.easy_getinfo(http->easy, CURLINFO_RESPONSE_CODE, &response.status);
	curl.easy_getinfo(http->easy, CURLINFO_RETRY_AFTER, &seconds);
	curl.easy_getinfo(http->easy, CURLINFO_CONTENT_TYPE, &type);
	response.retry_after_ns =
		min(max(seconds, (curl_off_t)0), (curl_off_t)INT32_MAX) * NSEC_PER_SEC;
	response.is_protobuf = type && !strncasecmp(type, PROTOBUF, strlen(PROTOBUF));
	response.body = http->response.items;
	response.size = http->response.count;
	return response;
}
