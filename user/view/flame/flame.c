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

static u32 groups_of(const struct profile *profile)
{
	u32 groups = 0;

	for (enum group group = GROUP_FUNCTION + 1; group < GROUP_COUNT; group++)
		if (has_group(profile, group))
			groups |= GROUP_BIT(group);
	return groups;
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

static int draw(FILE *out, const struct flame *flame, bool page)
{
	struct caption caption = { .lines = { summary_system(flame->profile) } };
	int err = 0;

	caption.count = !!caption.lines[0];
	if (flame->comparison)
		add_summary(&caption, flame_before(flame), "before, ");
	add_summary(&caption, flame->profile, flame->comparison ? "after, " : "");
	if (page)
		err = flame_draw_page(out, flame, &caption);
	else
		flame_draw_svg(out, flame, &caption);
	while (caption.count)
		free(caption.lines[--caption.count]);
	return err;
}

static const char *default_title(const struct flame *flame)
{
	if (flame->comparison)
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
	settled.groups = groups_of(flame->profile);
	/* "diff -g module" judges totals, and a row of the innermost frames' modules has none. */
	if (flame->comparison)
		settled.groups &= groups_of(flame_before(flame)) & ~GROUP_BIT(GROUP_MODULE);
	if (!(settled.groups & GROUP_BIT(flame->root)))
		settled.root = GROUP_FUNCTION;
	return draw(output->file, &settled, page) ? -1 : output_commit(output);
}
