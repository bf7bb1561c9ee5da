/*
 * proof.c
 *		What the order of an aggregate's input provably cannot change.
 */
#include "postgres.h"

#include "access/transam.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "server/compat.h"
#include "sink/aggregate/proof.h"
#include "sink/aggregate/transitions.h"

static bool
add_output_column(Node *expr, void *columns)
{
	if (expr == NULL || IsA(expr, Aggref))
		return false;
	if (IsA(expr, Var))
		*(Bitmapset **) columns =
			bms_add_member(*(Bitmapset **) columns, ((Var *) expr)->varattno);
	return expression_tree_walker(expr, DJ_WALKER(add_output_column), columns);
}

/* The columns, from 1, that a node which groups reads of a group's first row. */
Bitmapset *
dj_shown_columns(const Plan *plan)
{
	Bitmapset *columns = NULL;

	add_output_column((Node *) plan->targetlist, &columns);
	add_output_column((Node *) plan->qual, &columns);
	return columns;
}

static const Expr *
first_operand(const AggStatePerTransData *trans)
{
	return linitial_node(TargetEntry, trans->aggref->args)->expr;
}

/* Whether values.c can stand in front of the aggregate's sort. */
bool
dj_can_keep_values(const AggState *node, int transno)
{
	const AggStatePerTransData *trans = &node->pertrans[transno];
	const Aggref *aggref = trans->aggref;
	const SortGroupClause *order;

	if (trans->numInputs != 1 ||
		!(dj_sorts_input(trans) ||
		  (trans->transfn_oid == F_ORDERED_SET_TRANSITION &&
		   aggref->aggfnoid < FirstGenbkiObjectId)))
		return false;

	/* A user's order may call different values equal. */
	order =
		linitial(aggref->aggdistinct ? aggref->aggdistinct : aggref->aggorder);
	return order->sortop < FirstGenbkiObjectId &&
		   dj_has_one_form(node->ss.ps.plan, first_operand(trans)) &&
		   (aggref->aggdistinct != NIL ||
			get_typbyval(exprType((const Node *) first_operand(trans))));
}

/* Whether an aggregate over presorted rows needs each value just once. */
bool
dj_ignores_repeats(const AggState *node, int transno)
{
	const Aggref *aggref = node->pertrans[transno].aggref;
	ListCell *cell;

	/* The sort leaves out a value that is equal to a constant. */
	foreach (cell, aggref->args)
		if (!dj_has_one_form(node->ss.ps.plan,
							 lfirst_node(TargetEntry, cell)->expr))
			return false;
	return aggref->aggdistinct != NIL && aggref->aggfilter == NULL;
}

/* For an aggregate that does not sort. */
bool
dj_ignores_input_order(const AggState *node, int transno)
{
	const AggStatePerTransData *trans = &node->pertrans[transno];
	int flags = dj_transition_flags(trans);

	return (flags & DJ_COMMUTES) && trans->numSortCols == 0 &&
		   (!(flags & DJ_TIES) ||
			dj_has_one_form(node->ss.ps.plan, first_operand(trans)));
}
