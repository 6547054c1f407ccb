/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a frame is called. Images, functions and symbols are interned for the life of the program,
 * so equal ones are the same pointer, even from two sources. Their names are clean text.
 */
#ifndef FPSTAT_EVENT_SYMBOL_H
#define FPSTAT_EVENT_SYMBOL_H

#include "base/types.h"

/* The kernel, a module or a user program. */
struct image {
	const char *name;
	const char *build_id; /* in hexadecimal; "" if unknown */
	u64 base;	      /* the address of the kernel's _text; otherwise 0 */
	const char *path;     /* of a program's file, as its process saw it; otherwise "" */
	const char *label;    /* its name, after PROGRAM_PREFIX if it is a program's */
};

#define KERNEL_IMAGE "kernel"
/* The image of all generated code. Its addresses are those of run time. */
#define JIT_IMAGE "[jit]"
/* A program may be called anything, even "kernel" or "ext4". No module's name has a colon. */
#define PROGRAM_PREFIX "user:"
#define INLINED_SUFFIX " (inlined)"

/* Whether it is user code that fpstat followed itself. Other tools' files tell only a name. */
static inline bool image_is_program(const struct image *image)
{
	return image && image->label != image->name;
}

/* Recordings store these values. */
enum symbol_kind {
	SYMBOL_KERNEL = 0, /* code of the kernel, a module or a BPF program */
	SYMBOL_USER = 1,
	SYMBOL_ADDRESS = 2,  /* an address in no known function, named "0x..." */
	SYMBOL_MARKER = 3,   /* not code, but a note in brackets */
	SYMBOL_UNPLACED = 4, /* code that may be the kernel's or a program's; never stored */
	SYMBOL_KIND_COUNT
};

/* What a kernel function's name tells about the frames next to it. */
enum function_role {
	ROLE_NONE,
	ROLE_UNMASK,	/* only unmasks interrupts, for its caller */
	ROLE_SOFTIRQ,	/* calls softirq handlers */
	ROLE_WORKER,	/* calls work functions */
	ROLE_SYSCALL,	/* is a system call's entry */
	ROLE_SCHEDULER, /* only gives up the CPU, for its caller */
	ROLE_IRQ_ENTRY, /* is an interrupt's outermost frame */
	ROLE_EXCEPTION, /* MARKER_EXCEPTION */
	ROLE_SIGNAL,	/* MARKER_SIGNAL */
};

/* What views count. It has no address, so it stays the same across reboots. */
struct function {
	const char *name;	/* the second static function of one name is "name#2" */
	const char *plain_name; /* without INLINED_SUFFIX */
	const char *module;	/* its image's name; "" for none */
	const char *label;	/* its image's label, which is what views show; "" for none */
	u32 id;			/* dense, from 0 */
	u8 kind;
	u8 role;
	bool is_user; /* also a bare address in user code */
	bool is_inlined;
};

struct symbol {
	const char *name;	   /* as the symbol table has it */
	const struct image *image; /* NULL if there is none */
	u64 start;		   /* 0 if unknown */
	u32 size;		   /* 0 if unknown */
	u16 twin; /* 0, or 1 for the second static function of this name in the image, and so on */
	u8 kind;
	bool by_name; /* its kind was inferred, so its namesakes of any kind are the same function */
	bool is_inlined; /* into the next frame outwards, whose address it shares; never stored */

	/* Filled in by symbol_intern(): */
	u32 id;				 /* dense, from 0 */
	const struct function *function; /* with its .isra, .part and other clones merged */
	const struct function *clone;	 /* with them apart */
};

/* Its name, and its module unless that is the kernel: "ath9k_tasklet [ath9k]". To be freed. */
char *function_describe(const struct function *function);

/* Whether it is "FILE+0xSTART", which is another function in each build. */
bool function_is_unnamed(const struct function *function);

const struct image *image_intern(const char *name, const char *build_id, u64 base);
/* A program or library, named after the last part of @path. Its addresses are those of link time. */
const struct image *image_of_file(const char *path, const char *build_id);
const struct symbol *symbol_intern(const struct symbol *description);
const struct symbol *symbol_for_address(u64 address, const struct image *image);
const struct symbol *symbol_for_marker(const char *name);
/* The marker "[irq/NUMBER:NAME]". */
const struct symbol *symbol_for_irq(u32 number, const char *name);

/* Whether @pattern is @name itself, or a shell pattern for it. A marker is never a pattern. */
bool name_matches(const char *name, const char *pattern);
/* By its name, or by that and its module as in "drv_poll [drv]". */
bool function_matches(const struct function *function, const char *pattern);
/* By any name that a view may show for it. */
bool symbol_matches(const struct symbol *symbol, const char *pattern);

/* The length of @name without its clone suffixes. */
size_t symbol_base_length(const char *name);

/* Markers that sources put in stacks. */
#define MARKER_EXCEPTION "[exception]" /* the next frame outwards was interrupted */
#define MARKER_SIGNAL "[signal]"       /* likewise, for a handler to run */
#define MARKER_GAP "[gap]"	       /* frames are missing, and those further out are guessed */
#define MARKER_TRUNCATED "[truncated"  /* ":reason]"; the outermost frame of a stack cut short */
#define MARKER_GONE "[truncated:gone]" /* exec or exit has dropped the program, and its stack */
#define MARKER_HARDIRQ "[hardirq]"
#define MARKER_IRQ "[irq/" /* "number:name]" */
#define MARKER_IPI "[ipi:" /* "kind]" */
/* Markers that stages and views add. */
#define MARKER_USER "[user]"
#define MARKER_GUEST "[guest]"
#define MARKER_UNEXPLAINED "[unexplained]"
#define MARKER_MASKED "[irqs-off]"
#define MARKER_NO_STACK "[no-stack]"
#define MARKER_SLEEPING "[sleeping]"
#define MARKER_UNINTERRUPTIBLE "[uninterruptible]"
#define MARKER_RUNNABLE "[runnable]"
/* These are never frames. */
#define MARKER_SOFTIRQ "[softirq]"
#define MARKER_NONE "[none]" /* the group of what is in no system call, has no task, and so on */
#define MARKER_UNKNOWN "[unknown]" /* all addresses without a symbol, together */

/* Whether @name is that of a marker that can be a frame. */
bool name_is_marker(const char *name);

#endif
