// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * relay PORT pipes|ROWSxCOLUMNS COMMAND...
 *
 * Process 1 of a guest. It runs COMMAND, and carries its input, outputs and exit status over one
 * serial port, in frames that boot.py reads and writes.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	READY = 'R',
	INPUT = 'I',
	RESIZE = 'W',
	OUTPUT = 'O',
	ERRORS = 'E',
	EXIT = 'X'
};

struct frame {
	uint16_t type;
	uint16_t size;
	char data[32768];
};

#define HEADER_SIZE 4

static int port, child_in, child_out, child_err = -1;

/* Input that COMMAND has yet to take. The port is not read meanwhile. */
static struct frame input;
static size_t input_done;

static void read_port(void *buffer, size_t size)
{
	for (ssize_t n; size; size -= n, buffer += n) {
		n = read(port, buffer, size);
		if (n <= 0)
			err(1, "reading the port");
	}
}

static void send_frame(const struct frame *frame)
{
	const void *next = frame;

	for (ssize_t n, left = HEADER_SIZE + frame->size; left; left -= n, next += n) {
		n = write(port, next, left);
		if (n < 0)
			err(1, "writing the port");
	}
}

static void receive_frame(void)
{
	read_port(&input, HEADER_SIZE);
	read_port(input.data, input.size);
	input_done = 0;
	if (input.type == RESIZE) {
		ioctl(child_out, TIOCSWINSZ, input.data);
		input.size = 0;
	} else if (!input.size) {
		close(child_in);
		child_in = -1;
	}
}

static void feed_child(void)
{
	ssize_t n = write(child_in, input.data + input_done, input.size - input_done);

	if (n >= 0)
		input_done += n;
	else if (errno != EAGAIN)
		input_done = input.size;
}

/* Returns the number of bytes passed on, and closes *fd at its end. */
static size_t forward(int *fd, int type)
{
	static struct frame frame;
	ssize_t n = read(*fd, frame.data, sizeof(frame.data));

	if (n <= 0) {
		if (!n || errno != EAGAIN)
			*fd = -1;
		return 0;
	}
	frame.type = type;
	frame.size = n;
	send_frame(&frame);
	return n;
}

static pid_t fork_with_pipes(void)
{
	int in[2], out[2], errors[2];
	pid_t pid;

	if (pipe2(in, O_CLOEXEC) || pipe2(out, O_CLOEXEC) || pipe2(errors, O_CLOEXEC))
		err(1, "pipe");
	pid = fork();
	if (!pid) {
		setsid();
		dup2(in[0], STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		dup2(errors[1], STDERR_FILENO);
		return 0;
	}
	close(in[0]);
	close(out[1]);
	close(errors[1]);
	child_in = in[1];
	child_out = out[0];
	child_err = errors[0];
	return pid;
}

static pid_t start(const char *io, char **command)
{
	struct winsize size = {};
	bool terminal = sscanf(io, "%hux%hu", &size.ws_row, &size.ws_col) == 2;
	pid_t pid = terminal ? forkpty(&child_out, NULL, NULL, &size) : fork_with_pipes();

	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		execvp(command[0], command);
		err(errno == ENOENT ? 127 : 126, "%s", command[0]);
	}
	if (terminal)
		child_in = dup(child_out);
	fcntl(child_in, F_SETFL, O_NONBLOCK);
	fcntl(child_out, F_SETFL, O_NONBLOCK);
	fcntl(child_err, F_SETFL, O_NONBLOCK);
	return pid;
}

/* Reaps orphans too. Returns COMMAND's status as a shell gives it, or -1 while it runs. */
static int reap(pid_t command)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
		if (pid == command)
			return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	return -1;
}

static int relay(pid_t command)
{
	struct signalfd_siginfo info;
	sigset_t signals;
	int deaths, status;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	deaths = signalfd(-1, &signals, SFD_NONBLOCK);

	while ((status = reap(command)) < 0) {
		bool feeding = input_done < input.size;
		struct pollfd fds[] = {
			{ .fd = feeding ? child_in : port, .events = feeding ? POLLOUT : POLLIN },
			{ .fd = child_out, .events = POLLIN },
			{ .fd = child_err, .events = POLLIN },
			{ .fd = deaths, .events = POLLIN },
		};

		poll(fds, 4, -1);
		if (fds[0].revents && feeding)
			feed_child();
		else if (fds[0].revents)
			receive_frame();
		if (fds[1].revents)
			forward(&child_out, OUTPUT);
		if (fds[2].revents)
			forward(&child_err, ERRORS);
		if (fds[3].revents && read(deaths, &info, sizeof(info)) < 0)
			err(1, "signalfd");
	}
	return status;
}

int main(int argc, char **argv)
{
	static struct frame frame = { .type = READY };
	struct termios mode;

	if (argc < 4 || (getenv("lab_handover") ? getppid() : getpid()) != 1)
		errx(2, "only a guest's init may start this");
	port = open(argv[1], O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (port < 0)
		err(1, "%s", argv[1]);
	if (!tcgetattr(port, &mode)) {
		cfmakeraw(&mode);
		tcsetattr(port, TCSANOW, &mode);
	}
	send_frame(&frame);

	frame.data[0] = relay(start(argv[2], argv + 3));

	/* Background jobs could write for ever. */
	kill(-1, SIGKILL);
	while (forward(&child_out, OUTPUT) + forward(&child_err, ERRORS))
		;
	sync();
	frame.type = EXIT;
	frame.size = 1;
	send_frame(&frame);
	for (;;)
		pause();
}
