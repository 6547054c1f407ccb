/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One stream of /dev/fpsample, with its rings mapped. The only door to the module. */
#ifndef FPSTAT_SOURCE_LIVE_SESSION_H
#define FPSTAT_SOURCE_LIVE_SESSION_H

#include "base/memory.h"
#include "uapi/fpsample.h"

#define DEVICE_PATH "/dev/fpsample"

struct session {
	int fd;
	u32 known_flags;	       /* to the module */
	struct fpsample_config config; /* as the module chose */
	struct fpsample_layout layout;
	char *tails;
	const char *rings;
};

static inline const char *session_ring(const struct session *session, u32 ring)
{
	return session->rings + (size_t)ring * session->layout.ring_stride;
}

/* Pairs with the release in fpsample_ring_commit(). */
static inline u32 session_head(const struct session *session, u32 ring)
{
	return __atomic_load_n((const u32 *)session_ring(session, ring), __ATOMIC_ACQUIRE);
}

/* Opens the device and checks its ABI, after loading an installed module if that is allowed. */
int session_open_device(struct fpsample_info *info);

/* What fpstat cannot do with a module that has only @flags, in interned words; or NULL. */
const char *session_missing_features(u32 flags);

struct session *session_create(const struct fpsample_config *config);
void session_destroy(struct session *session);
DEFINE_SCOPED(struct session *, session_destroy)

int session_start(struct session *session);
int session_stop(struct session *session);
/* Turns JOB records on or off, between those two. */
int session_set_jobs(struct session *session, bool enable);

/* Whether any module has come or gone since the session was created. */
bool session_saw_modules(const struct session *session);
/* Whether the kernel has a name for @lookup->address right now. */
bool session_look_up(const struct session *session, struct fpsample_lookup *lookup);

#endif
