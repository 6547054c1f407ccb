// SPDX-License-Identifier: GPL-2.0-or-later
#include "coresight/decoder.h"

#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/library.h"
#include "base/progress_files.h"
#include "coresight/lane.h"

#define BLOCK_BYTES (64 << 10)
#define FRAME_BYTES 16
#define PROBE_BLOCK_BYTES 512
#define PROBE_FOOTER_BYTES 8

#define IDR_MAX_SPECULATION 8

/* OpenCSD 1.3's cache takes a read that wraps past the last address for a hit, and crashes. */
#define LAST_CODE_ADDRESS (UINT64_MAX - 16)

#define TRACE_IDS 128
#define LAST_VALID_ID 0x6f
/* Raw trace has no ids, but OpenCSD wants a valid one. */
#define RAW_ID 1

/* OpenCSD's decoders for the frames of one sink, or for the raw bytes of one stream. */
struct tree {
	dcd_tree_handle_t handle; /* NULL if none of its streams is wanted */
	struct lane *lanes[TRACE_IDS];
	const struct chunk *chunk;
};

struct decoder {
	struct trace *trace;
	struct lane *lanes;
	struct table trees;
	bool satisfied;
	u64 fed_bytes, all_bytes;
	u8 block[BLOCK_BYTES];
};

static struct {
	LIBRARY_POINTER(ocsd_, create_dcd_tree);
	LIBRARY_POINTER(ocsd_, destroy_dcd_tree);
	LIBRARY_POINTER(ocsd_, dt_add_callback_trcid_mem_acc);
	LIBRARY_POINTER(ocsd_, dt_attach_packet_callback);
	LIBRARY_POINTER(ocsd_, dt_create_decoder);
	LIBRARY_POINTER(ocsd_, dt_process_data);
	LIBRARY_POINTER(ocsd_, dt_set_gen_elem_outfn);
	LIBRARY_POINTER(ocsd_, get_version_str);
} ocsd;

static int load_opencsd(void)
{
	static const struct library_function functions[] = {
		LIBRARY_FUNCTION(ocsd, ocsd_, create_dcd_tree),
		LIBRARY_FUNCTION(ocsd, ocsd_, destroy_dcd_tree),
		LIBRARY_FUNCTION(ocsd, ocsd_, dt_add_callback_trcid_mem_acc),
		LIBRARY_FUNCTION(ocsd, ocsd_, dt_attach_packet_callback),
		LIBRARY_FUNCTION(ocsd, ocsd_, dt_create_decoder),
		LIBRARY_FUNCTION(ocsd, ocsd_, dt_process_data),
		LIBRARY_FUNCTION(ocsd, ocsd_, dt_set_gen_elem_outfn),
		LIBRARY_FUNCTION(ocsd, ocsd_, get_version_str),
	};

	return library_load("libopencsd_c_api.so.1", "libopencsd1", functions,
			    ARRAY_SIZE(functions));
}

static struct lane *lane_of(const struct tree *tree, u8 id)
{
	struct lane *lane =
		tree->lanes[tree->chunk->framing == FRAMING_RAW ? RAW_ID : id % TRACE_IDS];

	if (unlikely(lane && lane->chunk != tree->chunk))
		lane_begin_chunk(lane, tree->chunk);
	return lane;
}

static uint32_t read_code(const void *tree, const ocsd_vaddr_t address,
			  const ocsd_mem_space_acc_t space, const uint8_t id, const uint32_t size,
			  uint8_t *bytes)
{
	struct lane *lane = lane_of(tree, id);

	return lane ? lane_read_code(lane, address, size, bytes) : 0;
}

static ocsd_datapath_resp_t take_element(const void *tree, const ocsd_trc_index_t index,
					 const uint8_t id, const ocsd_generic_trace_elem *element)
{
	/* The end comes to every stream, even to those that had no part in the chunk. */
	struct lane *lane =
		element->elem_type == OCSD_GEN_TRC_ELEM_EO_TRACE ? NULL : lane_of(tree, id);

	if (lane)
		lane_add_element(lane, element);
	return OCSD_RESP_CONT;
}

