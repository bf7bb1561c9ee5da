/*
 * aggregate.h
 *		The steps of an Agg node that the server keeps static.
 *
 * Its structs are public, but how they are used is not.
 */
#ifndef DJ_SERVER_AGGREGATE_H
#define DJ_SERVER_AGGREGATE_H

#include "catalog/pg_aggregate.h"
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

/* Whether its state is all that the node keeps for it, and all that it needs. */
static inline bool
dj_only_advances(const AggStatePerTransData *trans)
{
	return trans->numSortCols == 0 && trans->aggref->aggkind == AGGKIND_NORMAL;
}

/* How many of the arguments the server evaluates. */
static inline int
dj_operand_count(const AggStatePerTransData *trans)
{
	return dj_sorts_input(trans) ? trans->numInputs : trans->numTransInputs;
}

/* The first row of the current group, from which its keys are shown. */
static inline TupleTableSlot *
dj_first_row(const AggState *node)
{
	return node->ss.ss_ScanTupleSlot;
}

/* Without hashing, the states exist once the node has had its first row. */
static inline bool
dj_has_first_row(const AggState *node)
{
	return !TupIsNull(dj_first_row(node));
}

/* It has returned its last row, and has not been rescanned. */
static inline bool
dj_has_ended(const AggState *node)
{
	return node->agg_done;
}

static inline void
dj_end_output(AggState *node)
{
	node->agg_done = true;
}

/* Whether the inner and outer rows of "tmpcontext" have the same sorted keys. */
static inline ExprState *
dj_group_equality(const AggState *node)
{
	return node->phase->eqfunctions[node->phase->aggnode->numCols - 1];
}

/* Where the node looks for what to run on each row. */
static inline ExprState **
dj_transitions(const AggState *node)
{
	return &node->phase->evaltrans;
}

/* Where those find a set's states.  A hashed set that spilled the row has
 * none. */
static inline AggStatePerGroup *
dj_current_states(const AggState *node, bool hashed, int set)
{
	return hashed ? &node->hash_pergroup[set] : &node->pergroups[set];
}

/* A rescan clears as many states as there are aggregates. */
static inline Size
dj_states_array_size(const AggState *node)
{
	return node->numaggs * sizeof(AggStatePerGroupData);
}

/* The node resets this memory to start again, or for the next sorted group. */
static inline ExprContext *
dj_state_context(const AggState *node, bool hashed, int set)
{
	return hashed ? node->hashcontext : node->aggcontexts[set];
}

/* Tells transition functions where their states belong. */
static inline void
dj_select_context(AggState *node, ExprContext *context, int set)
{
	node->curaggcontext = context;
	node->current_set = set;
}

static inline void
dj_select_set(AggState *node, bool hashed, int set)
{
	dj_select_context(node, dj_state_context(node, hashed, set), set);
}

/* A pass over the rows in one order.  The first, 1, reads the node's input. */
static inline int
dj_current_pass(const AggState *node)
{
	return node->current_phase;
}

static inline int
dj_last_pass(const AggState *node)
{
	return node->numphases - 1;
}

static inline ExprState **
dj_transitions_of_pass(const AggState *node, int pass)
{
	return &node->phases[pass].evaltrans;
}

/* The sets that the transitions advance now.  Spilled rows are only hashed. */
static inline int
dj_hashed_sets_now(const AggState *node)
{
	return node->current_phase <= 1 ? node->num_hashes : 0;
}

static inline int
dj_unhashed_sets_now(const AggState *node)
{
	return node->aggstrategy == AGG_HASHED || node->table_filled
			   ? 0
			   : Max(node->phase->numsets, 1);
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

#endif /* DJ_SERVER_AGGREGATE_H */
