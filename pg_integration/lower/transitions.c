/*
 * transitions.c
 *		An Agg node's transition functions in a description.
 *
 * Accumulator i advances state i of the node, which several aggregates may
 * share.  The server's own final functions compute the results.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "executor/nodeAgg.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"

#include "lower/lowering.h"
#include "lower/transitions.h"
#include "server/compat.h"

/* clang-format off */
#define EXTREMES(prefix, fallible) \
	{F_##prefix##SMALLER, "min", fallible}, {F_##prefix##LARGER, "max", fallible}

static const DjTransitionFunction transitions[] = {
	{F_INT8INC, "count"}, {F_INT8INC_ANY, "count"},
	{F_INT2_SUM, "sum"}, {F_INT4_SUM, "sum"},
	{F_FLOAT4PL, "sum", true}, {F_FLOAT8PL, "sum", true},
	{F_INT2_AVG_ACCUM, "average"}, {F_INT4_AVG_ACCUM, "average"},
	{F_FLOAT4_ACCUM, "average", true}, {F_FLOAT8_ACCUM, "average", true},

	{F_INT8_AVG_ACCUM, "exact-sum", false, int8_avg_deserialize, int8_avg_combine},
	{F_NUMERIC_AVG_ACCUM, "exact-sum", true, numeric_avg_deserialize, numeric_avg_combine},
	{F_INT2_ACCUM, "exact-squares", false, numeric_poly_deserialize, numeric_poly_combine},
	{F_INT4_ACCUM, "exact-squares", false, numeric_poly_deserialize, numeric_poly_combine},
	{F_INT8_ACCUM, "exact-squares", false, numeric_deserialize, numeric_combine},
	{F_NUMERIC_ACCUM, "exact-squares", true, numeric_deserialize, numeric_combine},

	EXTREMES(INT2, false), EXTREMES(INT4, false), EXTREMES(INT8, false),
	EXTREMES(FLOAT4, false), EXTREMES(FLOAT8, false), EXTREMES(NUMERIC_, true),
	EXTREMES(OID, false), EXTREMES(CASH, false),
	EXTREMES(DATE_, false), EXTREMES(TIME_, false),
	EXTREMES(TIMESTAMP_, false), EXTREMES(TIMESTAMPTZ_, false),
	{F_BOOLAND_STATEFUNC, "min"}, {F_BOOLOR_STATEFUNC, "max"},
};
/* clang-format on */

const DjTransitionFunction *
dj_find_transition(Oid function)
{
	for (size_t i = 0; i < lengthof(transitions); i++)
		if (transitions[i].function == function)
			return &transitions[i];
	return NULL;
}

MemoryContext
dj_state_context(const AggState *node)
{
	return (node->aggstrategy == AGG_HASHED ? node->hashcontext
											: node->aggcontexts[0])
		->ecxt_per_tuple_memory;
}

/*
 * The server's compiler may have fused the multiplication and subtraction in
 * float8_accum, which rounds differently.  With these inputs the deviation is
 * zero unless it has.
 */
static bool
server_fuses_multiply_add(void)
{
	Datum state[] = {Float8GetDatum(2.0), Float8GetDatum(0.2),
					 Float8GetDatum(0.0)};
	ArrayType *array = construct_array(state, lengthof(state), FLOAT8OID,
									   sizeof(float8), true, TYPALIGN_DOUBLE);

	array = DatumGetArrayTypeP(DirectFunctionCall2(
		float8_accum, PointerGetDatum(array), Float8GetDatum(0.1)));
	return ((float8 *) ARR_DATA_PTR(array))[2] != 0.0;
}

/* Why the node must stay stock whatever its arguments are, or NULL. */
const char *
dj_find_aggregate_obstacle(const AggState *node)
{
	const Agg *plan = (const Agg *) node->ss.ps.plan;

	if (plan->groupingSets != NIL || plan->chain != NIL ||
		node->aggstrategy == AGG_MIXED)
		return "grouping sets";
	if (DO_AGGSPLIT_COMBINE(node->aggsplit))
		return "it combines partial aggregates";
	if (node->numtrans > DJ_MAX_ACCUMULATORS)
		return psprintf("more than %d aggregate states", DJ_MAX_ACCUMULATORS);

	for (int i = 0; i < node->numaggs; i++)
	{
		const Aggref *aggref = node->peragg[i].aggref;
		Oid function = node->pertrans[node->peragg[i].transno].transfn_oid;

		if (aggref->aggfnoid >= FirstGenbkiObjectId)
			return psprintf("the user-defined aggregate %s",
							get_func_name(aggref->aggfnoid));
		if (aggref->aggdistinct != NIL)
			return "an aggregate with DISTINCT";
		if (aggref->aggorder != NIL || aggref->aggkind != AGGKIND_NORMAL)
			return "an ordered aggregate";
		if (dj_find_transition(function) == NULL ||
			((function == F_FLOAT4_ACCUM || function == F_FLOAT8_ACCUM) &&
			 server_fuses_multiply_add()))
			return psprintf("the aggregate %s, whose %s has no kernel",
							get_func_name(aggref->aggfnoid),
							get_func_name(function));
	}
	return NULL;
}

/* Every accumulator skips NULLs, so FILTER makes the argument NULL. */
static const DjTree *
lower_input(DjLowering *lowering, const Aggref *aggref)
{
	const DjTree *argument =
		aggref->args
			? dj_lower(lowering,
					   linitial_node(TargetEntry, aggref->args)->expr)
			: dj_operator(lowering, DJ_OP_TRUE, (DjType) {DJ_BOOL}, NIL);

	if (aggref->aggfilter == NULL)
		return argument;
	return dj_operator(lowering, DJ_OP_IF, argument->type,
					   dj_trees(dj_lower(lowering, aggref->aggfilter),
								argument, dj_null(lowering, argument->type)));
}

/*
 * Fills in the kernel's last section, or returns a refusal.  Exact sums need a
 * caller that adds them to the server's states later.
 */
const char *
dj_lower_transitions(DjNodeKernel *kernel, List *outer_targets,
					 bool with_exact_sums)
{
	const AggState *node = castNode(AggState, kernel->site->node);
	DjLowering lowering = {kernel->site->query, node->phase->evaltrans,
						   outer_targets};
	DjSection *section = &kernel->sections[DJ_MAX_SECTIONS - 1];
	const char *obstacle = dj_find_aggregate_obstacle(node);
	bool fallible = false;

	if (obstacle != NULL)
		return obstacle;
	kernel->kernel = "aggregate";
	kernel->origin.interpreter = lowering.interpreter;
	section->words = "accumulate";
	for (int i = 0; i < node->numtrans; i++)
	{
		const DjTransitionFunction *transition =
			dj_find_transition(node->pertrans[i].transfn_oid);

		if (transition->combine != NULL && !with_exact_sums)
			return "a state that is private to the server";
		fallible |= transition->fallible;
		section->forms =
			lappend(section->forms, (void *) transition->accumulator);
		section->trees = dj_append(
			section->trees, lower_input(&lowering, node->pertrans[i].aggref));
	}

	/* A row that a user's code has seen cannot be handed back. */
	kernel->calls_when_rare =
		(dj_flags_of(section->trees) & DJ_TREE_USER_CODE) != 0;
	if (kernel->calls_when_rare && fallible)
		return "a function with effects, which an odd float or numeric would make run twice";
	return NULL;
}
