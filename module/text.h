/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a stream's rings as lines of text, in order of time. docs/abi.md describes the lines. */
#ifndef FPSAMPLE_TEXT_H
#define FPSAMPLE_TEXT_H

#include "buffer.h"

struct fpsample_text;

struct fpsample_text *fpsample_text_create(struct fpsample_buffer *buffer, u32 depth);
void fpsample_text_destroy(struct fpsample_text *text);

/* Never waits for a sample: returns 0 if there is none. Threads may call it at once. */
ssize_t fpsample_text_read(struct fpsample_text *text, char __user *to, size_t count);
/* Whether a read has left part of a line behind. */
bool fpsample_text_is_pending(const struct fpsample_text *text);

#endif
