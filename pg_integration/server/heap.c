/*
 * heap.c
 *		Turning the pages of a sequential scan, as the server would.
 */
#include "postgres.h"

#include "access/syncscan.h"
#include "miscadmin.h"

#include "server/heap.h"
#include "server/visibility.h"

#if PG_VERSION_NUM >= 170000

/* The server's stream chooses the blocks, and reads ahead. */
static Buffer
read_next_block(HeapScanDesc scan, DjBuffers *buffers, Buffer previous)
{
	Buffer buffer = read_stream_next_buffer(scan->rs_read_stream, NULL);

	if (BufferIsValid(buffer))
	{
		scan->rs_cblock = BufferGetBlockNumber(buffer);
		buffers->reads++;
	}
	else
		scan->rs_prefetch_block = InvalidBlockNumber;
	return buffer;
}

#else

static BlockNumber
choose_next_block(HeapScanDesc scan)
{
	TableScanDesc base = &scan->rs_base;
	BlockNumber block = scan->rs_cblock + 1;

	if (base->rs_parallel != NULL)
		return table_block_parallelscan_nextpage(
			base->rs_rd, scan->rs_parallelworkerdata,
			(ParallelBlockTableScanDesc) base->rs_parallel);
	if (block >= scan->rs_nblocks)
		block = 0;
	if (base->rs_flags & SO_ALLOW_SYNC)
		ss_report_location(base->rs_rd, block);
	return block == scan->rs_startblock ? InvalidBlockNumber : block;
}

static Buffer
read_next_block(HeapScanDesc scan, DjBuffers *buffers, Buffer previous)
{
	BlockNumber block = choose_next_block(scan);

	if (block == InvalidBlockNumber)
		return InvalidBuffer;
	scan->rs_cblock = block;
	return dj_read_buffer(buffers, block,
						  dj_guess_after(buffers, previous, block),
						  scan->rs_strategy);
}

#endif

/* It must be on a page, and have come there going forward. */
bool
dj_heap_can_turn_page(HeapScanDesc scan)
{
#if PG_VERSION_NUM >= 170000
	if (scan->rs_read_stream == NULL || scan->rs_dir != ForwardScanDirection)
		return false;
#endif
	return scan->rs_inited && scan->rs_nblocks > 1 &&
		   scan->rs_numblocks == InvalidBlockNumber &&
		   dj_can_list_rows(scan->rs_base.rs_snapshot);
}

/* Moves to the next page that has a visible row.  Returns false at the end. */
bool
dj_heap_turn_page(HeapScanDesc scan, DjBuffers *buffers, TupleTableSlot *slot)
{
	/* Its pin on the old page would keep vacuum from that. */
	if (!TTS_EMPTY(slot))
		ExecClearTuple(slot);

	do
	{
		Buffer previous = scan->rs_cbuf;

		ReleaseBuffer(previous);
		scan->rs_cbuf = InvalidBuffer;
		CHECK_FOR_INTERRUPTS();
		scan->rs_cbuf = read_next_block(scan, buffers, previous);
		if (!BufferIsValid(scan->rs_cbuf))
		{
			scan->rs_cblock = InvalidBlockNumber;
			scan->rs_ctup.t_data = NULL;
			scan->rs_inited = false;
			return false;
		}
		scan->rs_ntuples =
			dj_list_rows(buffers->relation, scan->rs_cbuf, scan->rs_cblock,
						 scan->rs_base.rs_snapshot, scan->rs_vistuples);
	} while (scan->rs_ntuples == 0);

	scan->rs_cindex = 0;
	ItemPointerSetBlockNumber(&scan->rs_ctup.t_self, scan->rs_cblock);
	return true;
}
