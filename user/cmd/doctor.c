// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/json.h"
#include "base/output.h"
#include "cmd/arguments.h"
#include "doctor/checks.h"

static const char *const verdict_names[] = {
	[VERDICT_OK] = "ok",
	[VERDICT_SKIPPED] = "skipped",
	[VERDICT_WARNING] = "warning",
	[VERDICT_PROBLEM] = "problem",
};

static void print_text(FILE *out, const struct finding *findings, bool ready)
{
	for (const struct finding *finding = findings; finding < findings + NR_CHECKS; finding++) {
		fprintf(out, "%-8s %-14s %s\n", verdict_names[finding->verdict], finding->name,
			finding->detail);
		if (finding->remedy)
			fprintf(out, "%-8s -> %s\n", "", finding->remedy);
	}
	fputs(ready ? "\nReady to sample.\n" : "\nNot ready to sample.\n", out);
}

static void print_json(FILE *out, const struct finding *findings, bool ready)
{
	struct json_object *root __scoped(json_object_put) = json_object_new_object();
	struct json_object *checks = json_add_array(root, "checks");

	for (const struct finding *finding = findings; finding < findings + NR_CHECKS; finding++) {
		struct json_object *check = json_append_object(checks);

		json_add_string(check, "name", finding->name);
		json_add_string(check, "status", verdict_names[finding->verdict]);
		json_add_string(check, "detail", finding->detail);
		json_add_string(check, "remedy", finding->remedy);
	}
	json_add_bool(root, "ready", ready);
	json_print(out, root);
}

static int run(const struct command *command, int argc, char **argv)
{
	bool json = false, ready = true;
	const struct flag flags[] = { JSON_FLAG(&json, ""), {} };
	struct output *output __scoped(output_destroy) = NULL;
	struct finding findings[NR_CHECKS];
	struct arguments arguments;
	struct facts facts;

	arguments_parse(&arguments, command, flags, argc, argv);
	output = output_create(NULL);
	if (!output)
		return -1;
	facts_gather(&facts);
	checks_run(&facts, findings);
	for (size_t i = 0; i < NR_CHECKS; i++)
		ready &= findings[i].verdict != VERDICT_PROBLEM;
	(json ? print_json : print_text)(output->file, findings, ready);
	if (output_commit(output))
		return -1;
	return ready ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Check that this machine can sample, and say how to mend it",
	.run = run,
};
