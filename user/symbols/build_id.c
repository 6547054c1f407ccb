// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/build_id.h"

#include <elf.h>

#include "base/text.h"

#define MAX_ID_BYTES 32

struct note {
	Elf32_Nhdr header;
	char name[sizeof(ELF_NOTE_GNU)];
};

/* By its header rather than from note to note, so that it also finds the one in a raw Image. */
const char *build_id_find(const void *bytes, size_t size)
{
	for (size_t at = 0; at + sizeof(struct note) <= size; at += 4) {
		const u8 *id = (const u8 *)bytes + at + sizeof(struct note);
		char text[2 * MAX_ID_BYTES + 1] = "";
		struct note note;

		memcpy(&note, (const u8 *)bytes + at, sizeof(note));
		if (note.header.n_type != NT_GNU_BUILD_ID ||
		    note.header.n_namesz != sizeof(note.name) ||
		    memcmp(note.name, ELF_NOTE_GNU, sizeof(note.name)) ||
		    note.header.n_descsz > min((size_t)MAX_ID_BYTES, size - at - sizeof(note)))
			continue;
		for (u32 i = 0; i < note.header.n_descsz; i++)
			sprintf(text + 2 * i, "%02x", id[i]);
		return text_intern(text);
	}
	return "";
}
