// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes the page: its markup, style and script, what it is about, and the profile, packed. */
#include <resolv.h>
#include <zlib.h>

#include "base/error.h"
#include "view/flame/page/parts.h"

/* A multiple of 3, so that the pieces of base64 join. */
#define PIECE_BYTES 768
/* So many are left unpacked. Most profiles have no more, and grep then finds any name in them. */
#define PLAIN_FRAMES 3000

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

/* With zlib and base64, which a browser undoes by itself. False for want of memory. */
static bool print_packed(FILE *out, const char *text)
{
	size_t length = strlen(text);
	uLongf size = compressBound(length);
	u8 *packed __free = xmalloc(size);
	char piece[PIECE_BYTES / 3 * 4 + 1];

	if (compress(packed, &size, (const u8 *)text, length) != Z_OK)
		return false;
	for (size_t done = 0; done < size; done += PIECE_BYTES) {
		b64_ntop(packed + done, min(size - done, (size_t)PIECE_BYTES), piece,
			 sizeof(piece));
		fprintf(out, "%s\n", piece);
	}
	return true;
}

static void add_frames(struct json_object *about, FILE *json, const struct flame *flame,
		       const struct catalogue *catalogue)
{
	const char *only = flame->comparison ? flame->comparison->options.only : NULL;
	struct json_object *plain = json_add_array(about, "frames");

	for (size_t i = 0; i < min(catalogue->list.count, (size_t)PLAIN_FRAMES); i++)
		json_object_array_add(plain, catalogue_describe(catalogue, i, only));
	fputs("\"frames\":[", json);
	for (size_t i = PLAIN_FRAMES; i < catalogue->list.count; i++) {
		struct json_object *frame __scoped(json_object_put) =
			catalogue_describe(catalogue, i, only);

		fputs(i > PLAIN_FRAMES ? "," : "", json);
		print_json(json, frame);
	}
	putc(']', json);
}

/* Fills @about, and returns the JSON that is to be packed, or NULL. The caller frees it. */
static char *describe_profile(struct json_object *about, const struct flame *flame,
			      const struct caption *caption)
{
	struct catalogue catalogue __cleanup(catalogue_clear) = {};
	char *text __free = NULL;
	size_t length;
	FILE *json = open_memstream(&text, &length);
	bool has_failed;

	if (!json)
		return NULL;
	page_add_about(about, flame, caption);
	if (flame->late)
		page_add_delays(about, flame, &catalogue);
	putc('{', json);
	page_print_weights(json, flame, &catalogue);
	putc(',', json);
	add_frames(about, json, flame, &catalogue);
	putc('}', json);
	has_failed = ferror(json);
	return fclose(json) || has_failed ? NULL : take(text);
}

int flame_draw_page(FILE *out, const struct flame *flame, const struct caption *caption)
{
	struct json_object *about __scoped(json_object_put) = json_object_new_object();
	char *profile __free = describe_profile(about, flame, caption);
	const char *end = strstr(flame_page_html, "</body>");

	fputs("<!DOCTYPE html>\n", out);
	fwrite(flame_page_html, 1, end - flame_page_html, out);
	fprintf(out, "<style>\n%s</style>\n", flame_page_css);
	fputs("<script id=\"about\" type=\"application/json\">\n", out);
	print_json(out, about);
	fputs("\n</script>\n<script id=\"packed\" type=\"text/plain\">\n", out);
	if (!profile || !print_packed(out, profile))
		return fail("cannot pack the page: out of memory");
	fprintf(out, "</script>\n<script type=\"module\">\n%s</script>\n%s", flame_page_script,
		end);
	return 0;
}
