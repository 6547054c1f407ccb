// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/user/binaries.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/text.h"
#include "event/event.h"
#include "source/live/user/lookout.h"
#include "symbols/untrusted.h"

#define uthash_malloc(size) xmalloc(size)
#include <uthash.h>

/* A program that is run again and again is read once. Meanwhile its file system is busy. */
#define LINGER_NS (2 * REPIN_NS)
/* The tables of one that has had no new sample for so long are read again when they are needed. */
#define SHELVE_NS (1800 * NSEC_PER_SEC)
#define DELETED " (deleted)"

struct binary_key {
	u64 device, inode;
	u64 path_hash; /* btrfs has an inode's number once in each subvolume */
	u64 retired;   /* 0, or its id once the file has other contents */
};

struct binary {
	struct binary_key key;
	u64 id; /* changes whenever its names may */
	u32 references;
	bool was_tried;
	u64 mapped_ns; /* when a process last did so */
	u64 used_ns;
	u64 looked_up_ns;
	struct pin pin;
	struct program *program; /* owns the pin's descriptor */
	UT_hash_handle hh;
	char path[];
};

static void close_binary(struct binaries *binaries, struct binary *binary)
{
	binaries->nr_open -= binary->pin.fd >= 0;
	if (binary->program) {
		program_destroy(take(binary->program));
		binary->pin = NO_PIN;
	}
	pin_drop(&binary->pin);
	binary->was_tried = false;
}

static void hold(struct binaries *binaries, struct binary *binary, struct pin *pin)
{
	struct binary *oldest = NULL;

	if (pin->fd < 0)
		return;
	if (binaries->nr_open == MAX_OPEN_BINARIES) {
		for (struct binary *other = binaries->by_key; other; other = other->hh.next)
			if (other->pin.fd >= 0 && (!oldest || other->used_ns < oldest->used_ns))
				oldest = other;
		close_binary(binaries, oldest);
	}
	binary->pin = *pin;
	*pin = NO_PIN;
	binaries->nr_open++;
}

/* Processes that have it keep their names, and no new one finds it. */
static void retire(struct binaries *binaries, struct binary *binary)
{
	HASH_DEL(binaries->by_key, binary);
	binary->key.retired = event_new_id();
	HASH_ADD(hh, binaries->by_key, key, sizeof(binary->key), binary);
}

static size_t length_without_deleted(const char *path)
{
	size_t length = strlen(path), rest = length - strlen(DELETED);

	return length > strlen(DELETED) && !strcmp(path + rest, DELETED) ? rest : length;
}

static struct binary *intern_binary(struct binaries *binaries, const struct code_range *range)
{
	size_t length = length_without_deleted(range->path);
	const struct binary_key key = { .device = range->device,
					.inode = range->inode,
					.path_hash = XXH3_64bits(range->path, length) };
	struct binary *binary;

	HASH_FIND(hh, binaries->by_key, &key, sizeof(key), binary);
	if (binary && (binary->pin.fd < 0 || !key.inode || pin_is_unchanged(&binary->pin)))
		return binary;
	if (binary)
		retire(binaries, binary);
	binary = xcalloc(1, sizeof(*binary) + length + 1);
	binary->key = key;
	binary->pin = NO_PIN;
	memcpy(binary->path, range->path, length);
	HASH_ADD(hh, binaries->by_key, key, sizeof(key), binary);
	return binary;
}

/* Every process of our own width has the same. */
static bool is_our_vdso(const struct code_range *range)
{
	return !strcmp(range->path, VDSO_PATH) && range->start > UINT32_MAX && sizeof(long) == 8;
}

struct binary *binaries_get(struct binaries *binaries, const struct code_range *range,
			    u64 mapped_ns, struct pin *pin)
{
	struct binary *binary;

	if (!range->inode && !is_our_vdso(range))
		return NULL;
	binary = intern_binary(binaries, range);
	binary->used_ns = binary->mapped_ns = mapped_ns;
	/* Nothing held the inode, so this may be a new file with its number. */
	if (binary->pin.fd < 0) {
		binary->id = event_new_id();
		binary->was_tried = false;
		hold(binaries, binary, pin);
	}
	return binary_get(binary);
}

struct binary *binary_get(struct binary *binary)
{
	if (binary)
		binary->references++;
	return binary;
}

