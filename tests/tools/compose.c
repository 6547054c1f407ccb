// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes the events that standard input describes: as a recording, or if the scene has a max_bytes,
 * as an agent's history. harness/scene.py and harness/board.py are its users.
 *
 *	compose OUTPUT
 */
#include <locale.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "export/prometheus.h"
#include "history/journal.h"
#include "recording/encoder.h"
#include "recording/writer.h"
#include "stage/digest.h"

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
	struct stack stack = stack_new(frames, json_object_array_length(list));
	int status;

	task.id = number(about, "task_id") ?: task.id;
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

static int put_event(struct sink *sink, struct json_object *about, u64 later_ns)
{
	struct event event = {
		.type = number(about, "type"),
		.cpu = number(about, "cpu"),
		.time_ns = number(about, "time_ns") + later_ns,
	};

	if (event.type == EVENT_LOSS)
		event.loss = (struct loss){ number(about, "full"),	number(about, "missed"),
					    number(about, "throttled"), number(about, "events"),
					    number(about, "storm"),	0 };
	else if (event.type == EVENT_MARK)
		event.mark = string(about, "mark");
	else if (event.type != EVENT_SYNC)
		return put_sample(sink, event, about);
	return sink_put(sink, &event);
}

static struct origin read_origin(struct json_object *scene)
{
	return (struct origin){
		.features = number(scene, "features"),
		.labels = number(scene, "labels"),
		.hz = number(scene, "hz"),
		.start_ns = number(scene, "start_ns"),
		.start_unix_ns = number(scene, "start_unix_ns"),
		.boot_unix_ns = number(scene, "start_unix_ns") - number(scene, "start_ns"),
		.kernel_release = string(scene, "kernel_release"),
		.host = string(scene, "host"),
		.boot_id = string(scene, "boot_id"),
	};
}

/* An event is a list of events, a sample or its like, or for a history a step of the agent's. */
struct player {
	struct sink *sink;
	int (*step)(struct player *player, struct json_object *about);
	struct stage *digest, *prometheus;
	struct journal *journal;
};

static int play(struct player *player, struct json_object *about, u64 later_ns)
{
	struct json_object *events = json_object_object_get(about, "events");
	bool is_list = json_object_is_type(events, json_type_array);

	if (!is_list && put_event(player->sink, about, later_ns))
		return -1;
	if (!is_list)
		return number(about, "type") == EVENT_SYNC && player->step ?
			       player->step(player, about) :
			       0;
	for (u64 round = 0; round < (number(about, "repeat") ?: 1); round++)
		for (size_t i = 0; i < json_object_array_length(events); i++)
			if (play(player, json_object_array_get_idx(events, i),
				 later_ns + round * number(about, "every_ns")))
				return -1;
	return 0;
}

static int compose_recording(const char *path, struct json_object *scene)
{
	struct writer *writer __scoped(writer_destroy) = writer_create(path);
	struct encoder *encoder __scoped(encoder_destroy) = NULL;
	struct player player = {};

	if (!writer)
		return -1;
	writer->origin = read_origin(scene);
	encoder = encoder_create(&writer->sink, ENCODE_QUICKLY);
	player.sink = &encoder->sink;
	if (play(&player, scene, 0) || encoder_flush(encoder))
		return -1;
	return writer_finish(writer);
}

static int set_clock(struct journal *journal, struct json_object *about)
{
	s64 step_ns = json_object_get_int64(json_object_object_get(about, "step_ns"));
	struct origin now = journal->origin;

	now.start_unix_ns += step_ns;
	now.boot_unix_ns += number(about, "suspended") ? 0 : step_ns;
	now.features = number(about, "features");
	return journal_is_outdated(journal, &now) ? journal_set_origin(journal, &now) : 0;
}

static int agent_step(struct player *player, struct json_object *about)
{
	const struct agent_health health = { .unix_ns = calendar_now_ns() };
	struct rlimit limit = { number(about, "file_limit") ?: RLIM_INFINITY, RLIM_INFINITY };

	if (player->digest->finish(player->digest))
		return -1;
	if (number(about, "features"))
		return set_clock(player->journal, about);
	if (string(about, "shell"))
		return system(string(about, "shell")) ? fail("%s failed", string(about, "shell")) :
							0;
	if (number(about, "kill"))
		_exit(0);
	if (number(about, "counters")) {
		prometheus_print(player->prometheus, &health, stdout);
		putchar('\f');
		return 0;
	}
	return setrlimit(RLIMIT_FSIZE, &limit) ?: journal_write(player->journal);
}

static int compose_history(const char *path, struct json_object *scene)
{
	struct journal *journal __scoped(journal_destroy) =
		journal_create(path, number(scene, "max_bytes"));
	const struct origin origin = read_origin(scene);
	struct player player = { .step = agent_step, .journal = journal };
	int err;

	if (!journal || journal_set_origin(journal, &origin))
		return -1;
	signal(SIGXFSZ, SIG_IGN);
	player.digest = digest_create(&journal->origin);
	player.digest->next = &journal->sink;
	player.prometheus = prometheus_create(origin.hz);
	player.prometheus->next = &player.digest->sink;
	player.sink = &player.prometheus->sink;
	err = play(&player, scene, 0) || player.digest->finish(player.digest) ||
	      journal_finish(journal);
	player.digest->destroy(player.digest);
	player.prometheus->destroy(player.prometheus);
	return err;
}

int main(int argc, char **argv)
{
	struct json_object *scene __scoped(json_object_put) = json_object_from_fd(0);

	setlocale(LC_CTYPE, "C.UTF-8");
	if (!(number(scene, "max_bytes") ? compose_history : compose_recording)(argv[1], scene))
		return 0;
	notice("%s", error_message());
	return 1;
}
