/*
 * matview.c
 *		The query that REFRESH MATERIALIZED VIEW would run.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/namespace.h"
#include "commands/tablecmds.h"
#include "miscadmin.h"
#include "rewrite/rewriteHandler.h"
#include "utils/guc.h"
#include "utils/rel.h"

#include "server/matview.h"

Query *
dj_begin_like_refresh(RangeVar *name)
{
	Relation view = relation_open(
		RangeVarGetRelidExtended(name, AccessShareLock, 0,
								 RangeVarCallbackOwnsRelation, NULL),
		NoLock);
	Query *query;
	Oid user;
	int context;

	if (view->rd_rel->relkind != RELKIND_MATVIEW)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is not a materialized view",
					   RelationGetRelationName(view)));
	if (view->rd_rules == NULL || view->rd_rules->numLocks != 1 ||
		list_length(view->rd_rules->rules[0]->actions) != 1)
		elog(ERROR, "materialized view \"%s\" does not have exactly one query",
			 RelationGetRelationName(view));
	query = copyObjectImpl(linitial(view->rd_rules->rules[0]->actions));

	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(view->rd_rel->relowner,
						   context | SECURITY_RESTRICTED_OPERATION);
#if PG_VERSION_NUM >= 170000
	(void) NewGUCNestLevel();
	RestrictSearchPath();
#endif
	relation_close(view, NoLock);
	AcquireRewriteLocks(query, true, false);
	return query;
}
