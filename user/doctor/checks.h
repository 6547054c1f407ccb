/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Judges the facts: can this machine sample, and if not, what mends it? */
#ifndef FPSTAT_DOCTOR_CHECKS_H
#define FPSTAT_DOCTOR_CHECKS_H

#include "doctor/facts.h"

enum verdict {
	VERDICT_OK,
	VERDICT_SKIPPED, /* another problem is in the way */
	VERDICT_WARNING, /* sampling works all the same */
	VERDICT_PROBLEM,
};

/* Strings last as long as the program. */
struct finding {
	const char *name;
	enum verdict verdict;
	const char *detail;
	const char *remedy; /* or NULL */
};

#define NR_CHECKS 9

void checks_run(const struct facts *facts, struct finding findings[NR_CHECKS]);

#endif
