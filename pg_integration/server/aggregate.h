/*
 * aggregate.h
 *		The steps of an Agg node that the server keeps static.
 *
 * Its structs are public, but how they are used is not.
 */
#ifndef DJ_SERVER_AGGREGATE_H
#define DJ_SERVER_AGGREGATE_H

#include "executor/executor.h"
#include "executor/nodeAgg.h"

#include "deformjit/ABI.h"

typedef void (*DjTakeValue)(void *taker, int transno, Datum value);

/* Whether the aggregate's input goes through a sort of its own. */
static inline bool
dj_sorts_input(const AggStatePerTransData *trans)
{
	return trans->numSortCols > 0
#if PG_VERSION_NUM >= 160000
		   && trans->aggsortrequired
#endif
		;
}

/* Whether it relies on the node's input being in its order. */
static inline bool
dj_is_presorted(const AggStatePerTransData *trans)
{
#if PG_VERSION_NUM >= 160000
	return trans->aggref->aggpresorted;
#else
	return false;
#endif
}

/* How many of the arguments the server evaluates. */
static inline int
dj_operand_count(const AggStatePerTransData *trans)
{
	return dj_sorts_input(trans) ? trans->numInputs : trans->numTransInputs;
}

/* Without hashing, the states exist once the node has had its first row. */
static inline bool
dj_has_first_row(const AggState *node)
{
	return !TupIsNull(node->ss.ss_ScanTupleSlot);
}

/* The node resets this memory to start again, or for the next sorted group. */
static inline ExprContext *
dj_state_context(const AggState *node, bool hashed, int set)
{
	return hashed ? node->hashcontext : node->aggcontexts[set];
}

static inline void
dj_select_set(AggState *node, bool hashed, int set)
{
	node->curaggcontext = dj_state_context(node, hashed, set);
	node->current_set = set;
}

/* From 18 on, they assert that nobody asks for a result. */
static inline void
dj_run_transitions(ExprState *transitions, ExprContext *econtext)
{
#if PG_VERSION_NUM >= 180000
	ExecEvalExprNoReturn(transitions, econtext);
#else
	bool isnull;

	ExecEvalExpr(transitions, econtext, &isnull);
#endif
}

extern void dj_start_state(const AggState *node, int transno,
						   DJTransition *state);
extern bool dj_accept_operands(AggState *node, int transno,
							   DJArgument *operands);
extern void dj_advance_state(AggState *node, int transno, DJTransition *state,
							 const DJArgument *operands);
extern void dj_drain_sort(AggState *node, int transno, DjTakeValue take,
						  void *taker);
extern void dj_finalize_state(AggState *node, int aggno,
							  const DJTransition *state);
extern ExprState *dj_transitions_with_gaps(AggState *node, bool spilled);
extern ExprState *dj_no_transitions(void);
extern Size dj_hash_memory(const AggState *node);
extern bool dj_exceeds_hash_memory(const AggState *node, Size size);
extern void dj_forget_hash_entries(AggState *node);

#endif /* DJ_SERVER_AGGREGATE_H */
