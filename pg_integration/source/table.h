/*
 * table.h
 *		What the sources that scan a table have in common.
 */
#ifndef DJ_SOURCE_TABLE_H
#define DJ_SOURCE_TABLE_H

#include "pipeline/batch.h"

/* For pages of rows that are laid out as the node's scan slot describes. */
extern const DjSourceMethods dj_table_methods;

/* If the node's table cannot be read a page at a time, it notes why. */
extern bool dj_can_scan_table(DjNode *node, bool lists_rows_itself);

static inline TupleDesc
dj_scanned_desc(const PlanState *node)
{
	return ((const ScanState *) node)->ss_ScanTupleSlot->tts_tupleDescriptor;
}

/* The node's output for a row in its scan slot, or NULL if that is dropped. */
static pg_attribute_always_inline TupleTableSlot *
dj_output_row(DjBatch *batch, TupleTableSlot *slot, bool passed)
{
	PlanState *state = batch->node->state;

	state->ps_ExprContext->ecxt_scantuple = slot;
	if (!passed && !ExecQual(state->qual, state->ps_ExprContext))
	{
		InstrCountFiltered1(state, 1);
		return NULL;
	}
	dj_batch_return(batch);
	return state->ps_ProjInfo ? ExecProject(state->ps_ProjInfo) : slot;
}

static inline TupleTableSlot *
dj_output_end(PlanState *state)
{
	TupleTableSlot *slot =
		ExecClearTuple(((ScanState *) state)->ss_ScanTupleSlot);

	return state->ps_ProjInfo
			   ? ExecClearTuple(state->ps_ProjInfo->pi_state.resultslot)
			   : slot;
}

#endif /* DJ_SOURCE_TABLE_H */
