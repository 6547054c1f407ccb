// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/screen/terminal.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

#define DEFAULT_COLOR -1
#define ESCAPE_DELAY_MS 50

static const struct {
	short foreground, background;
	short background_256; /* for terminals that have as many colours; 0 for the same */
	attr_t attributes;
	attr_t monochrome;
} styles[STYLE_COUNT] = {
	[STYLE_PLAIN] = { DEFAULT_COLOR, DEFAULT_COLOR },
	[STYLE_TITLE] = { DEFAULT_COLOR, DEFAULT_COLOR, 0, A_BOLD, A_BOLD },
	[STYLE_HEADING] = { COLOR_BLACK, COLOR_GREEN, 0, A_NORMAL, A_UNDERLINE },
	[STYLE_SELECTED] = { COLOR_BLACK, COLOR_CYAN, 0, A_NORMAL, A_REVERSE },
	[STYLE_MATCH] = { COLOR_WHITE, COLOR_MAGENTA, 0, A_BOLD, A_BOLD },
	[STYLE_WARNING] = { COLOR_RED, DEFAULT_COLOR, 0, A_BOLD, A_BOLD },
	[STYLE_USER] = { COLOR_GREEN, DEFAULT_COLOR },
	[STYLE_KERNEL] = { COLOR_RED, DEFAULT_COLOR },
	[STYLE_SOFTIRQ] = { COLOR_MAGENTA, DEFAULT_COLOR },
	[STYLE_HARDIRQ] = { COLOR_YELLOW, DEFAULT_COLOR },
	[STYLE_FLAME_GROUP] = { COLOR_BLACK, COLOR_WHITE, 250 },
	[STYLE_FLAME_MARKER] = { COLOR_WHITE, COLOR_BLUE },
	[STYLE_FLAME] = { COLOR_BLACK, COLOR_YELLOW, 220 },
	[STYLE_FLAME + 1] = { COLOR_BLACK, COLOR_RED, 214 },
	[STYLE_FLAME + 2] = { COLOR_BLACK, COLOR_YELLOW, 208 },
	[STYLE_FLAME + 3] = { COLOR_BLACK, COLOR_RED, 209 },
	[STYLE_FLAME_USER] = { COLOR_BLACK, COLOR_GREEN, 114, A_NORMAL, A_DIM },
	[STYLE_FLAME_USER + 1] = { COLOR_BLACK, COLOR_GREEN, 150, A_NORMAL, A_DIM },
};

static const int fatal_signals[] = { SIGHUP, SIGINT,  SIGQUIT, SIGILL,	SIGTRAP, SIGABRT, SIGBUS,
				     SIGFPE, SIGSEGV, SIGPIPE, SIGALRM, SIGTERM, SIGUSR1, SIGUSR2 };

static SCREEN *curses;
static FILE *keyboard;

/* The profile may be what comes through standard input. */
static FILE *open_keyboard(void)
{
	return isatty(STDIN_FILENO) ? fdopen(dup(STDIN_FILENO), "r") : fopen("/dev/tty", "re");
}

bool terminal_is_usable(void)
{
	const char *name = getenv("TERM");
	FILE *keys;

	if (!isatty(STDOUT_FILENO) || !name || !*name || !strcmp(name, "dumb"))
		return false;
	keys = open_keyboard();
	return keys && !fclose(keys);
}

static void on_fatal_signal(int number)
{
	if (curses)
		endwin();
	raise(number);
}

static void restore_on_any_exit(void)
{
	const struct sigaction action = { .sa_handler = on_fatal_signal, .sa_flags = SA_RESETHAND };

	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++) {
		struct sigaction old;

		sigaction(fatal_signals[i], NULL, &old);
		if (old.sa_handler == SIG_DFL)
			sigaction(fatal_signals[i], &action, NULL);
	}
	atexit(terminal_close);
}

/* Ctrl-S would block the next write, and the rings would fill meanwhile. */
static void disable_flow_control(void)
{
	struct termios modes;

	if (tcgetattr(STDOUT_FILENO, &modes))
		return;
	modes.c_iflag &= ~IXON;
	tcsetattr(STDOUT_FILENO, TCSANOW, &modes);
	def_prog_mode();
}

static bool wants_color(void)
{
	const char *no_color = getenv("NO_COLOR");

	return has_colors() && !(no_color && *no_color);
}

static void set_up_colors(void)
{
	start_color();
	use_default_colors();
	for (int style = STYLE_PLAIN + 1; style < STYLE_COUNT; style++) {
		short rich = COLORS >= 256 ? styles[style].background_256 : 0;

		init_pair(style, styles[style].foreground, rich ?: styles[style].background);
	}
}

int terminal_open(void)
{
	restore_on_any_exit();
	keyboard = open_keyboard();
	if (!keyboard)
		return fail_errno("cannot read keys from the terminal; use --batch");
	curses = newterm(NULL, stdout, keyboard);
	if (!curses) {
		fclose(keyboard);
		return fail(
			"this system does not know the terminal '%s'; set TERM=xterm, or use --batch",
			getenv("TERM"));
	}
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	disable_flow_control();
	if (wants_color())
		set_up_colors();
	return 0;
}

void terminal_close(void)
{
	SCREEN *closing = curses;

	if (!closing)
		return;
	endwin();
	curses = NULL;
	delscreen(closing);
	fclose(keyboard);
	/* A terminal that has hung up fails every write, and that is no failure of ours. */
	clearerr(stdout);
}

int terminal_fd(void)
{
	return fileno(keyboard);
}

int terminal_key(void)
{
	struct pollfd state = { .fd = terminal_fd() };

	return poll(&state, 1, 0) > 0 ? KEY_HANGUP : getch();
}

void terminal_put(int row, int column, int columns, enum style style, const char *text)
{
	int used;
	size_t length;

	columns = min(columns, COLS - column);
	if (columns <= 0 || move(row, column) == ERR)
		return;
	attrset(COLORS ? COLOR_PAIR(style) | styles[style].attributes : styles[style].monochrome);
	length = text_fit(text, columns, &used);
	addnstr(text, length);
	for (; used < columns; used++)
		addch(' ');
}

int terminal_width(const char *text)
{
	int used;

	text_fit(text, INT_MAX / 2, &used);
	return used;
}
