// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/trace/printer.h"

#include "base/error.h"
#include "base/text.h"
#include "symbols/lines.h"

void printer_gap(struct printer *printer, u64 number, const struct gap *gap)
{
	struct listing *listing = &printer->listing;

	listing_line(listing, "%" PRIu64 "\t[gap: %s", number, gap_reason_names[gap->reason]);
	if (gap->address)
		listing_printf(listing, " at 0x%" PRIx64, gap->address);
	if (gap->file)
		listing_printf(listing, " in %s", text_intern(gap->file->name));
	listing_printf(listing, "]");
}

static struct file_line look_up(struct printer *printer, const struct code_file *file, u64 address)
{
	uintptr_t key = (uintptr_t)file;
	struct source_line line;
	bool added;
	struct lines **its = table_intern(&printer->lines_by_file, &key, sizeof(key),
					  sizeof(struct lines *), &added);

	if (added)
		*its = lines_create(file->fd, file->name);
	if (!*its || !lines_find(*its, address, &line))
		return (struct file_line){};
	printer->found_lines = true;
	return (struct file_line){ text_intern(line.file), line.number };
}

struct file_line printer_find_line(struct printer *printer, const struct mapping *mapping,
				   u64 address)
{
	u64 key[] = { (uintptr_t)mapping->part->file, 0 };
	struct file_line *line;
	bool added;

	if (!mapping_link_address(mapping, address, &key[1]))
		return (struct file_line){};
	line = table_intern(&printer->lines_by_address, key, sizeof(key), sizeof(*line), &added);
	if (added)
		*line = look_up(printer, mapping->part->file, key[1]);
	return *line;
}

void printer_deinit(struct printer *printer)
{
	struct lines **its;

	listing_clear(&printer->listing);
	if (printer->lines && !printer->found_lines)
		notice("found no source lines; they need the ELF files, built with -g");
	table_for_each(its, &printer->lines_by_file)
		if (*its)
			lines_destroy(*its);
	table_clear(&printer->lines_by_file);
	table_clear(&printer->lines_by_address);
	table_clear(&printer->batches);
	free(printer->line_ranges.items);
}
