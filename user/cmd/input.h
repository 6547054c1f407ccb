/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Joins a source, live or from files, to a view, through the stages that the command line asks for. */
#ifndef FPSTAT_CMD_INPUT_H
#define FPSTAT_CMD_INPUT_H

#include "cmd/parts.h"
#include "profile/profile.h"

struct input {
	const struct origin *origin;
	bool live;
	/* private */
	const struct arguments *arguments;
	struct filter filter;  /* the arguments', and for --children the command's pid */
	struct parts *parts;   /* unless live */
	struct source *source; /* a pipeline */
	struct source *device; /* if live: the source, or a part of it */
	bool started, ended;
};

/* Without operands it samples this machine. @arguments must outlive the input. */
struct input *input_create(const struct arguments *arguments, u32 flags);
/* For a view that takes files one by one: one of the chosen @parts, which must outlive it too. */
struct input *input_of_part(const struct arguments *arguments, struct parts *parts,
			    struct part *part);
void input_destroy(struct input *input);
DEFINE_SCOPED(struct input *, input_destroy)

/*
 * Delivers one batch. Live, it first sleeps until a batch is due, a signal is handled or @wake_fd
 * (-1 for none) is readable. Returns 1 if more may come, 0 at the end, or -1.
 */
int input_step(struct input *input, struct sink *sink, int wake_fd);
/* For a live input, whose view now shows @labels besides those of the arguments. */
int input_show_labels(struct input *input, u32 labels);

/* Delivers everything. */
int input_run(struct input *input, struct sink *sink);
/* Fails, saying what to try, if @profile has counted nothing. */
int input_check_found(const struct input *input, const struct profile *profile);
/* Reads everything into a profile, which @input must outlive, and checks it so. */
struct profile *input_profile(struct input *input);

#endif
