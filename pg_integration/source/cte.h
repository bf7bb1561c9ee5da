/*
 * cte.h
 *		CTE scans, a run of stored rows at a time.
 */
#ifndef DJ_SOURCE_CTE_H
#define DJ_SOURCE_CTE_H

#include "pipeline/place.h"

/* Gives the node a "fetch" function, unless it is left to the server. */
extern void dj_cte_source(DjNode *node);

#endif /* DJ_SOURCE_CTE_H */
