/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sets of CPUs, as "0,2-3". */
#ifndef FPSTAT_BASE_CPUS_H
#define FPSTAT_BASE_CPUS_H

#include <sched.h>

int cpus_parse(const char *list, cpu_set_t *cpus);

#endif