/*
 * A unit that does not speculate sends no packet to commit or correct a guess, but damage can look
 * like one, and OpenCSD 1.3 crashes on it. A monitor cannot drop a packet, so it marks it as bad.
 */
static void refuse_speculation(const void *context, const ocsd_datapath_op_t operation,
			       const ocsd_trc_index_t index, const void *seen, const uint32_t size,
			       const uint8_t *bytes)
{
	ocsd_etmv4_i_pkt *packet = (ocsd_etmv4_i_pkt *)seen;

	if (operation == OCSD_OP_DATA && packet && packet->type >= ETM4_PKT_I_COMMIT &&
	    packet->type <= ETM4_PKT_I_CANCEL_F3)
		packet->type = ETM4_PKT_I_BAD_SEQUENCE;
}

/*
 * OpenCSD decodes ETE with its ETMv4 decoder, as version 5. Under its own name, ETE could have no
 * packet monitor, so the version is moved from TRCDEVARCH to where ETMv4 has it.
 */
static u32 idr1_of_ete(const struct unit_registers *registers)
{
	u32 major = registers->devarch >> 12 & 0xf, minor = registers->devarch >> 16 & 0xf;

	return (registers->idr[1] & ~0xff0) | major << 8 | minor << 4;
}

static ocsd_err_t add_unit(dcd_tree_handle_t handle, const struct stream *stream, u8 id)
{
	const struct unit_registers *registers = &stream->registers;
	const u32 *idr = registers->idr;
	/* The newest architecture, so that branches which check a signed pointer are known. */
	const ocsd_etmv4_cfg etm = {
		.reg_idr0 = idr[0],
		.reg_idr1 = stream->ete ? idr1_of_ete(registers) : idr[1],
		.reg_idr2 = idr[2],
		.reg_idr8 = idr[8],
		.reg_idr9 = idr[9],
		.reg_idr10 = idr[10],
		.reg_idr11 = idr[11],
		.reg_idr12 = idr[12],
		.reg_idr13 = idr[13],
		.reg_configr = registers->configr,
		.reg_traceidr = id,
		.arch_ver = ARCH_AA64,
		.core_prof = profile_CortexA,
	};
	ocsd_err_t error = ocsd.dt_create_decoder(handle, OCSD_BUILTIN_DCD_ETMV4I,
						  OCSD_CREATE_FLG_FULL_DECODER, &etm, &id);

	if (error || idr[IDR_MAX_SPECULATION])
		return error;
	return ocsd.dt_attach_packet_callback(handle, id, OCSD_C_API_CB_PKT_MON, refuse_speculation,
					      NULL);
}

static dcd_tree_handle_t create_handle(enum framing framing)
{
	if (framing == FRAMING_RAW)
		return ocsd.create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	/* Where a buffer wrapped, Linux writes a frame of four sync words. */
	return ocsd.create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED,
				    framing == FRAMING_PROBE ?
					    OCSD_DFRMTR_HAS_FSYNCS :
					    OCSD_DFRMTR_FRAME_MEM_ALIGN |
						    OCSD_DFRMTR_RESET_ON_4X_FSYNC);
}

static int tree_add_lane(struct tree *tree, struct lane *lane, enum framing framing)
{
	u8 id = framing == FRAMING_RAW ? RAW_ID : lane->stream->id;

	/* A CPU that never traced has no id. */
	if (!lane->history || !id || id > LAST_VALID_ID)
		return 0;
	if (tree->lanes[id])
		return fail(
			"%s: two sources in one buffer have the trace id %u, so their trace cannot be told apart",
			lane->trace->name, id);
	if (!tree->handle)
		tree->handle = create_handle(framing);
	if (!tree->handle || add_unit(tree->handle, lane->stream, id))
		return fail("%s: OpenCSD %s cannot decode stream %u; check its registers",
			    lane->trace->name, ocsd.get_version_str(), lane->stream->id);
	tree->lanes[id] = lane;
	return 0;
}

/* These exist in the tests' builds. */
void __lsan_disable(void) __attribute__((weak));
void __lsan_enable(void) __attribute__((weak));

/* OpenCSD never frees the few bytes in which it wraps the callback. */
static ocsd_err_t set_element_callback(struct tree *tree)
{
	ocsd_err_t error;

	if (__lsan_disable)
		__lsan_disable();
	error = ocsd.dt_set_gen_elem_outfn(tree->handle, take_element, tree);
	if (__lsan_enable)
		__lsan_enable();
	return error;
}

