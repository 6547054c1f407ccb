// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/unpack.h"

#include <fcntl.h>
#include <lzma.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "base/error.h"
#include "base/output.h"

#define MAX_XZ_MEMORY (256 << 20)

struct inflation {
	int fd;
	size_t room;
	u8 block[1 << 16];
};

static int flush_block(struct inflation *out, size_t size)
{
	if (size > out->room)
		return fail("it unpacks to more than any kernel holds");
	out->room -= size;
	if (write(out->fd, out->block, size) != (ssize_t)size)
		return fail_errno("cannot unpack it");
	return 0;
}

static int fail_damaged(void)
{
	return fail("it is damaged or cut short; copy it again");
}

static int inflate_gzip(const struct unpacked *in, struct inflation *out)
{
	z_stream stream __cleanup(inflateEnd) = { .next_in = (u8 *)in->bytes,
						  .avail_in = in->size };
	int status = inflateInit2(&stream, 16 + MAX_WBITS);

	while (status == Z_OK) {
		stream.next_out = out->block;
		stream.avail_out = sizeof(out->block);
		status = inflate(&stream, Z_NO_FLUSH);
		if (flush_block(out, stream.next_out - out->block))
			return -1;
	}
	return status == Z_STREAM_END ? 0 : fail_damaged();
}

static int inflate_xz(const struct unpacked *in, struct inflation *out)
{
	lzma_stream stream __cleanup(lzma_end) = { .next_in = in->bytes, .avail_in = in->size };
	lzma_ret status = lzma_stream_decoder(&stream, MAX_XZ_MEMORY, 0);

	while (status == LZMA_OK) {
		stream.next_out = out->block;
		stream.avail_out = sizeof(out->block);
		status = lzma_code(&stream, LZMA_FINISH);
		if (flush_block(out, stream.next_out - out->block))
			return -1;
	}
	return status == LZMA_STREAM_END ? 0 : fail_damaged();
}

DEFINE_SCOPED(ZSTD_DCtx *, ZSTD_freeDCtx)

static int inflate_zstd(const struct unpacked *in, struct inflation *out)
{
	ZSTD_DCtx *context __scoped(ZSTD_freeDCtx) = ZSTD_createDCtx();
	ZSTD_inBuffer from = { in->bytes, in->size, 0 };
	size_t status;

	do {
		ZSTD_outBuffer to = { out->block, sizeof(out->block), 0 };

		status = ZSTD_decompressStream(context, &to, &from);
		if (ZSTD_isError(status) || (status && !to.pos && from.pos == from.size))
			return fail_damaged();
		if (flush_block(out, to.pos))
			return -1;
	} while (status);
	return 0;
}

static const struct packing {
	const char *magic;
	int (*inflate)(const struct unpacked *in, struct inflation *out);
} packings[] = {
	{ "\x1f\x8b", inflate_gzip },
	{ "\3757zXZ", inflate_xz },
	{ "\x28\xb5\x2f\xfd", inflate_zstd },
};

/* Owns @fd, which may be the -1 of a failed call. */
static struct unpacked *map_file(int fd, size_t max_bytes)
{
	struct unpacked *file __scoped(unpacked_destroy) = xcalloc(1, sizeof(*file));
	struct stat about;
	void *bytes;

	file->fd = fd;
	if (fd < 0 || fstat(fd, &about))
		fail("%m");
	else if (!S_ISREG(about.st_mode) || !about.st_size)
		fail("it is empty, or not a file");
	else if ((u64)about.st_size > max_bytes)
		fail("it is larger than any kernel");
	else if ((bytes = mmap(NULL, about.st_size, PROT_READ, MAP_PRIVATE, fd, 0)) == MAP_FAILED)
		fail("%m");
	else
		*file = (struct unpacked){ fd, bytes, about.st_size };
	return file->bytes ? take(file) : NULL;
}

static struct unpacked *inflate_file(const struct unpacked *file, const struct packing *packing,
				     size_t max_bytes)
{
	struct inflation out = { .fd = memfd_create("unpacked", MFD_CLOEXEC), .room = max_bytes };

	if (out.fd >= 0 && packing->inflate(file, &out)) {
		close(out.fd);
		return NULL;
	}
	return map_file(out.fd, max_bytes);
}

struct unpacked *unpacked_create_from(int fd, size_t max_bytes)
{
	struct unpacked *file __scoped(unpacked_destroy) = map_file(fd, max_bytes);

	for (size_t i = 0; file && i < ARRAY_SIZE(packings); i++) {
		size_t length = strlen(packings[i].magic);

		if (file->size >= length && !memcmp(file->bytes, packings[i].magic, length))
			return inflate_file(file, &packings[i], max_bytes);
	}
	return take(file);
}

struct unpacked *unpacked_create(const char *path, size_t max_bytes)
{
	output_protect_path(path, "an input");
	return unpacked_create_from(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), max_bytes);
}

void unpacked_destroy(struct unpacked *file)
{
	if (file->bytes)
		munmap((void *)file->bytes, file->size);
	if (file->fd >= 0)
		close(file->fd);
	free(file);
}
