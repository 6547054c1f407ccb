// SPDX-License-Identifier: GPL-2.0-or-later
#include "event/symbol.h"

#include <fnmatch.h>

#include "base/memory.h"
#include "base/table.h"
#include "base/text.h"
#include "event/demangle.h"

static struct table images, functions, symbols;

static const struct {
	const char *pattern;
	enum function_role role;
} roles[] = {
	{ "_raw_*_unlock_irq*", ROLE_UNMASK },
	{ "raw_spin_rq_unlock_irq*", ROLE_UNMASK },
	{ "arch_local_irq_*", ROLE_UNMASK },
	{ "local_daif_*", ROLE_UNMASK },
	{ "handle_softirqs", ROLE_SOFTIRQ },
	{ "__do_softirq", ROLE_SOFTIRQ },
	{ "__softirqentry_text_start", ROLE_SOFTIRQ },
	{ "process_one_work", ROLE_WORKER },
	{ "process_scheduled_works", ROLE_WORKER },
	{ "__arm64_*sys_*", ROLE_SYSCALL },
	{ "__x64_sys_*", ROLE_SYSCALL },
	{ "__traceiter_sched_switch", ROLE_SCHEDULER },
	{ "__schedule", ROLE_SCHEDULER },
	{ "schedule", ROLE_SCHEDULER },
	{ "schedule_*timeout*", ROLE_SCHEDULER },
	{ "schedule_preempt_disabled", ROLE_SCHEDULER },
	{ "schedule_rtlock", ROLE_SCHEDULER },
	{ "io_schedule*", ROLE_SCHEDULER },
	{ "preempt_schedule*", ROLE_SCHEDULER },
	{ "el1h_64_irq", ROLE_IRQ_ENTRY },
	{ "el0t_[36][24]_irq", ROLE_IRQ_ENTRY },
	{ "\\" MARKER_EXCEPTION, ROLE_EXCEPTION },
	{ "\\" MARKER_SIGNAL, ROLE_SIGNAL },
};

/* In UTF-8, fnmatch() widens both strings first. Most names differ before any wildcard. */
static bool matches(const char *pattern, const char *name)
{
	size_t same = 0;

	while (pattern[same] && pattern[same] == name[same])
		same++;
	if (pattern[same] && !strchr("*[\\", pattern[same]))
		return false;
	return !fnmatch(pattern, name, 0);
}

static enum function_role role_of_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		if (matches(roles[i].pattern, name))
			return roles[i].role;
	return ROLE_NONE;
}

/* It may be a helper, but never gives a name or cuts a stack: those are the same without it. */
static enum function_role role_of_inlined(const char *name)
{
	enum function_role role = role_of_name(name);

	if (matches("*unlock_irq*", name))
		return ROLE_UNMASK;
	return role == ROLE_UNMASK || role == ROLE_SCHEDULER ? role : ROLE_NONE;
}

static enum function_role role_of(const struct symbol *symbol, const char *name)
{
	/* A program may have a schedule() too. One known by name alone is also the kernel's. */
	if (symbol->kind == SYMBOL_USER && !symbol->by_name)
		return ROLE_NONE;
	return symbol->is_inlined ? role_of_inlined(name) : role_of_name(name);
}

