// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/otlp.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/text.h"
#include "otlp.pb-c.h"
#include "version.h"

/* Half of what Pyroscope takes by default, which leaves room for the deepest stack. */
#define MAX_SAMPLES 8000
#define MAX_BYTES (2 << 20)
#define MAX_NAME_COLUMNS 400
/* What packing adds to an entry or a sample, at most. */
#define ENTRY_BYTES 4
#define SAMPLE_BYTES 40

/* In the order of their fields. */
enum table_kind {
	MAPPINGS,
	LOCATIONS,
	FUNCTIONS,
	LINKS,
	STRINGS,
	ATTRIBUTES,
	STACKS,
	NR_TABLES
};

struct sample_key {
	s32 stack;
	s32 attributes[3]; /* ended by 0, if there are fewer */
};

struct otlp {
	struct exporter exporter;
	struct table tables[NR_TABLES]; /* of packed entries, so equal ones are one */
	struct table location_of;	/* by symbol */
	struct table samples;		/* the weight of each key */
	VECTOR(s32) locations;
	size_t bytes;
};

static struct otlp *otlp_of(const struct exporter *exporter)
{
	return container_of(exporter, struct otlp, exporter);
}

static s32 intern(struct otlp *self, enum table_kind kind, const void *bytes, size_t size)
{
	bool added;
	void *entry = table_intern(&self->tables[kind], bytes, size, 0, &added);

	self->bytes += added ? size + ENTRY_BYTES : 0;
	return table_item_of(entry)->index;
}

static s32 intern_message(struct otlp *self, enum table_kind kind, const ProtobufCMessage *message)
{
	u8 *packed __free = xmalloc(protobuf_c_message_get_packed_size(message) + 1);

	return intern(self, kind, packed, protobuf_c_message_pack(message, packed));
}

static s32 string_index(struct otlp *self, const char *text)
{
	int columns;

	return intern(self, STRINGS, text, text_fit(text, MAX_NAME_COLUMNS, &columns));
}

static s32 attribute_index(struct otlp *self, const char *key, Otlp__AnyValue *value)
{
	Otlp__Attribute attribute = OTLP__ATTRIBUTE__INIT;

	attribute.key = string_index(self, key);
	attribute.value = value;
	return intern_message(self, ATTRIBUTES, &attribute.base);
}

static s32 text_attribute(struct otlp *self, const char *key, const char *text)
{
	Otlp__AnyValue value = OTLP__ANY_VALUE__INIT;

	value.string_value = (char *)text;
	return attribute_index(self, key, &value);
}

static s32 count_attribute(struct otlp *self, const char *key, u64 count)
{
	Otlp__AnyValue value = OTLP__ANY_VALUE__INIT;

	value.has_int_value = true;
	value.int_value = count;
	return attribute_index(self, key, &value);
}

static s32 mapping_index(struct otlp *self, const struct image *image)
{
	Otlp__Mapping mapping = OTLP__MAPPING__INIT;
	s32 build_id;

	if (!image)
		return 0;
	mapping.filename = string_index(self, *image->path ? image->path : image->name);
	if (*image->build_id) {
		build_id = text_attribute(self, "process.executable.build_id.gnu", image->build_id);
		mapping.n_attributes = 1;
		mapping.attributes = &build_id;
	}
	return intern_message(self, MAPPINGS, &mapping.base);
}

static s32 function_index(struct otlp *self, const struct symbol *symbol)
{
	Otlp__Function function = OTLP__FUNCTION__INIT;
	bool is_bare = symbol->kind == SYMBOL_ADDRESS;

	function.name = string_index(self, is_bare ? MARKER_UNKNOWN : symbol->function->name);
	function.system_name = is_bare ? function.name : string_index(self, symbol->name);
	return intern_message(self, FUNCTIONS, &function.base);
}

static s32 add_location(struct otlp *self, const struct symbol *symbol)
{
	Otlp__Location location = OTLP__LOCATION__INIT;
	Otlp__Line line = OTLP__LINE__INIT;
	s32 type;

	line.function = function_index(self, symbol);
	location.line = &line;
	location.mapping = mapping_index(self, symbol->image);
	if (symbol->kind != SYMBOL_MARKER) {
		type = text_attribute(self, "profile.frame.type",
				      symbol->function->is_user ? "native" : "kernel");
		location.n_attributes = 1;
		location.attributes = &type;
	}
	return intern_message(self, LOCATIONS, &location.base);
}

