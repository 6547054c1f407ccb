// SPDX-License-Identifier: GPL-2.0-only
#include "modules.h"

#include <linux/elf.h>
#include <linux/ktime.h>
#include <linux/module.h>

static_assert(MODULE_NAME_LEN <= FPSAMPLE_MODULE_NAME_LEN);

static void put_state(struct fpsample_channel *channel, const struct module *module,
		      enum fpsample_module_state state)
{
	u64 now_ns = ktime_get_ns();
	struct fpsample_module *out = fpsample_channel_reserve_event(channel, sizeof(*out), now_ns);

	if (!out)
		return;
	*out = (struct fpsample_module){ .state = state };
	strscpy(out->name, module->name, sizeof(out->name));
	fpsample_channel_commit(channel, &out->record, FPSAMPLE_RECORD_MODULE, sizeof(*out),
				now_ns);
}

static u32 symbol_flags(const struct module *module, const Elf_Sym *symbol)
{
	return (within_module_init(symbol->st_value, module) ? FPSAMPLE_SYMBOL_INIT : 0) |
	       (ELF_ST_BIND(symbol->st_info) == STB_LOCAL ? FPSAMPLE_SYMBOL_LOCAL : 0) |
	       (ELF_ST_BIND(symbol->st_info) == STB_WEAK ? FPSAMPLE_SYMBOL_WEAK : 0);
}

static void put_symbol(struct fpsample_channel *channel, const struct module *module,
		       const Elf_Sym *symbol, const char *name)
{
	size_t module_length = strlen(module->name);
	size_t name_length = strnlen(name, FPSAMPLE_SYMBOL_NAME_LEN - 1);
	struct fpsample_symbol *out;
	size_t size = round_up(sizeof(*out) + module_length + 1 + name_length + 1, 8);
	u64 now_ns = ktime_get_ns();

	out = fpsample_channel_reserve_event(channel, size, now_ns);
	if (!out)
		return;
	memset(out, 0, size);
	out->start = symbol->st_value;
	out->length = symbol->st_size;
	out->flags = symbol_flags(module, symbol);
	out->module_offset = sizeof(*out);
	out->name_offset = sizeof(*out) + module_length + 1;
	memcpy((char *)out + out->module_offset, module->name, module_length);
	memcpy((char *)out + out->name_offset, name, name_length);
	fpsample_channel_commit(channel, &out->record, FPSAMPLE_RECORD_SYMBOL, size, now_ns);
}

static void put_functions(struct fpsample_channel *channel, const struct module *module)
{
	/* Only the loader, which is calling us, changes this table. */
	const struct mod_kallsyms *table = rcu_dereference_protected(module->kallsyms, true);

	for (unsigned int i = 1; i < table->num_symtab; i++) {
		const Elf_Sym *symbol = &table->symtab[i];

		if (ELF_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_size)
			put_symbol(channel, module, symbol, table->strtab + symbol->st_name);
	}
}

static int on_module(struct notifier_block *notifier, unsigned long state, void *module)
{
	struct fpsample_module_watch *watch =
		container_of(notifier, struct fpsample_module_watch, notifier);

	mutex_lock(&watch->lock);
	switch (state) {
	case MODULE_STATE_COMING:
		put_state(watch->channel, module, FPSAMPLE_MODULE_COMING);
		put_functions(watch->channel, module);
		break;
	case MODULE_STATE_LIVE:
		put_state(watch->channel, module, FPSAMPLE_MODULE_LIVE);
		break;
	case MODULE_STATE_GOING:
		/* Its exit function has already returned. */
		put_state(watch->channel, module, FPSAMPLE_MODULE_GONE);
		break;
	}
	mutex_unlock(&watch->lock);
	return NOTIFY_OK;
}

int fpsample_module_watch_init(struct fpsample_module_watch *watch,
			       struct fpsample_channel *channel)
{
	watch->notifier.notifier_call = on_module;
	watch->channel = channel;
	mutex_init(&watch->lock);
	return register_module_notifier(&watch->notifier);
}

void fpsample_module_watch_deinit(struct fpsample_module_watch *watch)
{
	unregister_module_notifier(&watch->notifier);
	mutex_destroy(&watch->lock);
}
