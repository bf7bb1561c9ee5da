/*
 * expressions.h
 *		A plan node's expressions, in the user's SQL.
 */
#ifndef DJ_INSPECT_EXPRESSIONS_H
#define DJ_INSPECT_EXPRESSIONS_H

#include "inspect/nodes.h"
#include "inspect/workers.h"

/* The names of the functions that are called through the server for each row.
 */
extern List *dj_called_functions(const Plan *plan);

extern List *dj_deparse_context(PlannedStmt *statement);

/* What a site's reason is about, as EXPLAIN VERBOSE would show it; or NULL. */
extern char *dj_blamed_expression(List *context, const DjNodeProfile *node,
								  const DjSiteReport *report);

#endif /* DJ_INSPECT_EXPRESSIONS_H */