static s32 location_index(struct otlp *self, const struct symbol *symbol)
{
	s32 *index =
		table_intern(&self->location_of, &symbol, sizeof(symbol), sizeof(*index), NULL);

	if (!*index)
		*index = add_location(self, symbol);
	return *index;
}

static s32 stack_index(struct otlp *self, const struct sample *sample)
{
	struct stack shown = export_frames(&self->exporter, sample);
	Otlp__Stack stack = OTLP__STACK__INIT;

	self->locations.count = 0;
	for (u32 i = 0; i < shown.depth; i++) {
		s32 index = location_index(self, shown.frames[i].symbol);

		*vector_add(&self->locations) = index;
	}
	stack.n_locations = self->locations.count;
	stack.locations = self->locations.items;
	return intern_message(self, STACKS, &stack.base);
}

static void otlp_sample(struct exporter *exporter, const struct event *event)
{
	const struct charge_options *charge = &exporter->options.charge;
	const struct value *task __scoped(value_put) = charge_label(charge, event, LABEL_TASK);
	const struct value *cgroup __scoped(value_put) = charge_label(charge, event, LABEL_CGROUP);
	struct otlp *self = otlp_of(exporter);
	struct sample_key key = { .stack = stack_index(self, &event->sample) };
	s32 *attribute = key.attributes;

	*attribute++ =
		text_attribute(self, "fpsample.context", context_names[event->sample.context]);
	if (task)
		*attribute++ = text_attribute(self, "thread.name", task->name);
	if (cgroup && exporter->origin->labels & LABEL_BIT(LABEL_CGROUP))
		*attribute = text_attribute(self, "fpsample.cgroup", cgroup->name);
	*(s64 *)table_intern(&self->samples, &key, sizeof(key), sizeof(s64), NULL) +=
		event->sample.weight;
}

bool otlp_is_full(const struct exporter *exporter)
{
	const struct otlp *self = otlp_of(exporter);

	return self->samples.count >= MAX_SAMPLES ||
	       self->bytes + self->samples.count * SAMPLE_BYTES >= MAX_BYTES;
}

static void fill_samples(const struct otlp *self, Otlp__Profile *profile, struct arena *arena)
{
	s64 *weight;

	profile->n_samples = self->samples.count;
	profile->samples = arena_alloc(arena, profile->n_samples * sizeof(*profile->samples));
	table_for_each(weight, &self->samples) {
		struct sample_key *key = (struct sample_key *)table_key(weight);
		Otlp__Sample *sample = arena_alloc(arena, sizeof(*sample));

		otlp__sample__init(sample);
		sample->stack = key->stack;
		sample->attributes = key->attributes;
		while (sample->n_attributes < ARRAY_SIZE(key->attributes) &&
		       key->attributes[sample->n_attributes])
			sample->n_attributes++;
		sample->n_values = 1;
		sample->values = weight;
		profile->samples[table_item_of(weight)->index] = sample;
	}
}

static Otlp__ValueType *value_type(struct otlp *self, const char *type, const char *unit,
				   struct arena *arena)
{
	Otlp__ValueType *message = arena_alloc(arena, sizeof(*message));

	otlp__value_type__init(message);
	message->type = string_index(self, type);
	message->unit = string_index(self, unit);
	return message;
}

/* The same for a profile that is sent again, so that a server can tell. */
static ProtobufCBinaryData profile_id(const struct exporter *exporter, const char *host,
				      struct arena *arena)
{
	const u64 key[] = { exporter->origin->history, exporter->origin->start_ns,
			    exporter->first_ns, exporter->last_ns, exporter->weight };
	XXH128_canonical_t *id = arena_alloc(arena, sizeof(*id));

	XXH128_canonicalFromHash(
		id, XXH3_128bits_withSeed(key, sizeof(key), XXH3_64bits(host, strlen(host))));
	return (ProtobufCBinaryData){ sizeof(*id), id->digest };
}

static void fill_profile(struct otlp *self, Otlp__Profile *profile, struct arena *arena)
{
	const struct exporter *exporter = &self->exporter;

	profile->sample_type = value_type(self, "samples", "count", arena);
	profile->period_type = value_type(self, "cpu", "nanoseconds", arena);
	profile->period = NSEC_PER_SEC / exporter->origin->hz;
	if (lost_ticks(&exporter->loss)) {
		profile->n_attributes = 1;
		profile->attributes = arena_alloc(arena, sizeof(*profile->attributes));
		*profile->attributes =
			count_attribute(self, "fpsample.lost_samples", lost_ticks(&exporter->loss));
	}
	fill_samples(self, profile, arena);
}

