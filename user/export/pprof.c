// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One gzipped Profile message. Messages that follow each other merge, so each string, function and
 * location is written when it first appears, as a Profile of its own.
 */
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/error.h"
#include "export/export.h"
#include "pprof.pb-c.h"

#define GZIP_WINDOW (16 + MAX_WBITS)

/* The key of a sample: its labels, these words, then the ids of its locations. */
enum {
	KEY_CONTEXT = LABEL_COUNT,
	KEY_CPU,
	KEY_PID,
	KEY_TID,
	KEY_LOCATIONS
};

struct extent {
	u64 start, limit;
};

struct pprof {
	struct exporter exporter;
	ProtobufCBuffer buffer;
	z_stream gzip;
	struct table strings, functions, locations;
	struct table mappings; /* the extent of each image */
	struct table samples;  /* the weight of each key */
	VECTOR(u64) key, location_key;
};

static struct pprof *pprof_of(struct exporter *exporter)
{
	return container_of(exporter, struct pprof, exporter);
}

static void compress_more(struct pprof *self, const u8 *bytes, size_t size, int flush)
{
	z_stream *gzip = &self->gzip;
	u8 block[4096];

	gzip->next_in = bytes;
	gzip->avail_in = size;
	do {
		gzip->next_out = block;
		gzip->avail_out = sizeof(block);
		deflate(gzip, flush);
		fwrite(block, 1, gzip->next_out - block, self->exporter.out);
	} while (!gzip->avail_out);
}

static void buffer_append(ProtobufCBuffer *buffer, size_t size, const u8 *bytes)
{
	compress_more(container_of(buffer, struct pprof, buffer), bytes, size, Z_NO_FLUSH);
}

#define write_profile(self, ...)                                                                  \
	pprof__profile__pack_to_buffer(                                                           \
		&(Pprof__Profile){ .base.descriptor = &pprof__profile__descriptor, __VA_ARGS__ }, \
		&(self)->buffer)

static s64 string_index(struct pprof *self, const char *string)
{
	bool added;
	void *value = table_intern(&self->strings, string, strlen(string), 0, &added);

	if (added)
		write_profile(self, .n_string_table = 1, .string_table = (char **)&string);
	return table_item_of(value)->index;
}

static u64 function_id(struct pprof *self, const struct symbol *symbol)
{
	const struct function *function = charge_function(&self->exporter.options.charge, symbol);
	const void *key[] = { function, symbol->name };
	bool added;
	u64 id = export_id(table_intern(&self->functions, key, sizeof(key), 0, &added));

	if (added) {
		Pprof__Function message = PPROF__FUNCTION__INIT, *list = &message;

		message.id = id;
		message.name = string_index(self, function->plain_name);
		message.system_name = string_index(self, symbol->name);
		write_profile(self, .n_function = 1, .function = &list);
	}
	return id;
}

static u64 mapping_id(struct pprof *self, const struct image *image, u64 address)
{
	struct extent *extent;
	bool added;

	if (!image)
		return 0;
	extent = table_intern(&self->mappings, &image, sizeof(image), sizeof(*extent), &added);
	extent->start = added ? address : min(extent->start, address);
	extent->limit = max(extent->limit, address + 1);
	return export_id(extent);
}

static void write_location(struct pprof *self, u64 id, const struct frame *frames, u32 count)
{
	Pprof__Location message = PPROF__LOCATION__INIT, *list = &message;
	Pprof__Line *lines __free = xcalloc(count, sizeof(*lines));
	Pprof__Line **line_list __free = xcalloc(count, sizeof(*line_list));

	for (u32 i = 0; i < count; i++) {
		pprof__line__init(&lines[i]);
		lines[i].function_id = function_id(self, frames[i].symbol);
		line_list[i] = &lines[i];
	}
	message.id = id;
	message.mapping_id = mapping_id(self, frames->symbol->image, frames->address);
	message.address = frames->address;
	message.n_line = count;
	message.line = line_list;
	write_profile(self, .n_location = 1, .location = &list);
}

