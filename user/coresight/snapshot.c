// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Arm's snapshot folders. snapshot.ini lists a file for each device: a core with its memory dumps,
 * or a trace source with its registers. Another file ties cores to sources and sources to buffers.
 */
#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <unistd.h>

#include "base/error.h"
#include "base/reader.h"
#include "coresight/trace.h"
#include "symbols/files.h"

#define MAX_FILE_BYTES (16 << 20)
#define MAX_DEVICES (4 * MAX_CPUS)
#define ALL_REGIMES ((1 << REGIME_COUNT) - 1)

struct ini_entry {
	const char *section, *key, *value;
};

/* An .ini file, read whole. Sections and keys match in either case. */
struct ini_file {
	char *path; /* for messages */
	VECTOR(struct ini_entry) entries;
	struct table values;
};

struct ini_lines {
	FILE *file;
	int number;
	bool too_long, ends_in_cr;
};

struct device {
	struct ini_file *ini;
	const char *name;
	bool core;
};

struct snapshot {
	struct trace *trace;
	struct ini_file *ties;
	VECTOR(struct device) devices;
};

struct named_value {
	const char *name;
	u32 value;
};

static const struct named_value buffer_formats[] = {
	{ "coresight", FRAMING_MEMORY },
	{ "source_data", FRAMING_RAW },
	{ "dstream_coresight", FRAMING_PROBE },
	{},
};

static const struct named_value dump_spaces[] = {
	{ "EL1N", 1 << REGIME_EL1_NON_SECURE },
	{ "EL1S", 1 << REGIME_EL1_SECURE },
	{ "EL2", 1 << REGIME_EL2 },
	{ "EL2N", 1 << REGIME_EL2 },
	{ "H", 1 << REGIME_EL2 },
	{ "EL3", 1 << REGIME_EL3 },
	{ "N", 1 << REGIME_EL1_NON_SECURE | 1 << REGIME_EL2 },
	{ "S", 1 << REGIME_EL1_SECURE | 1 << REGIME_EL3 },
	{},
};

static void ini_file_destroy(struct ini_file *file)
{
	table_clear(&file->values);
	free(file->entries.items);
	free(file->path);
	free(file);
}
DEFINE_SCOPED(struct ini_file *, ini_file_destroy)

static char *full_key(const char *section, const char *key)
{
	char *text = xasprintf("%s]%s", section, key);

	for (char *at = text; *at; at++)
		*at = tolower((u8)*at);
	return text;
}

static const char *keep(struct ini_file *file, const char *text)
{
	return arena_strndup(&file->values.arena, text, strlen(text));
}

static int add_entry(void *context, const char *section, const char *key, const char *value)
{
	struct ini_file *file = context;
	char *name __free = full_key(section, key);
	const char **slot = table_intern(&file->values, name, strlen(name), sizeof(*slot), NULL);
	size_t length = strlen(value);
	bool quoted = length >= 2 && value[0] == '"' && value[length - 1] == '"';

	*slot = arena_strndup(&file->values.arena, value + quoted, length - 2 * quoted);
	*vector_add(&file->entries) =
		(struct ini_entry){ keep(file, section), keep(file, key), *slot };
	return true;
}

static void cut_out(char *from, const char *to)
{
	memmove(from, to, strlen(to) + 1);
}

/* inih knows only ';' after a value. A '#' that touches a word may be part of a file's name. */
static void cut_off_comment(char *line)
{
	for (char *hash = line; (hash = strchr(hash, '#')); hash++) {
		if (hash > line && isblank((u8)hash[-1]) && isspace((u8)hash[1])) {
			*hash = '\0';
			return;
		}
	}
}

/*
 * inih would split a long line in two, take an indented one for part of the last value, and end
 * the key of "TRCIDR0(id:0x78)=1" at the colon.
 */