void binary_put(struct binary *binary)
{
	if (binary)
		binary->references--;
}

/* The file stays pinned: it may have been deleted since. */
static void shelve(struct binary *binary)
{
	int fd = fcntl(binary->pin.fd, F_DUPFD_CLOEXEC, 0);

	if (fd < 0)
		return;
	program_destroy(take(binary->program));
	binary->pin.fd = fd;
	binary->was_tried = false;
}

void binaries_sweep(struct binaries *binaries, u64 now_ns)
{
	binaries->now_ns = now_ns;
	for (struct binary *binary = binaries->by_key, *next; binary; binary = next) {
		next = binary->hh.next;
		if (binary->program && now_ns > binary->looked_up_ns + SHELVE_NS)
			shelve(binary);
		if (binary->references || now_ns < binary->mapped_ns + LINGER_NS)
			continue;
		close_binary(binaries, binary);
		HASH_DEL(binaries->by_key, binary);
		free(binary);
	}
}

void binaries_clear(struct binaries *binaries)
{
	binaries_sweep(binaries, UINT64_MAX);
}

static struct pin copy_vdso(void)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	ssize_t size = header ? header->e_shoff + header->e_shnum * header->e_shentsize : 0;
	struct pin copy = { .fd = memfd_create("vdso", MFD_CLOEXEC) };

	if (!size || write(copy.fd, header, size) != size)
		pin_drop(&copy);
	return copy;
}

static void find_file(struct binaries *binaries, struct binary *binary, const struct region *region,
		      const struct mapper *user)
{
	const struct mapper mapper = { user->pid, user->parent_pid, binary->mapped_ns };
	const struct code_range range = { region->start,      region->end,	 region->offset,
					  binary->key.device, binary->key.inode, binary->path };
	struct pin pin = range.inode ? pin_find(&range, &mapper) : copy_vdso();

	hold(binaries, binary, &pin);
}

/* Of a file that is written to while it is read, no part can be trusted. */
static void read_file(struct binary *binary, s32 pid)
{
	int root __closed = procfs_open_root(pid);
	int fd = untrusted_open(binary->pin.fd);
	struct program *program = fd < 0 ? NULL : program_create(fd, binary->path, root);

	if (program && binary->key.inode && !pin_is_unchanged(&binary->pin))
		program_destroy(take(program));
	if (!program)
		return;
	pin_drop(&binary->pin);
	binary->pin.fd = fd;
	binary->program = program;
}

static struct site site_by_offset(const struct binary *binary, u64 offset)
{
	const struct image *image = image_of_file(binary->path, "");
	char *name __free = xasprintf("%s+0x%" PRIx64, image->name, offset);
	const struct symbol unnamed = { .name = name, .image = image, .kind = SYMBOL_USER };

	/* What a program does not load holds no call, though the loader maps it as code at first. */
	return (struct site){ .symbol = symbol_intern(&unnamed), .is_read = binary->program };
}

static struct site look_up(const struct binary *binary, u64 offset, enum site_use use)
{
	struct site site = { .is_read = true };

	if (!binary->program || !program_address(binary->program, offset, &site.address))
		return site_by_offset(binary, offset);
	if (use == SITE_ENTERED_KERNEL && rule_follows_svc(binary->program, site.address))
		site.address -= INSTRUCTION_SIZE;
	site.symbol = program_symbol(binary->program, site.address);
	site.rule = rule_find(binary->program, site.symbol, site.address, use);
	return site;
}

const struct site *binaries_find(struct binaries *binaries, const struct region *region,
				 const struct mapper *mapper, u64 address, enum site_use use)
{
	struct binary *binary = region->binary;
	u64 offset = region->offset + (address - region->start);
	const struct site_key key = { binary->id, offset * SITE_USE_COUNT + use };
	__auto_type slot = cache_slot(&binaries->sites, &key);

	if (likely(cache_holds(slot, &key)))
		return &slot->value;
	binary->used_ns = max(binary->used_ns, binaries->now_ns);
	binary->looked_up_ns = binary->used_ns;
	if (!binary->was_tried && binary->pin.fd < 0)
		find_file(binaries, binary, region, mapper);
	if (!binary->was_tried && binary->pin.fd >= 0)
		read_file(binary, mapper->pid);
	binary->was_tried = true;
	slot->key = key;
	slot->value = look_up(binary, offset, use);
	return &slot->value;
}
