/*
 * grouping.h
 *		The server's hash table of groups, and the order in which it lists
 *		them.
 *
 * That order follows from the hashes, the order of their insertion and the
 * table's last size.  So the same code, given those and the first size, finds
 * it.  But the look-up of a known group can make the table grow as well.
 */
#ifndef DJ_SERVER_GROUPING_H
#define DJ_SERVER_GROUPING_H

#include "access/htup_details.h"
#include "executor/nodeAgg.h"

#include "server/memory.h"

/* Whether group "number" has the key that is being looked up. */
typedef bool (*DjSameGroup)(void *owner, uint32 number);

/* Takes a group whose columns are in the "hashslot", and returns its number.
 */
typedef uint32 (*DjImportGroup)(void *owner,
								const AggStatePerGroupData *states);

/* The groups with numbers below the result existed at its last look-up. */
typedef uint32 (*DjFoundAt)(void *owner, uint32 number);

typedef struct DjGroupOrder
{
	AggStatePerHash perhash;
	DjSameGroup same; /* NULL if no two groups are equal */
	void *owner;
	MemoryContext context;
	Size states_size;

	uint64 size; /* that the server's table would have now */
	uint32 end;	 /* one more than the newest group's number */
	uint32 num_imported;
	struct DjPlacedGroup *imported;
	struct order_hash *table;
	uint32 *buckets; /* by number, while groups are exported */

	uint32 seed;
	enum
	{
		DJ_HASH_UNCHECKED,
		DJ_HASH_OURS,
		DJ_HASH_SERVERS
	} hashing;
} DjGroupOrder;

extern void dj_order_init(DjGroupOrder *order, const AggState *node,
						  AggStatePerHash perhash, DjSameGroup same,
						  void *owner);
extern void dj_order_take_over(DjGroupOrder *order, MemoryContext context,
							   DjImportGroup import);
extern void dj_order_restart(DjGroupOrder *order, MemoryContext context);
extern void dj_order_hand_back(DjGroupOrder *order);
extern uint32 dj_order_hash(DjGroupOrder *order, const Datum *values,
							const bool *isnull);
extern bool dj_order_find(DjGroupOrder *order, uint32 hash, uint32 *number);
extern void dj_order_add(DjGroupOrder *order, const uint32 *hashes, int count,
						 uint32 first_number);
extern void dj_order_settle(DjGroupOrder *order, DjFoundAt found_at);
extern uint32 *dj_order_finish(DjGroupOrder *order);
extern void dj_order_begin_export(DjGroupOrder *order, uint32 end);
extern void dj_order_export(DjGroupOrder *order, uint32 number,
							const Datum *values, const bool *isnull,
							const void *states);
extern Size dj_order_least_size(const DjGroupOrder *order, uint32 groups);

/* The groups that are in the server's table now. */
static inline uint32
dj_order_waiting(const DjGroupOrder *order)
{
	return order->perhash->hashtable->hashtab->members;
}

/* If so, the memory of groups that were taken over is still counted. */
#define DJ_GROUPS_LIE_WITH_STATES (PG_VERSION_NUM < 180000)

/* No less is what a group takes in the server's table, without its bucket. */
static inline Size
dj_least_group_size(Size column_bytes, int states)
{
	Size tuple = MAXALIGN(SizeofMinimalTupleHeader) + column_bytes;
	Size array = states * sizeof(AggStatePerGroupData);

	if (!DJ_GROUPS_LIE_WITH_STATES)
		return MAXALIGN(tuple) + array;
	return dj_least_allocation(tuple) +
		   (states > 0 ? dj_least_allocation(array) : 0);
}

#endif /* DJ_SERVER_GROUPING_H */
