/*
 * collation.h
 *		What can be proved about a collation.
 */
#ifndef DJ_SERVER_COLLATION_H
#define DJ_SERVER_COLLATION_H

#include "deformjit/Text.h"

/*
 * Whether strings compare as their bytes do.  It is false for InvalidOid and
 * for a collation that has been dropped.
 */
extern bool dj_orders_by_bytes(Oid collation);

/* What lower() or upper() does under a collation that exists; in casing.c. */
extern const DJCaseMap *dj_case_map(Oid collation, bool to_upper);

#endif /* DJ_SERVER_COLLATION_H */