static char *next_line(char *line, int size, void *context)
{
	struct ini_lines *lines = context;
	char *remark, *cr;

	if (!fgets(line, size, lines->file))
		return NULL;
	lines->number++;
	lines->too_long = !strchr(line, '\n') && !feof(lines->file);
	cr = strchr(line, '\r');
	lines->ends_in_cr = cr && cr[strspn(cr, "\r\n")];
	cut_off_comment(line);
	cut_out(line, line + strspn(line, " \t"));
	remark = line + strcspn(line, "(=[");
	if (*remark == '(' && strchr(remark, ')'))
		cut_out(remark, strchr(remark, ')') + 1);
	return lines->too_long || lines->ends_in_cr ? NULL : line;
}

static int ini_file_parse(struct ini_file *file, FILE *stream)
{
	struct ini_lines lines = { .file = stream };
	int bad_line = ini_parse_stream(next_line, &lines, add_entry, file);

	if (ferror(stream))
		return fail_errno("cannot read %s", file->path);
	if (lines.ends_in_cr)
		return fail_cr_line_ends(file->path);
	if (lines.too_long)
		return fail("%s:%d: the line is not UTF-8 text of under %d bytes; mend it",
			    file->path, lines.number, INI_MAX_LINE - 1);
	if (bad_line)
		return fail("%s:%d: expected '[section]' or 'key=value'", file->path, bad_line);
	return 0;
}

static int ini_file_load(struct ini_file *file, const char *folder, const char *name)
{
	u64 size;
	int fd = folder_open(folder, name, &size), status;
	FILE *stream;

	if (fd < 0)
		return fail_within("%s", file->path);
	stream = fdopen(fd, "r");
	if (!stream) {
		close(fd);
		return fail_errno("cannot read %s", file->path);
	}
	if (size > MAX_FILE_BYTES)
		status = fail("%s is larger than the limit of 16 MiB", file->path);
	else
		status = ini_file_parse(file, stream);
	fclose(stream);
	return status;
}

/* Arm's tools also run on Windows. */
static char *with_forward_slashes(const char *name)
{
	char *path = xstrdup(name);

	for (char *at = path; (at = strchr(at, '\\'));)
		*at = '/';
	return path;
}

static struct ini_file *ini_file_read(const char *folder, const char *given_name)
{
	struct ini_file *file __scoped(ini_file_destroy) = xcalloc(1, sizeof(*file));
	char *name __free = with_forward_slashes(given_name);

	file->path = xasprintf("%s/%s", folder, name);
	return ini_file_load(file, folder, name) ? NULL : take(file);
}

/* NULL if there is none. A key's remark, as in "TRCIDR0(0x078)", is no part of it. */
static const char *ini_file_get(const struct ini_file *file, const char *section, const char *key)
{
	char *name __free = full_key(section, key);
	const char **slot = table_find(&file->values, name, strlen(name));

	return slot ? *slot : NULL;
}

/* The same, but NULL comes after a fail(). */
static const char *ini_file_need(const struct ini_file *file, const char *section, const char *key)
{
	const char *value = ini_file_get(file, section, key);

	if (value && *value)
		return value;
	fail("%s: [%s] has no '%s'; add it", file->path, section, key);
	return NULL;
}

/* Leaves @number as it is if an optional key is absent. */
static int ini_file_number(const struct ini_file *file, const char *section, const char *key,
			   bool required, u64 *number)
{
	const char *value = (required ? ini_file_need : ini_file_get)(file, section, key);
	char *end;

	if (!value)
		return required ? -1 : 0;
	errno = 0;
	*number = strtoull(value, &end, 0);
	if (errno || *end || !isdigit((u8)*value))
		return fail("%s: '%s' in [%s] is '%s'; write a number such as 0x1000", file->path,
			    key, section, value);
	return 0;
}

static const struct named_value *find_named(const struct named_value *table, const char *name)
{
	for (; name && table->name; table++)
		if (!strcasecmp(table->name, name))
			return table;
	return NULL;
}

