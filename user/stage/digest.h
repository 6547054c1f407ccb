/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Takes from judged samples what a history does not need. Ticks that were on time lose their
 * lateness and the last digits of their time. An idle CPU's are added up, and so are its unexplained
 * ones, whose sum keeps the time and the lateness of the worst. No weight, stack or label changes,
 * and all other ticks that were held up pass as they are.
 */
#ifndef FPSTAT_STAGE_DIGEST_H
#define FPSTAT_STAGE_DIGEST_H

#include "event/event.h"
#include "event/origin.h"

/*
 * A sum of idle ticks never spans a multiple of IDLE_SUM_NS by the calendar of @origin, which must
 * outlive the stage. Its finish() delivers the sums so far, and may be called at any time.
 */
struct stage *digest_create(const struct origin *origin);

#endif
