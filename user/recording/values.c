// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/values.h"

#include "recording/format.h"

#define MAX_FIELDS_BYTES (6 * NUMBER_MAX_BYTES)

void values_clear(struct values *values)
{
	vector_for_each(value, &values->list)
		value_put(*value);
	free(values->list.items);
	table_clear(&values->numbers);
	*values = (struct values){};
}

/* 0 if it has none. */
static u64 number_of(const struct values *values, const struct value *value)
{
	const void *known = table_find(&values->numbers, &value, sizeof(value));

	return known ? table_item_of(known)->index + 1 : 0;
}

static u64 give_number(struct values *values, const struct value *value)
{
	u64 number = number_of(values, value);

	if (number)
		return number;
	if (value->creator)
		give_number(values, value->creator);
	table_intern(&values->numbers, &value, sizeof(value), 0, NULL);
	*vector_add(&values->list) = value_get(value);
	values->bytes +=
		MAX_FIELDS_BYTES + (value->command ? VALUE_MAX_COMMAND : strlen(value->name));
	return values->list.count;
}

void values_put_labels(struct values *values, struct buffer *out, const struct labels *labels)
{
	u32 present = 0;

	for_each_label(label)
		present |= labels->of[label] ? LABEL_BIT(label) : 0;
	if (present)
		buffer_put_number(out, present);
	for_each_label(label)
		if (labels->of[label])
			buffer_put_number(out, give_number(values, labels->of[label]));
}

void values_put_section(const struct values *values, struct buffer *out)
{
	struct value before = {};

	for (size_t i = 0; i < values->list.count; i++) {
		const struct value *value = values->list.items[i];
		size_t record =
			buffer_begin_record(out, value->command ? RECORD_PROCESS : RECORD_TEXT);

		buffer_put_string(out, value->command ?: value->name);
		if (value->command) {
			u64 creator = number_of(values, value->creator);

			buffer_put_number(out, zigzag((s64)value->pid - before.pid));
			buffer_put_number(out, zigzag(value->start_ns - before.start_ns));
			/* One that came to light too late is left to the next chunk. */
			buffer_put_number(out, creator <= i ? creator : 0);
			before = *value;
		}
		buffer_end_record(out, record);
	}
}

static const struct value *read_reference(const struct values *values, struct cursor *fields)
{
	u64 number = cursor_number(fields);

	fields->overrun |= number > values->list.count;
	return number && !fields->overrun ? values->list.items[number - 1] : NULL;
}

static char *read_text(struct cursor *fields)
{
	struct cursor text = cursor_bytes(fields);

	return xasprintf("%.*s", (int)cursor_left(&text),
			 cursor_left(&text) ? (char *)text.at : "");
}

static const struct value *read_process(const struct values *values, struct cursor *fields,
					struct value *before)
{
	char *command __free = read_text(fields);
	const struct value *process, *creator;

	before->pid += unzigzag(cursor_number(fields));
	before->start_ns += unzigzag(cursor_number(fields));
	creator = read_reference(values, fields);
	if (fields->overrun)
		return NULL;
	process = value_get_process(before->pid, before->start_ns);
	value_set_command(process, command);
	if (creator && creator->command)
		value_set_creator(process, creator);
	return process;
}

bool values_read_section(struct values *values, struct cursor *section)
{
	/* Held meanwhile, so that what both chunks have stays the same. */
	struct values earlier __cleanup(values_clear) = *values;
	struct value before = {};

	*values = (struct values){};
	while (cursor_left(section)) {
		u64 kind = cursor_number(section);
		struct cursor fields = cursor_bytes(section);
		const struct value *value = NULL;

		if (kind == RECORD_PROCESS) {
			value = read_process(values, &fields, &before);
		} else if (kind == RECORD_TEXT) {
			char *text __free = read_text(&fields);

			value = value_get_text(text);
		}
		*vector_add(&values->list) = value;
		if (fields.overrun || values->list.count > CHUNK_MAX_VALUES)
			return false;
	}
	return true;
}

void values_read_labels(const struct values *values, struct cursor *fields, struct labels *labels)
{
	u64 present = cursor_optional(fields);

	/* Those of later releases come last, and stay unread. */
	for_each_label(label)
		if (present & LABEL_BIT(label))
			labels->of[label] = read_reference(values, fields);
}
