/*
 * window.h
 *		The aggregates of a WindowAgg node.
 */
#ifndef DJ_SERVER_WINDOW_H
#define DJ_SERVER_WINDOW_H

#include "nodes/execnodes.h"
#include "utils/builtins.h"
#include "utils/guc.h"

/* Private to the node.  dj_window_aggregate tests it. */
typedef struct WindowStatePerAggData
{
	Oid transition_oid;
	Oid inverse_oid;
	Oid final_oid;
	FmgrInfo transition;
	FmgrInfo inverse;
	FmgrInfo final;
	int num_final_operands;
	NullableDatum initial;
	Datum unused_result;
	bool unused_result_is_null;
	int16 unused_input_length;
	int16 result_length;
	int16 state_length;
	bool unused_input_by_value;
	bool result_by_value;
	bool state_by_value;
	int number; /* among the node's functions */
	MemoryContext context;
	int64 unused_state[4];
} DjWindowAggregate;

/*
 * The node's aggregates are in the order of their functions.  Returns NULL if
 * this one is not laid out as expected, or is set up for a moving frame.
 */
static inline DjWindowAggregate *
dj_window_aggregate(const WindowAggState *node, int index,
					const WindowFuncExprState *function)
{
	DjWindowAggregate *aggregate = &node->peragg[index];

	return aggregate->number == function->wfuncno &&
				   aggregate->context == node->aggcontext &&
				   aggregate->transition.fn_oid == aggregate->transition_oid &&
				   aggregate->final.fn_oid == aggregate->final_oid &&
				   !OidIsValid(aggregate->inverse_oid)
			   ? aggregate
			   : NULL;
}

/* Only the node's own function clears this, and each rescan sets it. */
#define dj_window_is_fresh(node) ((node)->all_first)

/*
 * Before 15.11, 16.7 and 17.3, the top window keeps its last values past a
 * failed run condition, and projects rows with them.
 */
static inline bool
dj_window_keeps_stale_values(const WindowAggState *node)
{
	int fixed_in = PG_MAJORVERSION_NUM == 15   ? 150011
				   : PG_MAJORVERSION_NUM == 16 ? 160007
											   : 170003;

	return node->runcondition != NULL && node->use_pass_through &&
		   node->top_window &&
		   pg_strtoint32(GetConfigOption("server_version_num", false, false)) <
			   fixed_in;
}

#endif /* DJ_SERVER_WINDOW_H */
