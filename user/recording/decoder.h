/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns chunks back into events. */
#ifndef FPSTAT_RECORDING_DECODER_H
#define FPSTAT_RECORDING_DECODER_H

#include "event/event.h"
#include "recording/chunk.h"

#define DECODER_MALFORMED 1

struct decoder *decoder_create(void);
/* Returns 0, DECODER_MALFORMED after the events up to the fault, or -1 if @sink fails. */
int decoder_run(struct decoder *decoder, struct sections *sections, struct sink *sink);
/* The same for a chunk whose events are not wanted, but whose symbols may be. */
int decoder_skim(struct decoder *decoder, struct sections *sections);
/* For when the chunks of another recording follow. */
void decoder_forget_symbols(struct decoder *decoder);
void decoder_destroy(struct decoder *decoder);

#endif
