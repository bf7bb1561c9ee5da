/*
 * nodes.h
 *		The nodes of a plan that has run, each with its own time and sites.
 */
#ifndef DJ_INSPECT_NODES_H
#define DJ_INSPECT_NODES_H

#include "executor/execdesc.h"

typedef struct DjNodeProfile DjNodeProfile;

struct DjNodeProfile
{
	PlanState *state;
	DjNodeProfile *parent;
	List *children;
	List *ancestors;	/* as set_deparse_context_plan wants them */
	SubPlan *init_plan; /* if this is the top of one */

	List *reports;		  /* DjSiteReports of its own sites */
	DjNodeProfile *owner; /* whose kernel does its work, or NULL */
	int workers;
	double rows;
	double seconds; /* without its children's, and without compiling */
};

/* Parents come before their children. */
extern List *dj_profile_nodes(QueryDesc *desc, List *reports);

#endif /* DJ_INSPECT_NODES_H */