static bool is_clone_word(const char *word, size_t length)
{
	static const char *const words[] = { "isra", "constprop", "part", "cold", "llvm" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (strlen(words[i]) == length && !strncmp(word, words[i], length))
			return true;
	return false;
}

/*
 * A compiler's suffixes are its own words and numbers, up to the end of the name. Java and Go have
 * dots of their own, and "Till.cold.open" is no clone. A demangler writes " [clone .isra.0]".
 */
size_t symbol_base_length(const char *name)
{
	const char *end = strstr(name, " [clone ."), *base, *dot;
	bool is_numbered = false;

	if (end && end > name)
		return end - name;
	base = end = name + strlen(name);
	for (; (dot = memrchr(name, '.', end - name)) && dot > name; end = dot) {
		size_t length = end - dot - 1;

		if (is_clone_word(dot + 1, length))
			base = dot;
		else if (length && strspn(dot + 1, "0123456789") == length)
			is_numbered = true;
		else
			break;
	}
	if (!is_numbered && memchr(name, '.', base - name))
		return strlen(name);
	return base - name;
}

static const struct image *intern_image(const char *name, const char *build_id, u64 base,
					const char *path)
{
	bool is_program = *path || !strcmp(name, JIT_IMAGE);
	char *label __free = xasprintf("%s%s", is_program ? PROGRAM_PREFIX : "", name);
	struct image wanted = { text_intern(name), text_intern(build_id), base, text_intern(path),
				text_intern(label) };
	u64 key[] = { (uintptr_t)wanted.name, (uintptr_t)wanted.build_id, base,
		      (uintptr_t)wanted.path };
	struct image *image = table_intern(&images, key, sizeof(key), sizeof(*image), NULL);

	*image = wanted;
	return image;
}

const struct image *image_intern(const char *name, const char *build_id, u64 base)
{
	return intern_image(name, build_id, base, "");
}

const struct image *image_of_file(const char *path, const char *build_id)
{
	return intern_image(basename(path), build_id, 0, path);
}

/* @length bytes of the symbol's name, as a person wants to read them. */
static const char *readable_name(const struct symbol *symbol, size_t length)
{
	const char *name = text_intern_length(symbol->name, length);
	char *demangled __free = demangle(name), *numbered __free = NULL;

	if (symbol->twin)
		numbered = xasprintf("%s#%u", demangled ?: name, symbol->twin + 1);
	return text_intern(numbered ?: demangled ?: name);
}

static const char *mark_inlined(const char *name)
{
	char *marked __free = xasprintf("%s" INLINED_SUFFIX, name);

	return text_intern(marked);
}

/* Below 4 GiB, an address may be that of a 32-bit kernel. */
static bool is_user_code(const struct symbol *symbol)
{
	if (symbol->kind != SYMBOL_ADDRESS)
		return symbol->kind == SYMBOL_USER;
	return image_is_program(symbol->image) || (symbol->start >> 32 && !(symbol->start >> 52));
}

static const struct function *function_intern(const struct symbol *symbol, size_t length)
{
	const char *name = readable_name(symbol, length);
	const char *module = symbol->image ? symbol->image->name : text_intern("");
	u64 key[] = { (uintptr_t)name, (uintptr_t)module,
		      symbol->by_name ? SYMBOL_KERNEL : symbol->kind, symbol->is_inlined };
	struct function *function;
	bool added;

	function = table_intern(&functions, key, sizeof(key), sizeof(*function), &added);
	if (added)
		*function = (struct function){
			.name = symbol->is_inlined ? mark_inlined(name) : name,
			.plain_name = name,
			.module = module,
			.label = module,
			.id = functions.count - 1,
			.role = symbol->function ? symbol->function->role : role_of(symbol, name),
			.is_inlined = symbol->is_inlined,
		};
	if (added || function->kind == SYMBOL_UNPLACED) {
		function->kind = symbol->kind;
		function->is_user = is_user_code(symbol);
	}
	/* Another tool's file may have shown the same function first. */
	if (image_is_program(symbol->image))
		function->label = symbol->image->label;
	return function;
}

bool function_is_unnamed(const struct function *function)
{
	return function->kind == SYMBOL_USER && *function->module &&
	       text_starts_with(function->name, function->module) &&
	       text_starts_with(function->name + strlen(function->module), "+0x");
}

const struct symbol *symbol_intern(const struct symbol *description)
{
	const char *name = text_intern(description->name);
	u64 key[] = {
		(uintptr_t)name,
		(uintptr_t)description->image,
		description->start,
		(u64)description->size << 32 | (u64)description->twin << 16 |
			description->is_inlined << 9 | description->by_name << 8 |
			description->kind,
	};
	size_t base;
	bool added;
	struct symbol *symbol = table_intern(&symbols, key, sizeof(key), sizeof(*symbol), &added);

	if (!added)
		return symbol;
	*symbol = *description;
	symbol->name = name;
	symbol->id = symbols.count - 1;
	symbol->function = NULL;
	base = symbol_base_length(name);
	symbol->function = function_intern(symbol, base);
	symbol->clone = name[base] ? function_intern(symbol, strlen(name)) : symbol->function;
	return symbol;
}

const struct symbol *symbol_for_address(u64 address, const struct image *image)
{
	char *name __free = xasprintf("0x%" PRIx64, address);

	return symbol_intern(&(struct symbol){
		.name = name, .image = image, .start = address, .kind = SYMBOL_ADDRESS });
}

const struct symbol *symbol_for_marker(const char *name)
{
	return symbol_intern(&(struct symbol){ .name = name, .kind = SYMBOL_MARKER });
}

const struct symbol *symbol_for_irq(u32 number, const char *name)
{
	char *marker __free = xasprintf(MARKER_IRQ "%u:%s]", number, name);

	return symbol_for_marker(marker);
}

char *function_describe(const struct function *function)
{
	if (*function->label && strcmp(function->label, KERNEL_IMAGE))
		return xasprintf("%s [%s]", function->name, function->label);
	return xstrdup(function->name);
}

bool name_is_marker(const char *name)
{
	static const char *const starts[] = {
		MARKER_EXCEPTION, MARKER_SIGNAL,
		MARKER_GAP,	  MARKER_TRUNCATED,
		MARKER_HARDIRQ,	  MARKER_IRQ,
		MARKER_IPI,	  MARKER_USER,
		MARKER_GUEST,	  MARKER_UNEXPLAINED,
		MARKER_MASKED,	  MARKER_NO_STACK,
		MARKER_SLEEPING,  MARKER_UNINTERRUPTIBLE,
		MARKER_RUNNABLE,
	};

	for (size_t i = 0; *name == '[' && i < ARRAY_SIZE(starts); i++)
		if (text_starts_with(name, starts[i]))
			return name[strlen(name) - 1] == ']';
	return false;
}

/* To the shell, "[user]" would be any one of four letters. */
static bool is_literal(const char *pattern)
{
	return name_is_marker(pattern) || !strcmp(pattern, MARKER_SOFTIRQ) ||
	       !strcmp(pattern, MARKER_NONE) || !strcmp(pattern, MARKER_UNKNOWN);
}

bool name_matches(const char *name, const char *pattern)
{
	return !strcmp(pattern, name) || (!fnmatch(pattern, name, 0) && !is_literal(pattern));
}

bool function_matches(const struct function *function, const char *pattern)
{
	char *in_full __free = xasprintf("%s [%s]", function->name, function->label);

	return name_matches(function->name, pattern) || !strcmp(in_full, pattern) ||
	       (function->is_inlined && name_matches(function->plain_name, pattern));
}

bool symbol_matches(const struct symbol *symbol, const char *pattern)
{
	return name_matches(symbol->name, pattern) || function_matches(symbol->function, pattern) ||
	       function_matches(symbol->clone, pattern) ||
	       (symbol->kind == SYMBOL_ADDRESS && !strcmp(pattern, MARKER_UNKNOWN));
}
