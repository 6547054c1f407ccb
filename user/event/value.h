/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a label says. Names come and go for days, so unlike symbols a value is counted, and is freed
 * with its last user. While it lives, equal values are the same pointer, even from two sources.
 */
#ifndef FPSTAT_EVENT_VALUE_H
#define FPSTAT_EVENT_VALUE_H

#include "base/memory.h"

struct value {
	u64 id;		  /* from event_new_id() */
	const char *name; /* clean */
};

/* Each value_get*() returns a reference, for value_put(). These two take NULL. */
const struct value *value_get(const struct value *value);
void value_put(const struct value *value);
DEFINE_SCOPED(const struct value *, value_put)

/* @text is untrusted. NULL if it is empty. */
const struct value *value_get_text(const char *text);

/* Never 0, and never the same twice. */
u64 event_new_id(void);

#endif
