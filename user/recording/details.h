/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fields of RECORD_DETAILS, in both directions. Its actors are the scenes that come before it. */
#ifndef FPSTAT_RECORDING_DETAILS_H
#define FPSTAT_RECORDING_DETAILS_H

#include "event/delay.h"
#include "recording/bytes.h"

/* How many frames its actors have. */
size_t details_frames(const struct delay *delay);
void details_put(struct buffer *out, const struct delay *delay);
/* Shares out the actors of @draft, and adds the parts to it. Sets @fields->overrun if malformed. */
void details_read(struct cursor *fields, struct delay_draft *draft, struct delay *delay);

#endif
