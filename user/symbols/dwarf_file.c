// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/dwarf_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "symbols/elf.h"

/* Of one file. In a forged one, many entries can share one long list. */
#define MAX_RANGES (1 << 22)

static int find_no_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			const char *path, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

static const Dwfl_Callbacks no_other_files = {
	.find_debuginfo = find_no_file,
	.section_address = dwfl_offline_section_address,
};

struct dwarf_file *dwarf_file_create(int fd, const char *name)
{
	struct dwarf_file *file __scoped(dwarf_file_destroy) = xcalloc(1, sizeof(*file));
	int own_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	GElf_Ehdr header;
	GElf_Addr bias;

	file->shared_fd = -1;
	file->session = dwfl_begin(&no_other_files);
	if (own_fd >= 0)
		file->module = dwfl_report_elf(file->session, name, name, own_fd, 0, true);
	if (!file->module) {
		fail("cannot read %s: %s", name, dwfl_errmsg(-1));
		close(own_fd);
		return NULL;
	}
	dwfl_report_end(file->session, NULL, NULL);
	file->elf = dwfl_module_getelf(file->module, &bias);
	file->relocatable = gelf_getehdr(file->elf, &header) && header.e_type == ET_REL;
	return take(file);
}

void dwarf_file_destroy(struct dwarf_file *file)
{
	free(file->units.list.items);
	dwfl_end(file->session);
	dwarf_end(file->shared);
	if (file->shared_fd >= 0)
		close(file->shared_fd);
	free(file);
}

void dwarf_ranges_add(struct dwarf_ranges *ranges, struct dwarf_file *file, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; file->ranges_read < MAX_RANGES &&
			       (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;
	     file->ranges_read++) {
		/* The linker leaves the code that it discards at 0. */
		if (start < end && (start || file->relocatable))
			*vector_add(&ranges->list) = (struct dwarf_range){ start, end, *die };
	}
}

static int by_start(const void *first, const void *second)
{
	const struct dwarf_range *a = first, *b = second;

	return compare(a->start, b->start) ?: compare(a->end, b->end);
}

void dwarf_ranges_sort(struct dwarf_ranges *ranges)
{
	vector_sort(&ranges->list, by_start);
}

Dwarf_Die *dwarf_ranges_find(const struct dwarf_ranges *ranges, u64 address)
{
	size_t next = vector_partition(range, &ranges->list, range->start <= address);
	struct dwarf_range *last = next ? &ranges->list.items[next - 1] : NULL;

	return last && address < last->end ? &last->die : NULL;
}

/* libdw would follow such a unit to its .dwo file, by whatever name it gives. */
static bool has_split_units(Dwarf *dwarf)
{
	u8 type;

	for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, &type, NULL, NULL);)
		if (type == DW_UT_skeleton || type == DW_UT_split_compile)
			return true;
	return false;
}

/* Unless it is given this file, libdw looks for it at the first reference. */
static bool load_shared(struct dwarf_file *file, open_shared_fn *open_shared, void *context)
{
	const void *id;
	const char *path;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(file->dwarf, &path, &id);
	char *build_id __free = NULL;

	if (size <= 0)
		return !size;
	build_id = build_id_format(id, size);
	file->shared_fd = open_shared(context, path, build_id);
	if (file->shared_fd >= 0)
		file->shared = dwarf_begin(file->shared_fd, DWARF_C_READ);
	if (!file->shared || dwelf_dwarf_gnu_debugaltlink(file->shared, &path, &id) ||
	    has_split_units(file->shared))
		return false;
	dwarf_setalt(file->dwarf, file->shared);
	return true;
}

bool dwarf_file_load(struct dwarf_file *file, open_shared_fn *open_shared, void *context)
{
	Dwarf_Addr bias;
	Dwarf_Die die;

	file->dwarf = dwfl_module_getdwarf(file->module, &bias);
	if (!file->dwarf || !load_shared(file, open_shared, context) ||
	    has_split_units(file->dwarf))
		return false;
	/* libdw's own search needs .debug_aranges, which Clang does not write. */
	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(file->dwarf, unit, &unit, NULL, NULL, &die, NULL);)
		if (die.addr)
			dwarf_ranges_add(&file->units, file, &die);
	dwarf_ranges_sort(&file->units);
	return file->units.list.count;
}

Dwarf_Die *dwarf_file_unit(const struct dwarf_file *file, u64 address)
{
	return dwarf_ranges_find(&file->units, address);
}
