// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes the page: its markup, style and script, what it is about, and the profile, packed. */
#include <resolv.h>
#include <zlib.h>

#include "base/error.h"
#include "view/flame/page/parts.h"

/* A multiple of 3, so that the pieces of base64 join. */
#define PIECE_BYTES 768

#define EMBED(name, file)                                                                       \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" file "\"\n.byte 0\n.popsection"); \
	extern const char name[] __attribute__((visibility("hidden")))

EMBED(flame_page_html, "user/view/flame/page/page.html");
/* fpstat.mk joins these from the files in style/ and script/. */
EMBED(flame_page_css, "page.css");
EMBED(flame_page_script, "page.mjs");

/* Inside a script element, "</script" and "<!--" have a meaning even in a string. */
static void print_json(FILE *out, struct json_object *object)
{
	const char *text = json_object_to_json_string_ext(object, JSON_C_TO_STRING_PLAIN);

	for (; *text; text++) {
		if (*text == '<')
			fputs("\\u003c", out);
		else
			putc(*text, out);
	}
}

static void print_about(FILE *out, const struct flame *flame, const struct caption *caption,
			struct catalogue *catalogue)
{
	struct json_object *about __scoped(json_object_put) = json_object_new_object();

	page_add_about(about, flame, caption);
	if (flame->late)
		page_add_delays(about, flame, catalogue);
	print_json(out, about);
}

/* With zlib and base64, which a browser undoes by itself. */
static int print_packed(FILE *out, const char *text, size_t length)
{
	uLongf size = compressBound(length);
	u8 *packed __free = xmalloc(size);
	char piece[PIECE_BYTES / 3 * 4 + 1];

	if (compress(packed, &size, (const u8 *)text, length) != Z_OK)
		return fail("cannot pack the page: out of memory");
	for (size_t done = 0; done < size; done += PIECE_BYTES) {
		b64_ntop(packed + done, min(size - done, (size_t)PIECE_BYTES), piece,
			 sizeof(piece));
		fprintf(out, "%s\n", piece);
	}
	return 0;
}

static int print_profile(FILE *out, const struct flame *flame, struct catalogue *catalogue)
{
	char *text __free = NULL;
	size_t length;
	FILE *json = open_memstream(&text, &length);
	bool has_failed;

	if (!json)
		return fail("cannot pack the page: out of memory");
	putc('{', json);
	page_print_weights(json, flame, catalogue);
	fputs(",\"frames\":", json);
	catalogue_print(catalogue, json,
			flame->comparison ? flame->comparison->options.only : NULL);
	putc('}', json);
	has_failed = ferror(json);
	if (fclose(json) || has_failed)
		return fail("cannot pack the page: out of memory");
	return print_packed(out, text, length);
}

int flame_draw_page(FILE *out, const struct flame *flame, const struct caption *caption)
{
	struct catalogue catalogue __cleanup(catalogue_clear) = {};
	const char *end = strstr(flame_page_html, "</body>");

	fputs("<!DOCTYPE html>\n", out);
	fwrite(flame_page_html, 1, end - flame_page_html, out);
	fprintf(out, "<style>\n%s</style>\n", flame_page_css);
	fputs("<script id=\"about\" type=\"application/json\">\n", out);
	print_about(out, flame, caption, &catalogue);
	fputs("\n</script>\n<script id=\"packed\" type=\"text/plain\">\n", out);
	if (print_profile(out, flame, &catalogue))
		return -1;
	fprintf(out, "</script>\n<script type=\"module\">\n%s</script>\n%s", flame_page_script,
		end);
	return 0;
}
