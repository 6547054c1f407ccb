/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The terminal: taking it, giving it back on any exit, and writing in colours that have roles. */
#ifndef FPSTAT_VIEW_SCREEN_TERMINAL_H
#define FPSTAT_VIEW_SCREEN_TERMINAL_H

#define NCURSES_NOMACROS
#include <curses.h>

#include "base/types.h"

#define KEY_ESCAPE 27
#define KEY_CONTROL(letter) ((letter)&0x1f)
/* From terminal_key(): nobody is there any more. */
#define KEY_HANGUP (KEY_MAX + 1)

#define FLAME_SHADES 4
#define FLAME_USER_SHADES 2

enum style {
	STYLE_PLAIN,
	STYLE_TITLE,
	STYLE_HEADING,
	STYLE_SELECTED,
	STYLE_MATCH,
	STYLE_WARNING,
	STYLE_USER,
	STYLE_KERNEL,
	STYLE_SOFTIRQ,
	STYLE_HARDIRQ,
	STYLE_FLAME_GROUP,
	STYLE_FLAME_MARKER,
	STYLE_FLAME,				       /* the first of FLAME_SHADES */
	STYLE_FLAME_USER = STYLE_FLAME + FLAME_SHADES, /* the first of FLAME_USER_SHADES */
	STYLE_COUNT = STYLE_FLAME_USER + FLAME_USER_SHADES
};

/* Some whole rows of the terminal. */
struct area {
	int top, height;
};

/* Whether standard output is a terminal that can show a screen, and keys can be read. */
bool terminal_is_usable(void);

/* Signals are the process's, so there is one terminal at a time. */
int terminal_open(void);
void terminal_close(void);

/* Polls as readable when there is a key. */
int terminal_fd(void);
/* Does not wait: ERR if there is none. */
int terminal_key(void);

/* Writes clean @text in exactly @columns, padded or cut, as far as the terminal reaches. */
void terminal_put(int row, int column, int columns, enum style style, const char *text);
/* The width of clean @text. */
int terminal_width(const char *text);

#endif
