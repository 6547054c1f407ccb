/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Steps that no signal may come between. */
#ifndef FPSTAT_BASE_SIGNALS_H
#define FPSTAT_BASE_SIGNALS_H

#include <signal.h>

#include "base/memory.h"

static inline sigset_t signals_block(void)
{
	sigset_t all, usual;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &usual);
	return usual;
}

static inline void signals_restore(const sigset_t *usual)
{
	pthread_sigmask(SIG_SETMASK, usual, NULL);
}

/* This thread's signals wait until the scope ends. It leaves errno alone. */
#define guard_signals() sigset_t usual_signals_ __cleanup(signals_restore) = signals_block()

#endif
