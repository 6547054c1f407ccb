// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes a recording of the events that standard input describes. harness/scene.py is its user.
 *
 *	compose OUTPUT
 */
#include <locale.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "recording/encoder.h"
#include "recording/writer.h"

/* What is left out is 0, or NULL. */
static u64 number(struct json_object *object, const char *key)
{
	return json_object_get_uint64(json_object_object_get(object, key));
}

static const char *string(struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

static struct frame read_frame(struct json_object *frame)
{
	struct symbol symbol = {
		.name = string(frame, "name"),
		.start = number(frame, "start"),
		.size = number(frame, "size"),
		.twin = number(frame, "twin"),
		.kind = number(frame, "kind"),
	};

	if (string(frame, "path"))
		symbol.image = image_of_file(string(frame, "path"), string(frame, "build_id"));
	else if (string(frame, "image"))
		symbol.image = image_intern(string(frame, "image"), string(frame, "build_id"),
					    number(frame, "base"));
	return (struct frame){ number(frame, "address"), symbol_intern(&symbol) };
}

/* A string, or an object for a process. */
static const struct value *read_value(struct json_object *about)
{
	const struct value *process, *creator;

	if (!json_object_is_type(about, json_type_object))
		return about ? value_get_text(json_object_get_string(about)) : NULL;
	creator = read_value(json_object_object_get(about, "creator"));
	process = value_get_process(number(about, "pid"), number(about, "start_ns"));
	value_set_command(process, string(about, "command"));
	value_set_creator(process, creator);
	value_put(creator);
	return process;
}

static int put_sample(struct sink *sink, struct event event, struct json_object *about)
{
	struct json_object *list = json_object_object_get(about, "frames");
	struct task task =
		task_new(number(about, "pid"), number(about, "tid"), string(about, "task"));
	struct frame frames[STACK_MAX_DEPTH];
	struct stack stack = { event_new_id(), json_object_array_length(list), frames };
	int status;

	for (u32 i = 0; i < stack.depth; i++)
		frames[i] = read_frame(json_object_array_get_idx(list, i));
	for_each_label(label)
		task.labels.of[label] = read_value(json_object_object_get(
			json_object_object_get(about, "labels"), label_kinds[label].name));
	event.task = &task;
	event.sample = (struct sample){
		.stack = &stack,
		.weight = number(about, "weight"),
		.late_ns = number(about, "late_ns"),
		.missed = number(about, "missed"),
		.context = number(about, "context"),
		.flags = number(about, "flags"),
		.irq = number(about, "irq"),
		.irq_name =
			string(about, "irq_name") ? text_intern(string(about, "irq_name")) : NULL,
	};
	status = sink_put(sink, &event);
	labels_put(&task.labels);
	return status;
}

static int put_event(struct sink *sink, struct json_object *about)
{
	struct event event = {
		.type = number(about, "type"),
		.cpu = number(about, "cpu"),
		.time_ns = number(about, "time_ns"),
	};

	if (event.type == EVENT_LOSS)
		event.loss = (struct loss){ number(about, "full"),	number(about, "missed"),
					    number(about, "throttled"), number(about, "events"),
					    number(about, "storm"),	0 };
	else if (event.type == EVENT_MARK)
		event.mark = string(about, "mark");
	else
		return put_sample(sink, event, about);
	return sink_put(sink, &event);
}

static int compose(const char *path, struct json_object *scene)
{
	struct json_object *events = json_object_object_get(scene, "events");
	struct writer *writer __scoped(writer_destroy) = writer_create(path);
	struct encoder *encoder __scoped(encoder_destroy) = NULL;

	if (!writer)
		return -1;
	writer->origin = (struct origin){
		.features = number(scene, "features"),
		.labels = number(scene, "labels"),
		.hz = number(scene, "hz"),
		.start_ns = number(scene, "start_ns"),
		.kernel_release = string(scene, "kernel_release"),
	};
	encoder = encoder_create(&writer->sink, ENCODE_QUICKLY);
	for (size_t i = 0; i < json_object_array_length(events); i++)
		if (put_event(&encoder->sink, json_object_array_get_idx(events, i)))
			return -1;
	if (encoder_flush(encoder))
		return -1;
	return writer_finish(writer);
}

int main(int argc, char **argv)
{
	struct json_object *scene __scoped(json_object_put) = json_object_from_fd(0);

	setlocale(LC_CTYPE, "C.UTF-8");
	if (!compose(argv[1], scene))
		return 0;
	notice("%s", error_message());
	return 1;
}
