/*
 * mergejoin.c
 *		What we rely on in the server's merge joins.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "server/mergejoin.h"

/* The numbers that nodeMergejoin.c gives to these states. */
static const int states[] = {
	[DJ_MERGE_NEXT_OUTER] = 4,	 [DJ_MERGE_NEXT_INNER] = 6,
	[DJ_MERGE_SKIP_OUTER] = 8,	 [DJ_MERGE_SKIP_INNER] = 9,
	[DJ_MERGE_DRAIN_INNER] = 10, [DJ_MERGE_DRAIN_OUTER] = 11};

bool
dj_knows_merge_join(const MergeJoinState *join)
{
	const MergeJoin *plan = (const MergeJoin *) join->js.ps.plan;

	for (int i = 0; i < join->mj_NumClauses; i++)
	{
		const DjMergeClause *clause = dj_merge_clause(join, i);
		const OpExpr *equality = list_nth(plan->mergeclauses, i);

		if (clause->order.ssup_cxt !=
				GetMemoryChunkContext(join->mj_Clauses) ||
			clause->order.ssup_collation != plan->mergeCollations[i] ||
			clause->order.ssup_nulls_first != plan->mergeNullsFirst[i] ||
			clause->sides[0]->expr != linitial(equality->args) ||
			clause->sides[1]->expr != lsecond(equality->args))
			return false;
	}
	return join->mj_JoinState == DJ_MERGE_STARTS;
}

int
dj_merge_step(const MergeJoinState *join)
{
	for (int step = 0; step < (int) lengthof(states); step++)
		if (states[step] == join->mj_JoinState)
			return step;
	return -1;
}

void
dj_take_merge_state(const MergeJoinState *join, DJMerge *merge)
{
	merge->step = dj_merge_step(join);
	merge->outer.is_matched = join->mj_MatchedOuter;
	merge->inner.is_matched = join->mj_MatchedInner;
	for (int i = 0; i < join->mj_NumClauses; i++)
	{
		merge->outer.keys[i] = dj_merge_clause(join, i)->values[0];
		merge->inner.keys[i] = dj_merge_clause(join, i)->values[1];
	}
}

/* The node computes a side's keys anew after any row that has a NULL one. */
void
dj_give_merge_state(MergeJoinState *join, const DJMerge *merge)
{
	join->mj_JoinState = states[merge->step];
	join->mj_MatchedOuter = merge->outer.is_matched;
	join->mj_MatchedInner = merge->inner.is_matched;
	for (int i = 0; i < join->mj_NumClauses; i++)
	{
		DjMergeClause *clause = dj_merge_clause(join, i);

		clause->values[0] = merge->outer.keys[i];
		clause->values[1] = merge->inner.keys[i];
		clause->are_null[0] = clause->are_null[1] = false;
	}

	/* It copies the row that has matched even if it will restore no mark. */
	if (join->mj_SkipMarkRestore && merge->step == DJ_MERGE_NEXT_OUTER)
		ExecCopySlot(join->mj_MarkedTupleSlot, join->mj_InnerTupleSlot);
}

bool
dj_interrupt_merge(MergeJoinState *join, DjMergePause *pause)
{
	int step = dj_merge_step(join);

	if (step != DJ_MERGE_NEXT_OUTER && step != DJ_MERGE_SKIP_OUTER &&
		step != DJ_MERGE_DRAIN_OUTER)
		return false;

	/* With an inner row, a right join would go on to return the rest. */
	*pause = (DjMergePause) {join->mj_InnerTupleSlot, true};
	join->mj_InnerTupleSlot = NULL;
	return true;
}

/* The last outer row has been dealt with, and is gone. */
void
dj_resume_merge(MergeJoinState *join, DjMergePause *pause)
{
	join->mj_InnerTupleSlot = pause->inner;
	join->mj_MatchedOuter = true;
	pause->is_pending = false;
}
