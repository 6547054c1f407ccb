// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/flame/flame.h"

#include <fnmatch.h>

#include "base/error.h"
#include "base/output.h"
#include "base/text.h"
#include "view/flame/draw.h"
#include "view/summary.h"

#define DEFAULT_WIDTH 1200

int flame_is_page(const struct flame *flame, const char *path)
{
	if (flame->html)
		return true;
	if (path && !fnmatch("*.@(png|jpg|jpeg|pdf)", path, FNM_CASEFOLD | FNM_EXTMATCH))
		return fail_usage("cannot draw %s; end the name in .svg or .html", path);
	return path && !fnmatch("*.htm?(l)", path, FNM_CASEFOLD | FNM_EXTMATCH);
}

static bool has_group(const struct profile *profile, enum group group)
{
	vector_for_each(entry, &profile->entries)
		if (strcmp(subject_of_key(group, (*entry)->key).name, MARKER_NONE))
			return true;
	return false;
}

static void add_note(struct caption *caption, const char *note)
{
	if (note)
		caption->lines[caption->count++] = xstrdup(note);
}

static void add_summary(struct caption *caption, const struct profile *profile, const char *role)
{
	char *source __free = summary_source(profile), *losses __free = summary_losses(profile);
	char *gaps __free = summary_gaps(profile);
	u64 idle = profile->options.idle ? 0 : profile->totals.by_context[CONTEXT_IDLE];

	caption->lines[caption->count++] = xasprintf("%s%s", role, source);
	caption->lines[caption->count++] = idle ? xasprintf("%s; %.1f%% idle, not drawn", losses,
							    percent(idle, profile->totals.weight)) :
						  take(losses);
	add_note(caption, summary_storm(profile));
	add_note(caption, summary_unexplained(profile));
	add_note(caption, gaps);
	add_note(caption, gaps ? GAPS_ADVICE : NULL);
}

static void draw(FILE *out, const struct flame *flame, bool page)
{
	struct caption caption = { .lines = { summary_system(flame->profile) } };

	caption.count = !!caption.lines[0];
	if (flame->before)
		add_summary(&caption, flame->before, "before, ");
	add_summary(&caption, flame->profile, flame->before ? "after, " : "");
	(page ? flame_draw_page : flame_draw_svg)(out, flame, &caption);
	while (caption.count)
		free(caption.lines[--caption.count]);
}

static const char *default_title(const struct flame *flame)
{
	if (flame->before)
		return "What changed";
	return flame->profile->options.off_cpu ? "Where tasks wait" : "Where the time goes";
}

int flame_save(const struct flame *flame, const char *path)
{
	struct output *output __scoped(output_destroy) = NULL;
	int page = flame_is_page(flame, path);
	struct flame settled = *flame;

	if (page < 0 || !(output = output_create(path)))
		return -1;
	settled.title = text_intern(flame->title ?: default_title(flame));
	settled.width = flame->width ?: DEFAULT_WIDTH;
	if (!has_group(flame->profile, flame->root) ||
	    (flame->before && !has_group(flame->before, flame->root)))
		settled.root = GROUP_FUNCTION;
	draw(output->file, &settled, page);
	return output_commit(output);
}
