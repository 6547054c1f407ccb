/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The screen of "fpstat top". */
#ifndef FPSTAT_VIEW_SCREEN_SCREEN_H
#define FPSTAT_VIEW_SCREEN_SCREEN_H

#include "view/report.h"

struct screen;

/* Whether there is a terminal for it. */
bool screen_is_possible(void);

/*
 * Takes over the terminal, and shows @profile as grouped and sorted in @report. A profile must last
 * until another is shown.
 */
struct screen *screen_create(const struct profile *profile, const struct report *report, bool live);
void screen_destroy(struct screen *screen);
DEFINE_SCOPED(struct screen *, screen_destroy)

void screen_show(struct screen *screen, const struct profile *profile);
void screen_set_cost(struct screen *screen, double percent_of_cpu);

/* Polls as readable when there are keys. */
int screen_fd(const struct screen *screen);
/* Sleeps until there may be keys. */
void screen_wait(const struct screen *screen);
/* Acts on some of the keys that have come, without waiting. False once the user has quit. */
bool screen_handle_keys(struct screen *screen);
/* A LABEL_BIT() for each that its pages show, those on the way back too. */
u32 screen_labels(const struct screen *screen);

/* Whether the user wants the profile to stand still. */
bool screen_is_paused(const struct screen *screen);

#endif
