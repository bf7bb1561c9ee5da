/*
 * hashes.c
 *		The hashes of a join's keys, on either side.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "lower/lowering.h"
#include "pipeline/hashes.h"
#include "server/functions.h"
#include "server/hashjoin.h"

/* Any other could be replaced while the query runs, or return NULL. */
static bool
is_written_in_c(Oid function)
{
	HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	Oid language;

	if (!HeapTupleIsValid(row))
		return false;
	language = ((Form_pg_proc) GETSTRUCT(row))->prolang;
	ReleaseSysCache(row);
	return language == ClanguageId || language == INTERNALlanguageId;
}

/* The script is left in the key's expression. */
const DjTree *
dj_lower_key_hash(DjScript *script, HashJoinState *join, PlanState *side,
				  int key)
{
	const HashJoin *plan = (const HashJoin *) join->js.ps.plan;
	bool is_outer = side == &join->js.ps;
	List *keys = is_outer ? plan->hashkeys : ((Hash *) side->plan)->hashkeys;
	Oid equality = list_nth_oid(plan->hashoperators, key);
	Oid collation = list_nth_oid(plan->hashcollations, key);
	DjLowering lowering = {script->query, .calls = key};
	RegProcedure functions[2];
	Oid function;
	List *operands;

	dj_script_enter(script, dj_key_interpreter(side, key),
					side->ps_ExprContext);
	if (!get_op_hash_functions(equality, &functions[0], &functions[1]) ||
		!op_strict(equality))
		return dj_refusal(&lowering, "a join's operator that is not strict");
	function = dj_usual_hash_function(functions[!is_outer], &collation);
	operands = dj_trees(dj_script_lower(script, list_nth(keys, key)));
	if (dj_builtin(function) != NULL)
		return dj_function(&lowering, function, collation, operands,
						   (DjType) {DJ_INT4}, NULL);
	if (!is_written_in_c(function))
		return dj_refusal(&lowering, "a hash function that is not in C");
	return dj_tree(&lowering, (DjTree) {.op = DJ_OP_CALL,
										.type = {DJ_INT4},
										.number = key + 1,
										.oid = function,
										.collation = collation,
										.operands = operands,
										.strict = true});
}

void
dj_describe_keys(DjScript *script, HashJoinState *join, PlanState *side)
{
	int count = list_length(((HashJoin *) join->js.ps.plan)->hashkeys);

	dj_script_open(script, "keys");
	for (int i = 0; i < count; i++)
		dj_script_tree(script, dj_lower_key_hash(script, join, side, i));
	dj_script_close(script);
}

/*
 * The server looks its hash functions up at other times than we do.  Those of
 * a user's operator can be replaced in between, as under a cursor.
 */
bool
dj_hashes_like_server(DjPipeline *pipeline, const HashJoinState *join)
{
	ListCell *cell;

	if (likely(pipeline->site.query->catalog_version == dj_catalog_version))
		return true;
	foreach (cell, ((const HashJoin *) join->js.ps.plan)->hashoperators)
	{
		if (lfirst_oid(cell) < FirstGenbkiObjectId)
			continue;
		dj_site_stop(&pipeline->site, "a hash function may have changed");
		return false;
	}
	return true;
}