static struct tree *get_tree(struct decoder *decoder, const struct chunk *chunk)
{
	const struct trace *trace = decoder->trace;
	const struct stream *owner = &trace->streams.items[chunk->stream];
	bool raw = chunk->framing == FRAMING_RAW, added;
	u32 key[] = { chunk->framing, raw ? chunk->stream : owner->sink };
	struct tree *tree = table_intern(&decoder->trees, key, sizeof(key), sizeof(*tree), &added);

	if (!added)
		return tree;
	for (struct lane *lane = decoder->lanes; lane < decoder->lanes + trace->streams.count;
	     lane++)
		if ((raw ? lane->stream == owner : lane->stream->sink == owner->sink) &&
		    tree_add_lane(tree, lane, chunk->framing))
			return NULL;
	/* OpenCSD 1.3 gives the callbacks only to the decoders that are there already. */
	if (tree->handle &&
	    (ocsd.dt_add_callback_trcid_mem_acc(tree->handle, 0, LAST_CODE_ADDRESS,
						OCSD_MEM_SPACE_ANY, read_code, tree) ||
	     set_element_callback(tree))) {
		fail("cannot set up OpenCSD %s", ocsd.get_version_str());
		return NULL;
	}
	return tree;
}

static ocsd_datapath_resp_t send(const struct tree *tree, ocsd_datapath_op_t operation, u32 index,
				 const u8 *bytes, u32 size, u32 *used)
{
	ocsd_datapath_resp_t response =
		ocsd.dt_process_data(tree->handle, operation, index, size, bytes, used);

	while (OCSD_DATA_RESP_IS_WAIT(response))
		response = ocsd.dt_process_data(tree->handle, OCSD_OP_FLUSH, 0, 0, NULL, NULL);
	return response;
}

static void tell_of_loss(const struct tree *tree, enum gap_reason reason)
{
	for (size_t id = 0; id < TRACE_IDS; id++)
		if (tree->lanes[id] && tree->lanes[id]->chunk == tree->chunk)
			lane_add_loss(tree->lanes[id], reason);
}

/* After bytes that make no sense, OpenCSD starts again and waits for the next sync packet. */
static void feed(const struct tree *tree, u32 index, const u8 *bytes, u32 size)
{
	u32 step = tree->chunk->framing == FRAMING_RAW ? 1 : FRAME_BYTES;

	for (u32 at = 0, used = 0; at < size; at += used, used = 0) {
		ocsd_datapath_resp_t response =
			send(tree, OCSD_OP_DATA, index + at, bytes + at, size - at, &used);

		if (OCSD_DATA_RESP_IS_FATAL(response) || !used) {
			tell_of_loss(tree, GAP_LOST_SYNC);
			send(tree, OCSD_OP_RESET, 0, NULL, 0, NULL);
			used = max(used - used % step, step);
		}
	}
}

/* Takes out what is no trace, and returns how much is left. */
static u32 unpack_block(u8 *block, u32 size, enum framing framing)
{
	u32 kept = 0;

	if (framing != FRAMING_PROBE)
		return framing == FRAMING_RAW ? size : size - size % FRAME_BYTES;
	for (u32 at = 0; at < size; at += PROBE_BLOCK_BYTES) {
		u32 length = min(size - at, (u32)(PROBE_BLOCK_BYTES - PROBE_FOOTER_BYTES));

		memmove(block + kept, block + at, length);
		kept += length;
	}
	return kept - kept % 4;
}

static bool anyone_satisfied(const struct tree *tree)
{
	for (size_t id = 0; id < TRACE_IDS; id++)
		if (tree->lanes[id] && tree->lanes[id]->history->satisfied)
			return true;
	return false;
}