static int map_dump(struct trace *trace, const struct ini_file *ini, const struct ini_entry *dump)
{
	const struct named_value *space =
		find_named(dump_spaces, ini_file_get(ini, dump->section, "space"));
	char *name __free = with_forward_slashes(dump->value);
	struct code_file *file = code_files_get(&trace->files, trace->folder, name);
	u64 address, offset = 0, length = 0;

	if (ini_file_number(ini, dump->section, "address", true, &address) ||
	    ini_file_number(ini, dump->section, "offset", false, &offset) ||
	    ini_file_number(ini, dump->section, "length", false, &length))
		return -1;
	if (code_file_load(file))
		length = min(length ?: UINT64_MAX, file->size - min(offset, (u64)file->size));
	for (int regime = 0; regime < REGIME_COUNT; regime++)
		if ((space ? space->value : ALL_REGIMES) & 1 << regime)
			trace_map(trace, snapshot_space(trace->streams.count - 1, regime),
				  code_files_map(&trace->files, file, offset, length, address));
	return 0;
}

/* Gives the newest stream its code. Dumps cover vmlinux, and the first of two dumps wins. */
static int map_code(struct trace *trace, const struct device *core)
{
	struct code_file *vmlinux = trace_find_vmlinux(trace, NULL);

	for (int regime = 0; vmlinux && regime < REGIME_COUNT; regime++)
		trace_map_elf(trace, snapshot_space(trace->streams.count - 1, regime), vmlinux, 0);
	for (size_t i = core ? core->ini->entries.count : 0; i--;) {
		const struct ini_entry *entry = &core->ini->entries.items[i];

		if (!strncasecmp(entry->section, "dump", 4) && !strcasecmp(entry->key, "file") &&
		    map_dump(trace, core->ini, entry))
			return -1;
	}
	return 0;
}

static int read_register(const struct ini_file *ini, const char *name, bool required, u32 *value)
{
	u64 number = 0;
	int status = ini_file_number(ini, "regs", name, required, &number);

	*value = number;
	return status;
}

static int read_registers(const struct ini_file *ini, struct stream *stream)
{
	struct unit_registers *registers = &stream->registers;
	u32 id;

	if (read_register(ini, "TRCCONFIGR", true, &registers->configr) ||
	    read_register(ini, "TRCDEVARCH", stream->ete, &registers->devarch) ||
	    read_register(ini, "TRCTRACEIDR", true, &id))
		return -1;
	stream->id = id & 0x7f;
	for (size_t i = 0; i < ARRAY_SIZE(registers->idr); i++) {
		char *name __free = xasprintf("TRCIDR%zu", i);

		if (read_register(ini, name, i <= 2, &registers->idr[i]))
			return -1;
	}
	return 0;
}

/* Cores are numbered in the order of the device list. */
static const struct device *find_core(const struct snapshot *snapshot, const char *source, u16 *cpu)
{
	*cpu = 0;
	vector_for_each(device, &snapshot->devices) {
		const char *its = ini_file_get(snapshot->ties, "core_trace_sources", device->name);

		if (device->core && its && !strcmp(its, source) && *cpu < MAX_CPUS)
			return device;
		*cpu += device->core;
	}
	*cpu = CPU_UNKNOWN;
	return NULL;
}

/* The entry that gives the name of @source's buffer. With one buffer, nothing need say so. */
static const struct ini_entry *find_buffer(const struct ini_file *ties, const char *source)
{
	const char *name = ini_file_get(ties, "source_buffers", source);
	const struct ini_entry *found = NULL;

	vector_for_each(entry, &ties->entries) {
		if (strcasecmp(entry->key, "name") || (name && strcmp(entry->value, name)))
			continue;
		if (found)
			return NULL;
		found = entry;
	}
	return found;
}

static int add_chunk(struct trace *trace, const struct ini_file *ties, const char *section)
{
	const char *format = ini_file_get(ties, section, "format") ?: "coresight";
	const struct named_value *framing = find_named(buffer_formats, format);
	const char *name = ini_file_need(ties, section, "file");
	char *path __free = name ? with_forward_slashes(name) : NULL;
	struct chunk chunk = { .time_ns = 1, .position = trace->chunks.count, .tid = -1 };

	if (!path)
		return -1;
	if (!framing)
		return fail(
			"%s: the format '%s' is not coresight, source_data or dstream_coresight",
			ties->path, format);
	chunk.fd = folder_open(trace->folder, path, &chunk.size);
	if (chunk.fd < 0)
		return fail_within("%s: the trace buffer %s", trace->name, path);
	chunk.stream = trace->streams.count - 1;
	chunk.framing = framing->value;
	*vector_add(&trace->fds) = chunk.fd;
	*vector_add(&trace->chunks) = chunk;
	return 0;
}

