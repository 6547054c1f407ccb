// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/perf_map.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptor.h"
#include "event/demangle.h"
#include "symbols/untrusted.h"

/* In a map's life, rewrites included. One that goes beyond this names nothing more. */
#define MAX_READ_BYTES (128 << 20)
/* Of memory, for one map and for all. Beyond them, a line only takes away the names it covers. */
#define MAX_KEPT_BYTES (32 << 20)
#define MAX_KEPT_BYTES_IN_ALL (128 << 20)
#define CHUNK_BYTES (32 << 10)
/* A file's times come from a clock that is up to a tick behind. */
#define CLOCK_LAG_NS (20 * NSEC_PER_MSEC)
/* What malloc() and tsearch() add to a range. */
#define NODE_BYTES 48

struct span {
	u64 start, end;
};

/* What later lines have left of a line. */
struct range {
	struct span span;
	u64 function_start;
	u32 function_size;
	const struct symbol *symbol; /* once it was found */
	char name[];
};

/* Some bytes of the file, by which to tell that it was only added to. */
struct landmark {
	char bytes[64];
};

struct perf_map {
	struct perf_map_owner owner;
	char path[32];
	void *ranges; /* a tsearch() tree; none overlaps another */
	size_t kept_bytes;
	u64 read_bytes;
	struct stat seen;
	off_t offset;	   /* of the first byte that is not dealt with */
	bool in_long_line; /* whose start is dealt with */
	struct landmark head, tail;
};

static size_t kept_bytes_in_all;

