/*
 * collation.h
 *		What can be proved about a collation.
 */
#ifndef DJ_SERVER_COLLATION_H
#define DJ_SERVER_COLLATION_H

/*
 * Whether strings compare as their bytes do.  It is false for InvalidOid and
 * for a collation that has been dropped.
 */
extern bool dj_orders_by_bytes(Oid collation);

#endif /* DJ_SERVER_COLLATION_H */