static int add_stream(struct snapshot *snapshot, const struct device *source, bool ete)
{
	const struct ini_entry *buffer = find_buffer(snapshot->ties, source->name);
	struct trace *trace = snapshot->trace;
	struct stream stream = { .ete = ete };
	const struct device *core = find_core(snapshot, source->name, &stream.cpu);
	bool first_of_buffer = true;

	if (!buffer) {
		notice("%s gives no buffer for %s, which is left out", snapshot->ties->path,
		       source->name);
		return 0;
	}
	if (read_registers(source->ini, &stream))
		return -1;
	if (!core)
		notice("%s: [core_trace_sources] ties no core to %s, so no dump gives its code",
		       snapshot->ties->path, source->name);
	stream.sink = buffer - snapshot->ties->entries.items;
	vector_for_each(other, &trace->streams)
		first_of_buffer &= other->sink != stream.sink;
	*vector_add(&trace->streams) = stream;
	if (first_of_buffer && add_chunk(trace, snapshot->ties, buffer->section))
		return -1;
	return map_code(trace, core);
}

static int add_device(struct snapshot *snapshot, const char *name)
{
	struct ini_file *ini;
	struct device *device;

	if (snapshot->devices.count == MAX_DEVICES)
		return fail("%s has more devices than the limit of %d", snapshot->trace->name,
			    MAX_DEVICES);
	ini = ini_file_read(snapshot->trace->folder, name);
	if (!ini)
		return -1;
	device = vector_add(&snapshot->devices);
	device->ini = ini;
	device->name = ini_file_need(ini, "device", "name");
	device->core = !strcasecmp(ini_file_get(ini, "device", "class") ?: "", "core");
	return device->name ? 0 : -1;
}

static int read_devices(struct snapshot *snapshot)
{
	struct ini_file *index __scoped(ini_file_destroy) =
		ini_file_read(snapshot->trace->folder, "snapshot.ini");
	const char *ties = index ? ini_file_need(index, "trace", "metadata") : NULL;

	if (!ties)
		return -1;
	vector_for_each(entry, &index->entries)
		if (!strcasecmp(entry->section, "device_list") &&
		    (!ini_file_need(index, entry->section, entry->key) ||
		     add_device(snapshot, entry->value)))
			return -1;
	snapshot->ties = ini_file_read(snapshot->trace->folder, ties);
	return snapshot->ties ? 0 : -1;
}

static int read_streams(struct snapshot *snapshot)
{
	bool has_source = false;

	vector_for_each(device, &snapshot->devices) {
		const char *type = ini_file_get(device->ini, "device", "type") ?: "";
		bool ete = !strncasecmp(type, "ETE", 3);

		if (!ete && strncasecmp(type, "ETM4", 4))
			continue;
		has_source = true;
		if (add_stream(snapshot, device, ete))
			return -1;
	}
	if (!has_source)
		return fail(
			"%s has no ETMv4 or ETE source; for ETMv3, PTM and STM use trc_pkt_lister",
			snapshot->trace->name);
	if (!snapshot->trace->streams.count)
		return fail("%s gives no source a buffer; check the names in [source_buffers]",
			    snapshot->ties->path);
	return 0;
}

int snapshot_read(struct trace *trace)
{
	struct snapshot snapshot = { .trace = trace };
	int status = read_devices(&snapshot);

	if (!status)
		status = read_streams(&snapshot);
	trace->snapshot = true;
	vector_for_each(device, &snapshot.devices)
		ini_file_destroy(device->ini);
	free(snapshot.devices.items);
	if (snapshot.ties)
		ini_file_destroy(snapshot.ties);
	return status;
}