/* A location is a function with those that are inlined into it. Moves @index past them. */
static u64 next_location_id(struct pprof *self, const struct stack *stack, u32 *index)
{
	const struct frame *frames = &stack->frames[*index];
	u32 count = 0;
	bool added;
	u64 id;

	self->location_key.count = 0;
	*vector_add(&self->location_key) = frames->address;
	do
		*vector_add(&self->location_key) = frames[count].symbol->id;
	while (frames[count++].symbol->is_inlined && *index + count < stack->depth);
	*index += count;

	id = export_id(table_intern(&self->locations, self->location_key.items,
				    self->location_key.count * sizeof(u64), 0, &added));
	if (added)
		write_location(self, id, frames, count);
	return id;
}

static s64 label_index(struct pprof *self, const struct event *event, enum label label)
{
	const struct value *value __scoped(value_put) = NULL;

	if (label == LABEL_TASK || self->exporter.origin->labels & LABEL_BIT(label))
		value = charge_label(&self->exporter.options.charge, event, label);
	return value ? string_index(self, value->name) : 0;
}

static void pprof_sample(struct exporter *exporter, const struct event *event)
{
	const struct sample *sample = &event->sample;
	struct stack stack = export_frames(exporter, sample);
	struct pprof *self = pprof_of(exporter);
	size_t words = KEY_LOCATIONS;
	u64 *key;

	vector_reserve(&self->key, words + stack.depth);
	key = self->key.items;
	for_each_label(label)
		key[label] = label_index(self, event, label);
	key[KEY_CONTEXT] = string_index(self, context_names[sample->context]);
	key[KEY_CPU] = event->cpu == CPU_UNKNOWN ? -1 : event->cpu;
	key[KEY_PID] = event->task->pid;
	key[KEY_TID] = event->task->tid;
	for (u32 i = 0; i < stack.depth;)
		key[words++] = next_location_id(self, &stack, &i);
	*(u64 *)table_intern(&self->samples, key, words * sizeof(*key), sizeof(u64), NULL) +=
		sample->weight;
}

static const char *label_name(enum label label)
{
	return label_kinds[label].export_name ?: label_kinds[label].name;
}

/* Returns false if the sample has no such label. */
static bool fill_label(struct pprof *self, Pprof__Label *label, int word, s64 value)
{
	static const char *const names[] = { [KEY_CONTEXT] = "context", "cpu", "pid", "tid" };

	pprof__label__init(label);
	label->key = string_index(self, names[word] ?: label_name(word));
	if (word < KEY_CPU) {
		label->has_str = true;
		label->str = value;
		return value;
	}
	/* pprof drops a zero that has no unit. */
	label->has_num = label->has_num_unit = true;
	label->num = value;
	label->num_unit = label->key;
	return value >= 0;
}

static u64 period_ns(const struct pprof *self)
{
	u32 hz = self->exporter.origin->hz;

	return hz && self->exporter.unit == UNIT_SAMPLES ? NSEC_PER_SEC / hz : 0;
}

static void write_sample(struct pprof *self, const u64 *weight)
{
	Pprof__Label labels[KEY_LOCATIONS], *label_list[KEY_LOCATIONS];
	Pprof__Sample message = PPROF__SAMPLE__INIT, *list = &message;
	s64 values[] = { *weight, *weight * period_ns(self) };
	const u64 *key = table_key(weight);

	message.n_location_id = table_item_of(weight)->key_size / sizeof(*key) - KEY_LOCATIONS;
	message.location_id = (u64 *)key + KEY_LOCATIONS;
	message.n_value = period_ns(self) ? 2 : 1;
	message.value = values;
	message.label = label_list;
	for (int word = 0; word < KEY_LOCATIONS; word++)
		if (fill_label(self, &labels[word], word, key[word]))
			label_list[message.n_label++] = &labels[word];
	write_profile(self, .n_sample = 1, .sample = &list);
}

