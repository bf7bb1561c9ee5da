/*
 * subplan.h
 *		What we rely on in the server's hashed subplans.
 */
#ifndef DJ_SERVER_SUBPLAN_H
#define DJ_SERVER_SUBPLAN_H

#include "nodes/execnodes.h"

/* The state that runs the node in this expression, if there is just one. */
extern SubPlanState *dj_find_subplan(ExprState *interpreter,
									 const SubPlan *node);

/* Asks a hashed subplan of one column about a value that is in no row. */
typedef struct DjSubplanQuestion
{
	SubPlanState *subplan;
	ProjectionInfo *value; /* NULL until it is first asked */
} DjSubplanQuestion;

extern NullableDatum dj_ask_subplan(DjSubplanQuestion *question,
									NullableDatum value);

/* Its table's values, none NULL, which last as long as that does. */
extern Datum *dj_subplan_values(SubPlanState *subplan);

static inline size_t
dj_count_subplan_values(const SubPlanState *subplan)
{
	return subplan->hashtable->hashtab->members;
}

#endif /* DJ_SERVER_SUBPLAN_H */
