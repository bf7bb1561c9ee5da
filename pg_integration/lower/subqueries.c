/*
 * subqueries.c
 *		IN and NOT IN over a subquery that the server hashes.
 *
 * The first row that needs the answer is a rare case, in which the server runs
 * the subquery.  Its values then become a set, for rows in any order, once
 * enough rows have come or are expected to pay for that.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"

#include "deformjit/Runtime.h"

#include "lower/functions.h"
#include "server/compat.h"
#include "server/subplan.h"

/* The set is made unless it has more values than this for each row. */
#define VALUES_PER_ROW 4

typedef struct Subquery
{
	DJSubquery base;
	DjSubplanQuestion question;
	DjType type; /* of its values */
	uint64 questions;
	bool was_read;
} Subquery;

static int64
as_integer(Datum value, DjTypeKind kind)
{
	return kind == DJ_INT8	 ? DatumGetInt64(value)
		   : kind == DJ_INT2 ? DatumGetInt16(value)
							 : DatumGetInt32(value);
}

/* Returns false for one that is toasted: a copy could be of any size. */
static bool
add_value(DJHashSet *set, Datum value, DjType type)
{
	const char *bytes = DatumGetPointer(value);

	if (dj_is_by_value(type.kind))
		dj_add_integer(set, as_integer(value, type.kind));
	else if (type.kind == DJ_FIXED)
		dj_add_string(set, bytes, type.length);
	else if (VARATT_IS_COMPRESSED(bytes) || VARATT_IS_EXTERNAL(bytes))
		return false;
	else
		dj_add_string(set, VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes));
	return true;
}

/* Returns NULL to have the server answer every row. */
static DJHashSet *
copy_values(SubPlanState *subplan, DjType type)
{
	size_t count = dj_count_subplan_values(subplan);
	Size size = dj_hash_set_size(count, !dj_is_by_value(type.kind));
	void *memory = NULL;
	DJHashSet *set;
	Datum *values;

	/* The server's own table heeds no limit, if its estimate was wrong. */
	if (size <= get_hash_memory_limit())
		memory = MemoryContextAllocExtended(
			subplan->planstate->state->es_query_cxt, size,
			MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO | MCXT_ALLOC_NO_OOM);
	if (memory == NULL)
		return NULL;

	set = dj_make_hash_set(memory, count);
	values = dj_subplan_values(subplan);
	for (size_t i = 0; set != NULL && i < count; i++)
	{
		if (add_value(set, values[i], type))
			continue;
		pfree(memory);
		set = NULL;
	}
	pfree(values);
	return set;
}

static void
make_set(Subquery *subquery)
{
	SubPlanState *subplan = subquery->question.subplan;

	subquery->base = (DJSubquery) {
		.values = copy_values(subplan, subquery->type),
		.null_is_unknown = subplan->hashnulls != NULL &&
						   (subplan->havehashrows || subplan->havenullrows),
		.has_null = subplan->havenullrows};
}

static NullableDatum
compute_membership(const DjTree *tree, const NullableDatum *operands)
{
	Subquery *subquery = (Subquery *) DatumGetPointer(operands[1].value);
	NullableDatum answer = dj_ask_subplan(&subquery->question, operands[0]);
	SubPlanState *subplan = subquery->question.subplan;
	double rows =
		fmax((double) ++subquery->questions, subplan->parent->plan->plan_rows);

	if (!subquery->was_read &&
		(rows * VALUES_PER_ROW >= (double) dj_count_subplan_values(subplan) ||
		 dj_compile_mode == DJ_COMPILE_EAGER))
	{
		make_set(subquery);
		subquery->was_read = true;
	}
	return answer;
}

static bool
compares_bits(const DjFunction *equality)
{
	return equality != NULL && equality->emit == dj_emit_operator &&
		   equality->op == DJ_OP_Equal && !(equality->flags & DJ_PADDED) &&
		   ((equality->type >= DJ_INT2 && equality->type <= DJ_OID) ||
			equality->type == DJ_FIXED || equality->type == DJ_TEXT);
}

/* Returns NULL for any other subquery. */
const DjTree *
dj_lower_subquery(DjLowering *lowering, const SubPlan *node)
{
	const OpExpr *test = (const OpExpr *) node->testexpr;
	DjLowering apart = {lowering->query};
	const DjFunction *equality;
	const DjTree *operand;
	const DjTree *address;
	SubPlanState *subplan;
	Subquery *subquery;

	if (!node->useHashTable || !IsA(test, OpExpr))
		return NULL;
	equality = dj_find_function(test->opfuncid, test->inputcollid);
	lowering->is_local = true;
	subplan = dj_find_subplan(lowering->interpreter, node);

	/* A parameter from outside would have the table filled again. */
	if (!compares_bits(equality) || subplan == NULL ||
		!bms_is_empty(subplan->planstate->plan->extParam))
		return NULL;

	/* The server computes this after the subquery, and not if that is empty.
	 */
	operand = dj_lower_part(&apart, linitial(test->args));
	if (dj_why_refused(operand) != NULL ||
		(operand->flags &
		 (DJ_TREE_HAS_RARE_CASES | DJ_TREE_CALLS | DJ_TREE_LAZY)))
		return NULL;

	lowering->is_transient = true;
	subquery = dj_tree_alloc(lowering, sizeof(Subquery));
	subquery->question.subplan = subplan;
	subquery->type = dj_type_of(lsecond(test->args));
	address = dj_address(lowering, subquery);
	return dj_tree(lowering, (DjTree) {.op = DJ_OP_INLINE,
									   .type = {DJ_BOOL},
									   .oid = test->opfuncid,
									   .compute = compute_membership,
									   .operands = dj_trees(operand, address),
									   .inlined = dj_search_for(
										   lowering, equality, operand,
										   dj_is_by_value(equality->type)
											   ? DJ_OP_SubqueryHasInteger
											   : DJ_OP_SubqueryHasString,
										   dj_trees(address))});
}