static int feed_chunk(struct decoder *decoder, const struct tree *tree, const struct chunk *chunk)
{
	u32 index = 0;

	send(tree, OCSD_OP_RESET, 0, NULL, 0, NULL);
	for (u64 at = 0; at < chunk->size && !decoder->satisfied; at += BLOCK_BYTES) {
		u32 size = min(chunk->size - at, (u64)BLOCK_BYTES);
		ssize_t got = pread(chunk->fd, decoder->block, size, chunk->offset + at);

		if (got < 0)
			return fail_errno("cannot read %s", decoder->trace->name);
		if (got != (ssize_t)size)
			return fail("%s changed while it was read; try again",
				    decoder->trace->name);
		progress_read(decoder->trace->name, decoder->fed_bytes, decoder->all_bytes);
		decoder->fed_bytes += size;
		size = unpack_block(decoder->block, size, chunk->framing);
		feed(tree, index, decoder->block, size);
		index += size;
		decoder->satisfied = anyone_satisfied(tree);
	}
	send(tree, OCSD_OP_EOT, 0, NULL, 0, NULL);
	return 0;
}

static int decode_chunk(struct decoder *decoder, const struct chunk *chunk)
{
	struct tree *tree = get_tree(decoder, chunk);
	struct lane *owner = &decoder->lanes[chunk->stream];

	if (!tree || !tree->handle)
		return tree ? 0 : -1;
	world_advance(&decoder->trace->world, chunk->time_ns, chunk->position);
	tree->chunk = chunk;
	if (owner->history)
		lane_begin_chunk(owner, chunk);
	if (feed_chunk(decoder, tree, chunk))
		return -1;
	tell_of_loss(tree, chunk->ending);
	return 0;
}

static void decoder_deinit(struct decoder *decoder)
{
	struct tree *tree;

	table_for_each(tree, &decoder->trees)
		if (tree->handle)
			ocsd.destroy_dcd_tree(tree->handle);
	table_clear(&decoder->trees);
	free(decoder->lanes);
}

int trace_decode(struct trace *trace, const struct stream *wanted, bool keep_segments,
		 struct history_observer *observer)
{
	struct decoder decoder __cleanup(decoder_deinit) = { .trace = trace };

	if (load_opencsd())
		return -1;
	decoder.lanes = xcalloc(trace->streams.count, sizeof(*decoder.lanes));
	trace_drop_histories(trace);
	vector_for_each(stream, &trace->streams) {
		if (!wanted || stream == wanted)
			stream->history = history_create(trace->kallsyms, keep_segments, observer);
		decoder.lanes[stream - trace->streams.items] = (struct lane){
			.trace = trace, .stream = stream, .history = stream->history
		};
	}
	vector_for_each(chunk, &trace->chunks)
		decoder.all_bytes += chunk->size;
	world_rewind(&trace->world);
	vector_for_each(chunk, &trace->chunks)
		if (!decoder.satisfied && decode_chunk(&decoder, chunk))
			return -1;
	vector_for_each(stream, &trace->streams)
		if (stream->history)
			history_finish(stream->history);
	return 0;
}

static bool fits(const struct stream *stream, int id, int cpu)
{
	return (id < 0 || stream->id == id) && (cpu < 0 || stream->cpu == cpu);
}

/* Gaps alone are worth showing if there is nothing else: they name what is missing. */
static int interest(const struct history *history)
{
	return history->activations.count ? 2 : !!history->totals.gaps;
}

static const struct stream *first_with_content(struct trace *trace, int id, int cpu)
{
	const struct stream *best = NULL;
	int most = -1, equals = 0;

	if (trace_decode(trace, NULL, false, NULL))
		return NULL;
	vector_for_each(stream, &trace->streams) {
		int its = interest(stream->history);

		if (!fits(stream, id, cpu) || its < most)
			continue;
		equals = its == most ? equals + 1 : 1;
		best = its == most ? best : stream;
		most = its;
	}
	if (best && most && equals > 1)
		notice("showing stream %u, the first of %d; choose with --stream or --cpu",
		       best->id, equals);
	return best;
}

const struct stream *trace_choose_stream(struct trace *trace, int id, int cpu)
{
	const struct stream *found = NULL;

	vector_for_each(stream, &trace->streams) {
		if (found && fits(stream, id, cpu))
			return first_with_content(trace, id, cpu);
		if (fits(stream, id, cpu))
			found = stream;
	}
	if (!found)
		fail("%s has no such stream; 'fpstat trace summary' lists them", trace->name);
	return found;
}
