// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/running.h"

#include "base/reader.h"
#include "base/text.h"
#include "event/symbol.h"
#include "symbols/build_id.h"

#define NOTES_BYTES 4096

const char *running_build_id(const char *image_name)
{
	char *module_notes __free =
		xasprintf("/sys/module/%s/notes/.note.gnu.build-id", image_name);
	struct reader *reader __scoped(reader_destroy) = reader_create(
		strcmp(image_name, KERNEL_IMAGE) ? module_notes : "/sys/kernel/notes");
	const char *notes;
	ssize_t size = reader ? reader_peek(reader, NOTES_BYTES, &notes) : -1;

	return size > 0 ? build_id_find(notes, size) : "";
}
