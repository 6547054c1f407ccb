// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The file is the functions, the runs, the images, the identity and a trailer, in that order. A run
 * is a few functions that adjoin, and is what one read brings in.
 */
#include "symbols/kernel_index.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/descriptor.h"

/* Change it with the format, and with the rules that choose a function's name and size. */
#define INDEX_MAGIC "fpsyms1"
#define RUN_BYTES 768
#define MAX_INDEX_BYTES (256 << 20)

struct stored_function {
	u32 size;
	u16 twin;
	u16 name_size; /* the name follows, and this counts its NUL */
};

struct stored_run {
	u32 offset, size; /* of its code, from its image's base */
	u32 position;	  /* of its functions in the file */
	u16 bytes;
	u16 image;
};

struct stored_image {
	u32 has_base; /* struct image has one, which is @base_offset below the layout's */
	u32 base_offset;
	char build_id[128];
};

struct trailer {
	u32 nr_runs;
	u32 identity_size;
	char magic[sizeof(INDEX_MAGIC)];
	u64 checksum; /* of all that comes before it */
};

struct found {
	const struct symbol *symbol;
	const struct found *next;
};

struct run {
	u64 start;
	struct stored_run stored;
	const struct found *found;
};

struct kernel_index {
	int fd;
	VECTOR(struct run) runs; /* by address */
	const struct image **images;
	struct arena found;
};

struct index_writer {
	FILE *file;
	u32 position;
	XXH3_state_t checksum;
	VECTOR(struct stored_run) runs;
};

static void put(struct index_writer *writer, const void *bytes, size_t size)
{
	fwrite(bytes, 1, size, writer->file);
	XXH3_64bits_update(&writer->checksum, bytes, size);
	writer->position += size;
}

static bool put_function(struct index_writer *writer, const struct symbol *function, u16 image,
			 u64 offset)
{
	struct stored_run *run =
		writer->runs.count ? &writer->runs.items[writer->runs.count - 1] : NULL;
	size_t name_size = strlen(function->name) + 1;
	const struct stored_function stored = { function->size, function->twin, name_size };
	size_t bytes = sizeof(stored) + name_size;

	if (offset > UINT32_MAX - function->size || bytes > RUN_BYTES)
		return false;
	if (!run || run->image != image || run->offset + run->size != offset ||
	    run->bytes + bytes > RUN_BYTES) {
		run = vector_add(&writer->runs);
		*run = (struct stored_run){ offset, 0, writer->position, 0, image };
	}
	run->size += function->size;
	run->bytes += bytes;
	put(writer, &stored, sizeof(stored));
	put(writer, function->name, name_size);
	return true;
}

static bool put_functions(struct index_writer *writer, struct symtab *symtab, u16 image, u64 base)
{
	struct symbol function;

	for (size_t i = 0; symtab && symtab_describe_nth(symtab, i, &function); i++)
		if (!put_function(writer, &function, image, function.start - base))
			return false;
	return true;
}

static bool put_image(struct index_writer *writer, const struct symtab *symtab, u64 base)
{
	struct stored_image stored = {};

	if (symtab) {
		const struct image *image = symtab->image;

		if (strlen(image->build_id) >= sizeof(stored.build_id) ||
		    (image->base && base - image->base > UINT32_MAX))
			return false;
		strcpy(stored.build_id, image->build_id);
		stored.has_base = image->base != 0;
		stored.base_offset = image->base ? base - image->base : 0;
	}
	put(writer, &stored, sizeof(stored));
	return true;
}

static bool put_all(struct index_writer *writer, struct kallsyms *kallsyms,
		    const struct kernel_layout *layout)
{
	struct trailer trailer = { .identity_size = strlen(layout->identity),
				   .magic = INDEX_MAGIC };

	vector_for_each(image, &layout->images)
		if (!put_functions(writer, kallsyms_image(kallsyms, image->name),
				   image - layout->images.items, image->base))
			return false;
	vector_for_each(run, &writer->runs)
		put(writer, run, sizeof(*run));
	vector_for_each(image, &layout->images)
		if (!put_image(writer, kallsyms_image(kallsyms, image->name), image->base))
			return false;
	put(writer, layout->identity, trailer.identity_size);
	trailer.nr_runs = writer->runs.count;
	put(writer, &trailer, offsetof(struct trailer, checksum));
	trailer.checksum = XXH3_64bits_digest(&writer->checksum);
	put(writer, &trailer.checksum, sizeof(trailer.checksum));
	return !ferror(writer->file);
}

bool kernel_index_write(int fd, struct kallsyms *kallsyms, const struct kernel_layout *layout)
{
	struct index_writer writer = { .file = fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "w") };
	bool is_whole;

	if (!writer.file)
		return false;
	XXH3_64bits_reset(&writer.checksum);
	is_whole = put_all(&writer, kallsyms, layout);
	free(writer.runs.items);
	return !fclose(writer.file) && is_whole;
}

static bool has_checksum(int fd, u64 size, u64 wanted)
{
	XXH3_state_t checksum;
	char bytes[16 << 10];

	XXH3_64bits_reset(&checksum);
	for (u64 at = 0, count; at < size; at += count) {
		count = min(size - at, (u64)sizeof(bytes));
		if (!read_at(fd, bytes, count, at))
			return false;
		XXH3_64bits_update(&checksum, bytes, count);
	}
	return XXH3_64bits_digest(&checksum) == wanted;
}

