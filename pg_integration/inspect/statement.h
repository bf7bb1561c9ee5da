/*
 * statement.h
 *		Running a user's statement with every kernel, and undoing it.
 */
#ifndef DJ_INSPECT_STATEMENT_H
#define DJ_INSPECT_STATEMENT_H

#include "executor/execdesc.h"
#include "fmgr.h"
#include "utils/array.h"

typedef struct DjInspection DjInspection;

struct DjInspection
{
	const char *function; /* for messages */
	FunctionCallInfo fcinfo;
	char *source;
	ArrayType *parameters; /* of text, or NULL if it takes none */
	bool profiles;		   /* times the nodes, and allows a parallel plan */

	/* Called for each plan that has run, with its workers' DjSiteReports. */
	void (*report)(const DjInspection *inspection, QueryDesc *desc,
				   List *from_workers);
};

extern void dj_inspect_statement(const DjInspection *inspection);

#endif /* DJ_INSPECT_STATEMENT_H */
