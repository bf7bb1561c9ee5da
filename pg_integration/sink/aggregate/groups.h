/*
 * groups.h
 *		The groups of one hashed grouping set.
 *
 * Where equal keys can differ in their bytes, as 1.0 and 1.00 do, the table is
 * "aliased": each spelling has an entry, which leads to the states of the
 * first.
 */
#ifndef DJ_SINK_AGGREGATE_GROUPS_H
#define DJ_SINK_AGGREGATE_GROUPS_H

#include "server/grouping.h"
#include "sink/aggregate/states.h"
#include "sink/aggregate/table.h"

typedef struct DjGroups
{
	DjTable table;
	DjStates *states;
	DjGroupOrder order;
	FmgrInfo *equalities; /* NULL unless the table is aliased */

	/* Columns that are no keys, and come from a group's first row. */
	int num_carried;
	DjGroupKey *carried;

	bool has_pointers; /* among those and the keys */
	bool is_plain; /* a new group is only its key and a copy of some states */

	uint32 num_aliases;
	uint32 *listing; /* the entries to return, or NULL for all in turn */

	/* The input's columns, for a row that is looked up and for an entry. */
	const Datum *wanted;
	const bool *wanted_nulls;
	Datum *values;
	bool *isnull;
	char *scratch;
} DjGroups;

extern bool dj_groups_init(DjGroups *groups, DjStates *states, int set);
extern void dj_groups_start(DjGroups *groups, MemoryContext context,
							double expected, Size limit, bool take_over);
extern void *dj_groups_find_equal(DjGroups *groups, uint32 *hash,
								  const Datum *values, const bool *isnull,
								  bool may_add_alias);
extern void *dj_groups_add(DjGroups *groups, uint32 hash, uint32 equal_hash,
						   const Datum *values, const bool *isnull);
extern Size dj_groups_entry_size(const DjGroups *groups);
extern Size dj_groups_size_in_server(const DjGroups *groups);
extern void dj_groups_hand_back(DjGroups *groups);
extern void dj_groups_list(DjGroups *groups, bool in_servers_order);
extern void *dj_groups_read(const DjGroups *groups, uint32 position,
							Datum *values, bool *isnull);

static inline uint32
dj_groups_count(const DjGroups *groups)
{
	return groups->table.base.count - groups->num_aliases;
}

static inline void *
dj_groups_states(const DjGroups *groups, const DJEntry *entry)
{
	void *payload = dj_table_payload(&groups->table, entry);

	return groups->equalities ? *(void **) payload : payload;
}

#endif /* DJ_SINK_AGGREGATE_GROUPS_H */
