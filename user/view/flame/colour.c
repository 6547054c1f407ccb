// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/text.h"
#include "view/flame/draw.h"

const struct legend shades[SHADE_COUNT] = {
	[SHADE_KERNEL] = { "kernel", 0xf6a85f },
	[SHADE_MODULE] = { "module", 0x7fcf9f },
	[SHADE_USER] = { "user", 0x9cc7ee },
	[SHADE_MASKED] = { "interrupts off", 0xb79cf2 },
	[SHADE_HARDIRQ] = { "hard interrupt", 0xf28bb0 },
	[SHADE_UNEXPLAINED] = { "unexplained", 0x8fd6d9 },
	[SHADE_CUT] = { "stack cut or guessed", 0xb3b1a6 },
	[SHADE_UNPLACED] = { "kernel or user", 0xdcc794 },
	[SHADE_OTHER] = { NULL, 0xdde2e9 },
	[SHADE_GREW] = { "grew", 0xf0705f },
	[SHADE_SAME] = { "unchanged", 0xe9e9ec },
	[SHADE_SHRANK] = { "shrank", 0x5f9ff0 },
};

static enum shade shade_of_marker(const char *name)
{
	if (!strcmp(name, MARKER_MASKED))
		return SHADE_MASKED;
	if (!strcmp(name, MARKER_USER) || !strcmp(name, MARKER_GUEST) || !strcmp(name, MARKER_GONE))
		return SHADE_USER;
	if (!strcmp(name, MARKER_HARDIRQ) || text_starts_with(name, MARKER_IRQ) ||
	    text_starts_with(name, MARKER_IPI))
		return SHADE_HARDIRQ;
	if (!strcmp(name, MARKER_UNEXPLAINED))
		return SHADE_UNEXPLAINED;
	if (!strcmp(name, MARKER_GAP) || text_starts_with(name, MARKER_TRUNCATED))
		return SHADE_CUT;
	return SHADE_OTHER;
}

enum shade shade_of(const struct subject *subject)
{
	const struct function *function = subject->function;

	if (!function)
		return SHADE_OTHER;
	if (function->kind == SYMBOL_UNPLACED)
		return SHADE_UNPLACED;
	if (function->kind == SYMBOL_MARKER)
		return shade_of_marker(function->name);
	if (function->is_user)
		return SHADE_USER;
	return *function->module && strcmp(function->module, KERNEL_IMAGE) ? SHADE_MODULE :
									     SHADE_KERNEL;
}

static u32 blend(u32 from, u32 to, double part)
{
	u32 colour = 0;

	for (int shift = 0; shift < 24; shift += 8)
		colour |= lround((from >> shift & 0xff) * (1 - part) + (to >> shift & 0xff) * part)
			  << shift;
	return colour;
}

u32 colour_of(const struct subject *subject)
{
	double part = (XXH32(subject->name, strlen(subject->name), 0) & 0xff) / 255.0;
	enum shade shade = shade_of(subject);

	if (shade == SHADE_KERNEL)
		return blend(0xf28c55, 0xfbd476, part);
	if (shade == SHADE_MODULE || shade == SHADE_USER || shade == SHADE_UNPLACED)
		return blend(shades[shade].colour, 0xffffff, 0.35 * part);
	return shades[shade].colour;
}

u32 colour_of_change(double change)
{
	return blend(shades[SHADE_SAME].colour,
		     shades[change > 0 ? SHADE_GREW : SHADE_SHRANK].colour, sqrt(fabs(change)));
}