static int by_address(const void *first, const void *second)
{
	const struct span *a = first, *b = second;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static struct range *find_overlap(const struct perf_map *map, struct span span)
{
	struct range **node = tfind(&span, &map->ranges, by_address);

	return node ? *node : NULL;
}

static size_t range_bytes(const char *name)
{
	return NODE_BYTES + sizeof(struct range) + strlen(name) + 1;
}

static void add_range(struct perf_map *map, const struct range *model, const char *name)
{
	size_t bytes = range_bytes(name);
	struct range *range;

	if (map->kept_bytes + bytes > MAX_KEPT_BYTES ||
	    kept_bytes_in_all + bytes > MAX_KEPT_BYTES_IN_ALL)
		return;
	range = xmalloc(bytes - NODE_BYTES);
	*range = *model;
	memcpy(range->name, name, strlen(name) + 1);
	if (!tsearch(range, &map->ranges, by_address)) {
		free(range);
		return;
	}
	map->kept_bytes += bytes;
	kept_bytes_in_all += bytes;
}

static void remove_range(struct perf_map *map, struct range *range)
{
	tdelete(range, &map->ranges, by_address);
	map->kept_bytes -= range_bytes(range->name);
	kept_bytes_in_all -= range_bytes(range->name);
	free(range);
}

static void uncover(struct perf_map *map, struct span span)
{
	for (struct range *old; (old = find_overlap(map, span));) {
		struct range rest = *old;

		rest.span.start = span.end;
		if (old->span.start < span.start) {
			old->span.end = span.start;
			if (rest.span.start < rest.span.end)
				add_range(map, &rest, old->name);
		} else if (rest.span.start < rest.span.end) {
			old->span = rest.span;
		} else {
			remove_range(map, old);
		}
	}
}

static void forget(struct perf_map *map)
{
	tdestroy(map->ranges, free);
	kept_bytes_in_all -= map->kept_bytes;
	map->ranges = NULL;
	map->kept_bytes = 0;
	map->offset = 0;
	map->in_long_line = false;
}

/* Moves @text past a hexadecimal number and the blanks that must follow it. */
static bool parse_number(char **text, u64 *number)
{
	if (!isxdigit((u8) * *text))
		return false;
	errno = 0;
	*number = strtoull(*text, text, 16);
	if (errno || !isblank((u8) * *text))
		return false;
	*text += strspn(*text, " \t");
	return true;
}

/* "START SIZE NAME" */
static void add_line(struct perf_map *map, char *line)
{
	struct range range = {};
	u64 start, size;
	size_t length;

	line += strspn(line, " \t");
	if (!parse_number(&line, &start) || !parse_number(&line, &size))
		return;
	length = strnlen(line, NAME_MAX_BYTES);
	while (length && isspace((u8)line[length - 1]))
		length--;
	if (!length || size > UINT32_MAX || start + size <= start)
		return;
	line[length] = '\0';
	range.span.start = range.function_start = start;
	range.span.end = start + size;
	range.function_size = size;
	uncover(map, range.span);
	add_range(map, &range, line);
}

/* Returns how many bytes it used. A line without its end is still being written, and waits. */
static size_t add_lines(struct perf_map *map, char *chunk, size_t size)
{
	char *line = chunk, *end;

	for (; (end = memchr(line, '\n', chunk + size - line)); line = end + 1) {
		*end = '\0';
		if (!map->in_long_line)
			add_line(map, line);
		map->in_long_line = false;
	}
	if (line > chunk || size < CHUNK_BYTES)
		return line - chunk;
	chunk[size - 1] = '\0';
	if (!map->in_long_line)
		add_line(map, chunk);
	map->in_long_line = true;
	return size;
}

static void read_lines(struct perf_map *map, int fd, off_t end)
{
	char *chunk __free = xmalloc(CHUNK_BYTES);

	while (map->offset < end) {
		ssize_t size = pread(fd, chunk, min(end - map->offset, CHUNK_BYTES), map->offset);
		size_t used = size > 0 ? add_lines(map, chunk, size) : 0;

		if (!used)
			break;
		map->offset += used;
		map->read_bytes += used;
	}
}

static struct landmark landmark_before(int fd, off_t end)
{
	struct landmark landmark = {};
	off_t size = min(end, (off_t)sizeof(landmark.bytes));

	if (!read_at(fd, landmark.bytes, size, end - size))
		memset(&landmark, 0, sizeof(landmark));
	return landmark;
}

static struct landmark head_of(const struct perf_map *map, int fd)
{
	return landmark_before(fd, min(map->offset, (off_t)sizeof(struct landmark)));
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static u64 written_unix_ns(const struct stat *about)
{
	return timespec_ns(&about->st_mtim);
}

static bool has_only_grown(const struct perf_map *map, int fd, const struct stat *about)
{
	struct landmark head = head_of(map, fd), tail = landmark_before(fd, map->offset);

	return is_same_file(about, &map->seen) && about->st_size > map->seen.st_size &&
	       !memcmp(&head, &map->head, sizeof(head)) && !memcmp(&tail, &map->tail, sizeof(tail));
}

static bool is_believed(const struct perf_map_owner *owner, const struct stat *about)
{
	if (about->st_nlink != 1 || written_unix_ns(about) + CLOCK_LAG_NS < owner->since_unix_ns)
		return false;
	return owner->uid == (uid_t)-1 ? about->st_mode & S_IROTH : about->st_uid == owner->uid;
}

/* Whether the map's path names the file of @about itself, rather than a link to it. */
static bool is_direct(const struct perf_map *map, const struct stat *about)
{
	int root = map->owner.root;
	struct stat entry;

	if (root == OWN_ROOT ? lstat(map->path, &entry) :
			       fstatat(root, map->path + 1, &entry, AT_SYMLINK_NOFOLLOW))
		return false;
	return is_same_file(&entry, about);
}

/* The map, if it can be believed and has changed; otherwise -1. */
static int open_if_changed(const struct perf_map *map, struct stat *about)
{
	int handle __closed = untrusted_find(map->owner.root, map->path, about);

	if (handle < 0 || !is_believed(&map->owner, about))
		return -1;
	if (is_same_file(about, &map->seen) && about->st_size == map->seen.st_size &&
	    written_unix_ns(about) == written_unix_ns(&map->seen))
		return -1;
	return is_direct(map, about) ? untrusted_open(handle) : -1;
}

bool perf_map_refresh(struct perf_map *map)
{
	struct stat about;
	int fd __closed = open_if_changed(map, &about);
	bool had_names = map->ranges;
	off_t from;

	if (fd < 0)
		return false;
	if (!has_only_grown(map, fd, &about))
		forget(map);
	map->seen = about;
	from = map->offset;
	/* Lines that are not read may overrule any that were. */
	if (map->read_bytes + (about.st_size - from) > MAX_READ_BYTES) {
		forget(map);
		return had_names;
	}
	read_lines(map, fd, about.st_size);
	map->head = head_of(map, fd);
	map->tail = landmark_before(fd, map->offset);
	return map->offset > from || (had_names && !from);
}

const struct symbol *perf_map_find(struct perf_map *map, u64 address)
{
	struct span span = { address, address + 1 };
	struct range *range = find_overlap(map, span);

	if (range && !range->symbol) {
		struct symbol description = { .name = range->name,
					      .image = image_intern(JIT_IMAGE, "", 0),
					      .start = range->function_start,
					      .size = range->function_size,
					      .kind = SYMBOL_USER };

		range->symbol = symbol_intern(&description);
	}
	return range ? range->symbol : NULL;
}

struct perf_map *perf_map_create(const struct perf_map_owner *owner)
{
	struct perf_map *map = xcalloc(1, sizeof(*map));

	map->owner = *owner;
	snprintf(map->path, sizeof(map->path), "/tmp/perf-%d.map", owner->pid);
	return map;
}

void perf_map_destroy(struct perf_map *map)
{
	forget(map);
	close_scoped(&map->owner.root);
	free(map);
}
