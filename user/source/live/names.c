// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/live/names.h"

#include "base/text.h"
#include "source/live/saved_index.h"

struct names *names_create(struct kallsyms *kallsyms)
{
	struct names *names = xcalloc(1, sizeof(*names));

	names->kallsyms = kallsyms;
	return names;
}

struct names *names_create_running(const struct session *session)
{
	/* kallsyms lists these as modules, but they come and go unannounced. */
	static const char *const generated[] = { "bpf", "__builtin__ftrace", "__builtin__kprobes" };
	struct kernel_index *index;
	struct kallsyms *kallsyms;
	struct names *names;

	if (saved_index_get(session, &index, &kallsyms))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(generated); i++)
		kallsyms_forget_image(kallsyms, generated[i]);
	names = names_create(kallsyms);
	names->index = index;
	names->session = session;
	return names;
}

void names_destroy(struct names *names)
{
	if (names->index)
		kernel_index_destroy(names->index);
	kallsyms_destroy(names->kallsyms);
	free(names);
}

static const struct symbol *find_in_tables(struct names *names, u64 address)
{
	const struct symbol *symbol = kallsyms_find(names->kallsyms, address);

	return symbol || !names->index ? symbol : kernel_index_find(names->index, address);
}

static void forget_image(struct names *names, const char *name)
{
	kallsyms_forget_image(names->kallsyms, name);
	if (names->index)
		kernel_index_forget_image(names->index, name);
}

static void add_symbol(struct names *names, const struct fpsample_symbol *symbol)
{
	const char *strings = (const char *)symbol;
	struct symtab_entry entry = {
		.offset = symbol->start,
		.size = symbol->length,
		.rank = RANK_GLOBAL,
		.is_init = symbol->flags & FPSAMPLE_SYMBOL_INIT,
	};

	if (symbol->flags & FPSAMPLE_SYMBOL_LOCAL)
		entry.rank = RANK_LOCAL;
	if (symbol->flags & FPSAMPLE_SYMBOL_WEAK)
		entry.rank = RANK_WEAK;
	kallsyms_add(names->kallsyms, strings + symbol->module_offset,
		     strings + symbol->name_offset, entry);
}

void names_update(struct names *names, const struct fpsample_record *record)
{
	const struct fpsample_module *module = (const void *)record;

	if (record->type == FPSAMPLE_RECORD_SYMBOL) {
		/* None of its code runs before the last of them, so what is cached stays right. */
		add_symbol(names, (const void *)record);
		return;
	}
	if (module->state == FPSAMPLE_MODULE_LIVE)
		kallsyms_drop_init(names->kallsyms, module->name);
	else
		forget_image(names, module->name);
	cache_clear(&names->cache);
}

void names_expire(struct names *names)
{
	if (!names->has_fleeting)
		return;
	cache_for_each(slot, &names->cache)
		if (slot->value.is_fleeting)
			memset(slot, 0, sizeof(*slot));
	names->has_fleeting = false;
}

/* For code that no table has: BPF programs, and functions whose records were lost. */
static const struct symbol *ask_kernel(const struct session *session, u64 address)
{
	struct fpsample_lookup lookup = { .address = address };
	bool is_bpf;

	if (!session || !session_look_up(session, &lookup))
		return NULL;
	is_bpf = text_starts_with(lookup.name, "bpf_") && !*lookup.module;
	/* The kernel also names data, but the tables have all of its own code. */
	if (!is_bpf && !*lookup.module)
		return NULL;
	return symbol_intern(&(struct symbol){
		.name = lookup.name,
		.image = image_intern(is_bpf ? "bpf" : lookup.module, "", 0),
		.start = lookup.start,
		.size = lookup.length,
		.kind = SYMBOL_KERNEL,
	});
}

/*
 * kallsyms has no sizes, so a module's last function seems to hold the veneers that follow it.
 * Those have no name for the device, but nor has a module that is gone.
 */
static bool lies_past(struct names *names, const struct symbol *symbol, u64 address)
{
	return names->session && strcmp(symbol->image->name, KERNEL_IMAGE) &&
	       !find_in_tables(names, symbol->start + symbol->size) &&
	       !session_look_up(names->session, &(struct fpsample_lookup){ .address = address }) &&
	       session_look_up(names->session,
			       &(struct fpsample_lookup){ .address = symbol->start });
}

struct name names_look_up(struct names *names, u64 address)
{
	const struct symbol *symbol = find_in_tables(names, address);

	if (symbol && !lies_past(names, symbol, address))
		return (struct name){ .symbol = symbol };
	names->has_fleeting = true;
	return (struct name){ .symbol = ask_kernel(names->session, address), .is_fleeting = true };
}

bool names_is_call(const struct names *names, u64 address)
{
	struct fpsample_lookup lookup = { .address = address };

	return session_look_up(names->session, &lookup) && lookup.is_call;
}