static bool take_images(struct kernel_index *index, const struct stored_image *stored,
			const struct kernel_layout *layout)
{
	index->images = xcalloc(layout->images.count, sizeof(struct image *));
	for (size_t i = 0; i < layout->images.count; i++, stored++) {
		const struct loaded_image *image = &layout->images.items[i];

		if (!memchr(stored->build_id, 0, sizeof(stored->build_id)))
			return false;
		index->images[i] =
			image_intern(image->name, stored->build_id,
				     stored->has_base ? image->base - stored->base_offset : 0);
	}
	return true;
}

static int by_start(const void *first, const void *second)
{
	const struct run *a = first, *b = second;

	return compare(a->start, b->start);
}

static bool take_runs(struct kernel_index *index, const struct stored_run *stored, u32 count,
		      const struct kernel_layout *layout)
{
	vector_reserve(&index->runs, count);
	for (; count--; stored++) {
		if (stored->image >= layout->images.count || stored->bytes > RUN_BYTES)
			return false;
		*vector_add(&index->runs) = (struct run){
			.start = layout->images.items[stored->image].base + stored->offset,
			.stored = *stored,
		};
	}
	vector_sort(&index->runs, by_start);
	return true;
}

/* The runs, the images and the identity, which end at @end. */
static bool read_tables(struct kernel_index *index, const struct trailer *trailer, u64 end,
			const struct kernel_layout *layout)
{
	u64 images_at = (u64)trailer->nr_runs * sizeof(struct stored_run);
	u64 identity_at = images_at + layout->images.count * sizeof(struct stored_image);
	u64 size = identity_at + trailer->identity_size;
	void *tables __free = NULL;

	if (size > end || trailer->identity_size != strlen(layout->identity))
		return false;
	tables = xmalloc(size);
	return read_at(index->fd, tables, size, end - size) &&
	       !memcmp((char *)tables + identity_at, layout->identity, trailer->identity_size) &&
	       take_images(index, (void *)((char *)tables + images_at), layout) &&
	       take_runs(index, tables, trailer->nr_runs, layout);
}

struct kernel_index *kernel_index_create(int fd, const struct kernel_layout *layout)
{
	struct kernel_index *index __scoped(kernel_index_destroy) = xcalloc(1, sizeof(*index));
	struct trailer trailer;
	struct stat status;
	u64 end;

	index->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (fstat(index->fd, &status) || status.st_size < (off_t)sizeof(trailer) ||
	    status.st_size > MAX_INDEX_BYTES)
		return NULL;
	end = status.st_size - sizeof(trailer);
	if (!read_at(fd, &trailer, sizeof(trailer), end) ||
	    memcmp(trailer.magic, INDEX_MAGIC, sizeof(trailer.magic)) ||
	    !has_checksum(fd, end + offsetof(struct trailer, checksum), trailer.checksum))
		return NULL;
	return read_tables(index, &trailer, end, layout) ? take(index) : NULL;
}

void kernel_index_destroy(struct kernel_index *index)
{
	close_scoped(&index->fd);
	free(index->runs.items);
	free(index->images);
	arena_clear(&index->found);
	free(index);
}

static const struct symbol *read_function(const struct kernel_index *index, const struct run *run,
					  u64 address)
{
	struct stored_function stored;
	char bytes[RUN_BYTES + 1];
	u64 start = run->start;

	if (!read_at(index->fd, bytes, run->stored.bytes, run->stored.position))
		return NULL;
	bytes[run->stored.bytes] = '\0';
	for (size_t at = 0; at + sizeof(stored) < run->stored.bytes; at += stored.name_size) {
		memcpy(&stored, bytes + at, sizeof(stored));
		at += sizeof(stored);
		if (address - start < stored.size)
			return symbol_intern(&(struct symbol){
				.name = bytes + at,
				.image = index->images[run->stored.image],
				.start = start,
				.size = stored.size,
				.twin = stored.twin,
				.kind = SYMBOL_KERNEL,
			});
		start += stored.size;
	}
	return NULL;
}

const struct symbol *kernel_index_find(struct kernel_index *index, u64 address)
{
	size_t next = vector_partition(run, &index->runs, run->start <= address);
	struct run *run = next ? &index->runs.items[next - 1] : NULL;
	const struct symbol *symbol;
	struct found *added;

	if (!run || address - run->start >= run->stored.size)
		return NULL;
	for (const struct found *found = run->found; found; found = found->next)
		if (address - found->symbol->start < found->symbol->size)
			return found->symbol;

	symbol = read_function(index, run, address);
	if (!symbol)
		return NULL;
	added = arena_alloc(&index->found, sizeof(*added));
	*added = (struct found){ symbol, run->found };
	run->found = added;
	return symbol;
}

void kernel_index_forget_image(struct kernel_index *index, const char *image_name)
{
	size_t kept = 0;

	vector_for_each(run, &index->runs)
		if (strcmp(index->images[run->stored.image]->name, image_name))
			index->runs.items[kept++] = *run;
	index->runs.count = kept;
}
