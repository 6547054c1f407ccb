/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What fpstat doctor finds out about this machine. It changes nothing, and loads no module. */
#ifndef FPSTAT_DOCTOR_FACTS_H
#define FPSTAT_DOCTOR_FACTS_H

#include "base/types.h"

/* Strings are interned, and NULL where there is no such thing. */
struct facts {
	const char *machine;
	const char *release;
	int program_bits;

	const char *headers_release; /* what the running kernel's build folder is really for */
	const char *other_headers;   /* another release that has headers */

	bool module_loaded;
	bool module_installed;
	const char *module_version;
	const char *module_lacks; /* features that came after the loaded one */
	bool lacks_cgroups;	  /* the kernel does, as far as the module tells */
	int open_errno;		  /* 0 if the device opened */
	u32 abi;		  /* 0 if the module did not tell */
	bool perfmon_capable;

	bool has_kallsyms;
	bool addresses_visible;
	int kptr_restrict;
	const char *lockdown;
	u64 timer_resolution_ns;
};

void facts_gather(struct facts *facts);

#endif
