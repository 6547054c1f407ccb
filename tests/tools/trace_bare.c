// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * trace_bare SNAPSHOT: the least that OpenCSD can do with a framed ETMv4 snapshot. The code is in
 * its own memory buffers, and the callback does nothing but count the instructions.
 */
#include <opencsd/c_api/opencsd_c_api.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/error.h"
#include "coresight/decoder.h"

static u64 instructions;

static ocsd_datapath_resp_t count(const void *context, const ocsd_trc_index_t index,
				  const uint8_t id, const ocsd_generic_trace_elem *element)
{
	if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE)
		instructions += element->num_instr_range;
	return OCSD_RESP_CONT;
}

static void add_units(dcd_tree_handle_t tree, const struct trace *trace)
{
	vector_for_each(stream, &trace->streams) {
		const ocsd_etmv4_cfg config = {
			.reg_idr0 = stream->registers.idr[0],
			.reg_idr1 = stream->registers.idr[1],
			.reg_idr2 = stream->registers.idr[2],
			.reg_configr = stream->registers.configr,
			.reg_traceidr = stream->id,
			.arch_ver = ARCH_V8,
			.core_prof = profile_CortexA,
		};
		u8 id;

		ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I, OCSD_CREATE_FLG_FULL_DECODER,
				       &config, &id);
	}
}

static void add_code(dcd_tree_handle_t tree, struct world *world)
{
	world_rewind(world);
	world_advance(world, UINT64_MAX, 0);
	vector_for_each(mapping,
			&world_space(world, snapshot_space(0, REGIME_EL1_NON_SECURE))->mappings) {
		u64 size;
		const u8 *code = mapping_bytes(mapping, mapping->start, &size);

		ocsd_dt_add_buffer_mem_acc(tree, mapping->start, OCSD_MEM_SPACE_ANY, code, size);
	}
}

int main(int argc, char **argv)
{
	struct trace *trace __scoped(trace_destroy) =
		argc == 2 ? trace_open(argv[1], &(struct file_options){}) : NULL;
	dcd_tree_handle_t tree =
		ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED, OCSD_DFRMTR_FRAME_MEM_ALIGN);
	const struct chunk *chunk;
	const u8 *bytes;
	u32 used;

	if (!trace) {
		notice("usage: trace_bare SNAPSHOT; %s", error_message());
		return 1;
	}
	chunk = trace->chunks.items;
	bytes = mmap(NULL, chunk->size, PROT_READ, MAP_PRIVATE, chunk->fd, 0);
	add_units(tree, trace);
	add_code(tree, &trace->world);
	ocsd_dt_set_gen_elem_outfn(tree, count, NULL);
	ocsd_dt_process_data(tree, OCSD_OP_DATA, 0, chunk->size, bytes, &used);
	ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
	printf("%" PRIu64 "\n", instructions);
	return 0;
}
