/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's own name for an address, at this moment. */
#ifndef FPSAMPLE_LOOKUP_H
#define FPSAMPLE_LOOKUP_H

#include "uapi/fpsample.h"

/* Fills in everything that follows from @lookup->address. Without a name it leaves them zero. */
int fpsample_lookup_address(struct fpsample_lookup *lookup);

#endif
