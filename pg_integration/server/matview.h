/*
 * matview.h
 *		The query that REFRESH MATERIALIZED VIEW would run.
 */
#ifndef DJ_SERVER_MATVIEW_H
#define DJ_SERVER_MATVIEW_H

#include "nodes/parsenodes.h"

/*
 * Checks ownership, and becomes the view's owner under the restrictions of a
 * refresh.  Only aborting the subtransaction undoes that.
 */
extern Query *dj_begin_like_refresh(RangeVar *name);

#endif /* DJ_SERVER_MATVIEW_H */
