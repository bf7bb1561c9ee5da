/*
 * mergejoin.h
 *		What we rely on in the server's merge joins.
 *
 * The join is a state machine, whose state lies in its node between two rows.
 * A kernel takes that state over, and gives it back when it rests.
 */
#ifndef DJ_SERVER_MERGEJOIN_H
#define DJ_SERVER_MERGEJOIN_H

#include "nodes/execnodes.h"
#include "utils/sortsupport.h"

#include "deformjit/Join.h"

/* Private to nodeMergejoin.c.  dj_knows_merge_join tests it. */
typedef struct DjMergeClause
{
	ExprState *sides[2]; /* outer, inner */
	Datum values[2];
	bool are_null[2];
	SortSupportData order;
} DjMergeClause;

/* Its state before the first row, and after a rescan. */
#define DJ_MERGE_STARTS 1

/* For a node that has not run.  Nothing else here may be used unless true. */
extern bool dj_knows_merge_join(const MergeJoinState *join);

static inline DjMergeClause *
dj_merge_clause(const MergeJoinState *join, int key)
{
	return (DjMergeClause *) join->mj_Clauses + key;
}

/* The node's DJMergeStep, or -1 until it has a row of each side. */
extern int dj_merge_step(const MergeJoinState *join);

/* These copy all but the rows, which stay in the node's slots. */
extern void dj_take_merge_state(const MergeJoinState *join, DJMerge *merge);
extern void dj_give_merge_state(MergeJoinState *join, const DJMerge *merge);

/* What dj_interrupt_merge has to put back. */
typedef struct DjMergePause
{
	TupleTableSlot *inner;
	bool is_pending;
} DjMergePause;

/*
 * For a node that is asking an input for a row.  If this returns true, that is
 * the outer input, and must give it none.  The node then returns NULL, and can
 * go on after dj_resume_merge.
 */
extern bool dj_interrupt_merge(MergeJoinState *join, DjMergePause *pause);
extern void dj_resume_merge(MergeJoinState *join, DjMergePause *pause);

#endif /* DJ_SERVER_MERGEJOIN_H */
