/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How "why" and "locks" both speak of actors and of what was read, in text and in JSON. */
#ifndef FPSTAT_VIEW_WHY_WORDS_H
#define FPSTAT_VIEW_WHY_WORDS_H

#include "base/json.h"
#include "profile/late.h"
#include "view/listing.h"

/* Each of these is clean text, which the caller frees. Actors must be copies, whose names are. */

/* "jackd (tid 812, priority 80)", "gzip (tid 90, nice 0)" or "[hardirq]" */
char *words_thread(const char *name, s32 tid, s8 priority);
char *words_actor(const struct actor *actor);
/* "1.203004s (03:12:45)", and the file if there are several. */
char *words_occasion(const struct coverage *coverage, const struct occasion *occasion);
/* "from its timer's deadline" */
char *words_start(const struct worst *worst);
/* What follows a part's cause: ", held by gzip (tid 90, nice 0) on cpu1", or "". */
char *words_culprit(const struct worst *worst, const struct delay_part *part);
/* What follows a holder: ": running 3.78ms, asleep 211us". NULL if nothing is known. */
char *words_doings(const u64 doing_ns[DOING_COUNT]);
/* How @next held up @actor, the one before it in a chain: "it waited behind hog (tid 7)". */
char *words_link(const struct actor *actor, const struct actor *next);

/* What a lock's holder was at, such as "asleep" or "waiting for a CPU". */
const char *words_doing(enum doing doing);
/* Why a lock of this type has no known holder. */
const char *words_no_holder(enum lock_type type);

/* Each adds lines, indented by @indent. */
void list_frames(struct listing *listing, int indent, const struct actor *actor);
/* Ends the last line with what a holder was doing, and adds its stack and who held it up. */
void list_holder(struct listing *listing, int indent, const struct actor *chain, u8 length,
		 const u64 doing_ns[DOING_COUNT]);

/* "glitch.fps: @what in 3.00s", then what was lost, and the triggers. */
void list_coverage(struct listing *listing, const struct coverage *coverage, const char *what,
		   u64 voided);

void json_add_coverage(struct json_object *object, const struct coverage *coverage, u64 voided);
void json_add_occasion(struct json_object *object, const struct occasion *occasion);
void json_add_priority(struct json_object *object, s8 priority);
/* Adds "frames" and "user_frames". */
void json_add_frames(struct json_object *object, const struct stack *stack);
void json_add_actor(struct json_object *object, const struct actor *actor);
/* The first as json_add_actor() does, with its times; the rest as "chain". */
void json_add_holder(struct json_object *object, const struct actor *chain, u8 length,
		     const u64 doing_ns[DOING_COUNT]);

#endif
