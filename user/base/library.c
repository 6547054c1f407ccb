// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

#include "base/error.h"

int library_load(const char *file, const char *package, const struct library_function *functions,
		 size_t count)
{
	void *library = dlopen(file, RTLD_LAZY), *found = library;

	for (size_t i = 0; found && i < count; i++) {
		found = dlsym(library, functions[i].name);
		memcpy(functions[i].pointer, &found, sizeof(found));
	}
	return found ? 0 : fail("%s; run 'sudo apt-get install %s'", dlerror(), package);
}