static void write_mapping(struct pprof *self, const struct extent *extent)
{
	const struct image *image = *(const struct image *const *)table_key(extent);
	Pprof__Mapping message = PPROF__MAPPING__INIT, *list = &message;

	message.id = export_id(extent);
	message.memory_start = image->base ? min(image->base, extent->start) : extent->start;
	/* So pprof takes the addresses for the file's own. */
	if (*image->path)
		message.memory_start = 0;
	message.memory_limit = extent->limit;
	message.filename = string_index(self, *image->path ? image->path : image->name);
	message.build_id = string_index(self, image->build_id);
	message.has_functions = true;
	write_profile(self, .n_mapping = 1, .mapping = &list);
}

/* pprof takes the first mapping for the program's own. */
static void write_mappings(struct pprof *self, bool of_kernel)
{
	const struct extent *extent;

	table_for_each(extent, &self->mappings) {
		const struct image *image = *(const struct image *const *)table_key(extent);

		if (of_kernel == !strcmp(image->label, KERNEL_IMAGE))
			write_mapping(self, extent);
	}
}

static Pprof__ValueType write_sample_type(struct pprof *self, const char *type, const char *unit)
{
	Pprof__ValueType message = PPROF__VALUE_TYPE__INIT, *list = &message;

	message.type = string_index(self, type);
	message.unit = string_index(self, unit);
	write_profile(self, .n_sample_type = 1, .sample_type = &list);
	return message;
}

static void write_units(struct pprof *self)
{
	enum unit unit = self->exporter.unit;
	Pprof__ValueType type =
		write_sample_type(self, unit_names[unit].pprof_type, unit_names[unit].pprof_unit);

	write_profile(self, .has_default_sample_type = true, .default_sample_type = type.type);
	if (period_ns(self))
		type = write_sample_type(self, "cpu", "nanoseconds");
	write_profile(self, .period_type = &type, .has_period = true,
		      .period = period_ns(self) ?: 1);
}

static void write_comment(struct pprof *self, const char *text)
{
	s64 index = string_index(self, text ?: "");

	if (index)
		write_profile(self, .n_comment = 1, .comment = &index);
}

static int pprof_begin(struct exporter *exporter)
{
	struct pprof *self = pprof_of(exporter);

	self->buffer.append = buffer_append;
	if (deflateInit2(&self->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, 8,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return fail("there is too little memory to compress the export");
	string_index(self, "");
	return 0;
}

static int pprof_end(struct exporter *exporter)
{
	char *loss __free = export_describe_loss(exporter, &exporter->loss);
	struct pprof *self = pprof_of(exporter);
	const struct origin *origin = exporter->origin;
	const u64 *weight;

	write_units(self);
	write_mappings(self, true);
	write_mappings(self, false);
	table_for_each(weight, &self->samples)
		write_sample(self, weight);
	write_comment(self, origin->kernel_release);
	write_comment(self, origin->machine);
	write_comment(self, loss);
	if (origin->features & ORIGIN_TIMES && origin->unit != UNIT_INSTRUCTIONS)
		write_profile(self, .has_time_nanos = true, .time_nanos = origin->start_unix_ns,
			      .has_duration_nanos = true,
			      .duration_nanos = exporter->last_ns - exporter->first_ns);

	compress_more(self, NULL, 0, Z_FINISH);
	return 0;
}

static void pprof_release(struct exporter *exporter)
{
	struct pprof *self = pprof_of(exporter);

	deflateEnd(&self->gzip);
	table_clear(&self->strings);
	table_clear(&self->functions);
	table_clear(&self->locations);
	table_clear(&self->mappings);
	table_clear(&self->samples);
	free(self->key.items);
	free(self->location_key.items);
}

const struct export_format pprof_export = {
	.name = "pprof",
	.size = sizeof(struct pprof),
	.binary = true,
	.begin = pprof_begin,
	.sample = pprof_sample,
	.end = pprof_end,
	.release = pprof_release,
};
