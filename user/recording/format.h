/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recording format, which docs/recording.md describes. No value here may ever change. */
#ifndef FPSTAT_RECORDING_FORMAT_H
#define FPSTAT_RECORDING_FORMAT_H

#include "base/magic.h"
#include "base/types.h"

/* Rises only with a change that an older reader cannot skip. */
#define RECORDING_VERSION 1

#define CHUNK_MAGIC_BYTES 8
#define CHUNK_MAX_BYTES (1 << 20) /* with its header */
#define SECTION_MAX_BYTES (4 << 20)
#define MAX_SYMBOL_NUMBER (1 << 22)
#define CHUNK_MAX_VALUES (1 << 16)
/* A symbol that is still in use is written again in each run of so many chunks. */
#define EPOCH_CHUNKS 128

/* Little-endian. */
struct chunk_header {
	char magic[CHUNK_MAGIC_BYTES];
	u16 version;
	u16 kind;
	u32 sequence;
	u32 size; /* of the payload that follows */
	u32 payload_checksum;
	u32 header_checksum; /* of all that stands before it */
};
_Static_assert(sizeof(struct chunk_header) == 28, "the header has no padding");

enum chunk_kind {
	CHUNK_EVENTS = 1,
	CHUNK_END = 2,
};

enum section_kind {
	SECTION_ORIGIN = 0,
	SECTION_SYMBOLS = 1,
	SECTION_NAMES = 2,
	SECTION_EVENTS = 3,
	SECTION_RECORDS = 4,
	SECTION_TIMES = 5,
	SECTION_STATES = 6,
	SECTION_STACKS = 7,
	SECTION_FRAMES = 8,
	SECTION_VALUES = 9,
	SECTION_COUNT
};

enum section_encoding {
	ENCODING_PLAIN = 0,
	ENCODING_ZSTD = 1,
};

enum record_kind {
	/* In SECTION_SYMBOLS: */
	RECORD_IMAGE = 1,
	RECORD_SYMBOL = 2,
	/* In SECTION_RECORDS: */
	RECORD_TASK = 3,
	RECORD_STATE = 4,
	RECORD_LOSS = 5,
	RECORD_MARK = 6,
	RECORD_BINDER = 7,
	/* In SECTION_VALUES: */
	RECORD_TEXT = 8,
	RECORD_PROCESS = 9,
	/* In SECTION_RECORDS: */
	RECORD_DETAILS = 10,
	/* In RECORD_DETAILS: */
	RECORD_PART = 11,
};

enum state_kind {
	STATE_SAMPLE = 0,
	STATE_WAIT = 1,
	STATE_DELAY = 2,
	STATE_ACTOR = 3, /* of the next delay */
};

/* What SECTION_EVENTS holds. A scene is a state with a stack. */
enum entry {
	ENTRY_RECORD = 0,
	ENTRY_NEW_SCENE = 1,
	ENTRY_FIRST_SCENE = 2, /* and up: a scene that the chunk has had before */
};

/* Small differences of either sign become small numbers. */
static inline u64 zigzag(u64 difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static inline u64 unzigzag(u64 number)
{
	return number >> 1 ^ -(number & 1);
}

/* arm64 instructions are four bytes long, so an offset's low bits go to the top. */
static inline u64 pack_offset(u64 offset)
{
	return offset >> 2 | offset << 62;
}

static inline u64 unpack_offset(u64 number)
{
	return number << 2 | number >> 62;
}

#endif
