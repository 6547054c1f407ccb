/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How long something takes when nothing disturbs it, which differs between boards by orders of
 * magnitude. This follows the lower quartile, which stays put unless over three in four are held up.
 */
#ifndef FPSTAT_BASE_USUAL_H
#define FPSTAT_BASE_USUAL_H

#include "base/types.h"

/*
 * So many times the usual is still ordinary. A Pi's clock spans a factor of up to three, and can
 * change faster than the usual is learnt.
 */
#define ORDINARY_FACTOR 4
/* Once it has settled, the usual moves by about this fraction of itself each time. */
#define SETTLED_STEPS 64

/* All zeroes has seen nothing. */
struct usual {
	u32 ns;
	u32 seen; /* up to SETTLED_STEPS */
};

/* Three steps down for one up balance where a quarter lie below. */
static inline void usual_learn(struct usual *usual, u32 ns)
{
	u32 step_ns = usual->ns / (usual->seen + 4) + 1;

	if (!usual->seen)
		usual->ns = ns;
	else if (ns < usual->ns)
		usual->ns -= min(3 * step_ns, usual->ns - ns);
	else
		usual->ns += min(step_ns, ns - usual->ns);
	if (usual->seen < SETTLED_STEPS)
		usual->seen++;
}

#endif