static void fill_resource(Otlp__Resource *message, const char *const pairs[][2], size_t count,
			  struct arena *arena)
{
	message->attributes = arena_alloc(arena, count * sizeof(*message->attributes));
	for (size_t i = 0; i < count; i++) {
		Otlp__KeyValue *pair = arena_alloc(arena, sizeof(*pair));

		if (!pairs[i][1])
			continue;
		otlp__key_value__init(pair);
		pair->key = (char *)pairs[i][0];
		pair->value = arena_alloc(arena, sizeof(*pair->value));
		otlp__any_value__init(pair->value);
		pair->value->string_value = (char *)text_intern(pairs[i][1]);
		message->attributes[message->n_attributes++] = pair;
	}
}

static void fill_table(const struct table *table, size_t *count, ProtobufCBinaryData **entries,
		       struct arena *arena)
{
	const void *entry;

	*count = table->count;
	*entries = arena_alloc(arena, table->count * sizeof(**entries));
	table_for_each(entry, table)
		(*entries)[table_item_of(entry)->index] =
			(ProtobufCBinaryData){ table_item_of(entry)->key_size,
					       (u8 *)table_key(entry) };
}

static void fill_dictionary(const struct table *tables, Otlp__Dictionary *out, struct arena *arena)
{
	fill_table(&tables[MAPPINGS], &out->n_mappings, &out->mappings, arena);
	fill_table(&tables[LOCATIONS], &out->n_locations, &out->locations, arena);
	fill_table(&tables[FUNCTIONS], &out->n_functions, &out->functions, arena);
	fill_table(&tables[LINKS], &out->n_links, &out->links, arena);
	fill_table(&tables[STRINGS], &out->n_strings, &out->strings, arena);
	fill_table(&tables[ATTRIBUTES], &out->n_attributes, &out->attributes, arena);
	fill_table(&tables[STACKS], &out->n_stacks, &out->stacks, arena);
}

u8 *otlp_pack(struct exporter *exporter, const struct otlp_resource *about, struct period span,
	      size_t *size)
{
	const char *const pairs[][2] = { { "service.name", about->service },
					 { "host.name", about->host },
					 { "host.type", exporter->origin->machine },
					 { "os.version", exporter->origin->kernel_release } };
	Otlp__ResourceProfiles resource_profiles = OTLP__RESOURCE_PROFILES__INIT;
	Otlp__ScopeProfiles scope_profiles = OTLP__SCOPE_PROFILES__INIT;
	Otlp__Dictionary dictionary = OTLP__DICTIONARY__INIT;
	Otlp__Resource resource = OTLP__RESOURCE__INIT;
	Otlp__Request request = OTLP__REQUEST__INIT;
	Otlp__Profile profile = OTLP__PROFILE__INIT;
	Otlp__Scope scope = OTLP__SCOPE__INIT;
	struct arena arena __cleanup(arena_clear) = {};
	struct otlp *self = otlp_of(exporter);
	u8 *packed;

	if (!self->samples.count)
		return NULL;
	fill_profile(self, &profile, &arena);
	profile.time_unix_nano = span.from_ns;
	profile.duration_nano = span.to_ns - span.from_ns;
	profile.profile_id = profile_id(exporter, about->host, &arena);
	fill_resource(&resource, pairs, ARRAY_SIZE(pairs), &arena);
	fill_dictionary(self->tables, &dictionary, &arena);
	scope.name = "fpstat";
	scope.version = FPSAMPLE_VERSION;
	scope_profiles.scope = &scope;
	scope_profiles.profile = &profile;
	resource_profiles.resource = &resource;
	resource_profiles.scope_profiles = &scope_profiles;
	request.resource_profiles = &resource_profiles;
	request.dictionary = &dictionary;

	packed = xmalloc(otlp__request__get_packed_size(&request));
	*size = otlp__request__pack(&request, packed);
	return packed;
}

static int otlp_begin(struct exporter *exporter)
{
	for (enum table_kind kind = 0; kind < NR_TABLES; kind++)
		intern(otlp_of(exporter), kind, "", 0);
	return 0;
}

static void otlp_release(struct exporter *exporter)
{
	struct otlp *self = otlp_of(exporter);

	for (enum table_kind kind = 0; kind < NR_TABLES; kind++)
		table_clear(&self->tables[kind]);
	table_clear(&self->location_of);
	table_clear(&self->samples);
	free(self->locations.items);
}

const struct export_format otlp_export = {
	.name = "otlp",
	.size = sizeof(struct otlp),
	.binary = true,
	.begin = otlp_begin,
	.sample = otlp_sample,
	.release = otlp_release,
};
