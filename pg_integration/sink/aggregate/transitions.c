/*
 * transitions.c
 *		Which accumulator advances each state of an Agg node.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "utils/fmgroids.h"

#include "server/collation.h"
#include "server/states.h"
#include "sink/aggregate/transitions.h"

typedef struct Transition
{
	DjAccumulator accumulator;
	int flags;
} Transition;

/* A user's aggregate may give a built-in function another first state. */
static Transition
find_transition(const AggStatePerTransData *trans)
{
	if (trans->aggref->aggfnoid < FirstGenbkiObjectId)
	{
		switch (trans->transfn_oid)
		{
#define TRANSITION(function, accumulator, flags)                              \
	case F_##function:                                                        \
		return (Transition) {DJ_ACCUMULATOR_##accumulator, flags};
#include "sink/aggregate/Transitions.def"
			default:
				break;
		}
	}
	return (Transition) {DJ_ACCUMULATOR_Server, 0};
}

/* What would do the function's work, if nothing stood in the way. */
DjAccumulator
dj_natural_accumulator(const AggStatePerTransData *trans)
{
	return find_transition(trans).accumulator;
}

int
dj_transition_flags(const AggStatePerTransData *trans)
{
	return find_transition(trans).flags;
}

/* Exact sums need a caller that adds them to the server's states later. */
DjAccumulator
dj_choose_accumulator(AggState *node, int transno, bool with_exact_sums)
{
	const AggStatePerTransData *trans = &node->pertrans[transno];
	Transition found = find_transition(trans);

	if (trans->numSortCols > 0 ||
		(dj_is_exact_sum(found.accumulator) &&
		 !(with_exact_sums && dj_knows_numeric_states(node))) ||
		((found.flags & DJ_UNFUSED) && dj_server_fuses_multiply_add()) ||
		((found.flags & DJ_BYTEWISE) &&
		 !(OidIsValid(trans->aggCollation) &&
		   dj_orders_by_bytes(trans->aggCollation))))
		return DJ_ACCUMULATOR_Server;
	if (!(found.flags & DJ_PRIVATE_INTERVALS))
		return found.accumulator;

	switch (dj_interval_state_form(node, transno))
	{
		case DJ_INTERVALS_ARRAY:
			return DJ_ACCUMULATOR_IntervalAverage;
		case DJ_INTERVALS_TALLY:
			return DJ_ACCUMULATOR_IntervalTally;
		default:
			return DJ_ACCUMULATOR_Server;
	}
}

void
dj_describe_accumulator(DjScript *script, const AggState *node, int transno,
						DjAccumulator accumulator)
{
	static const char *const spellings[] = {
#define ACCUMULATOR(name, spelling, operands) spelling,
#include "deformjit/Accumulators.def"
	};
	const AggStatePerTransData *trans = &node->pertrans[transno];
	const Aggref *aggref = trans->aggref;
	bool has_filter =
		aggref->aggfilter != NULL && !DO_AGGSPLIT_COMBINE(node->aggsplit);

	/* Minor releases differ in which kind of sort they use for it. */
	if (trans->numInputs == 1 && trans->numSortCols > 1)
		dj_script_refuse(script, "an aggregate that sorts one value twice");
	if (has_filter)
	{
		dj_script_open(script, "when");
		dj_script_expr(script, aggref->aggfilter);
	}
	dj_script_open(script, spellings[accumulator]);
	for (int i = 0; i < dj_operand_count(trans); i++)
		dj_script_expr(script,
					   list_nth_node(TargetEntry, aggref->args, i)->expr);
	dj_script_close(script);
	if (has_filter)
		dj_script_close(script);
}
