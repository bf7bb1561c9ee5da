/*
 * values.h
 *		The inputs of an aggregate that sorts them, each kept once.
 *
 * A DISTINCT aggregate needs each value once, and an ordered one needs to know
 * how often it came.  Neither can tell in which order they reach its sort, if
 * equal values are the same bytes.
 */
#ifndef DJ_SINK_AGGREGATE_VALUES_H
#define DJ_SINK_AGGREGATE_VALUES_H

#include "server/aggregate.h"

/* Values wait in batches of this size, for their buckets to be fetched. */
#define DJ_VALUE_BATCH 32

typedef struct DjValue
{
	Datum datum;
	uint32 group; /* twice its number, and one more for NULL */
	uint32 tally; /* of a by-reference value, its hash; 0 if unused */
} DjValue;

typedef struct DjValues
{
	AggState *node;
	int transno;
	bool is_distinct;
	Form_pg_attribute type;
	MemoryContext context;
	Size limit;

	DjValue *buckets; /* NULL if there are no values */
	uint64 size;
	uint64 count;
	bool is_full;
	int num_waiting;
	DjValue waiting[DJ_VALUE_BATCH];
} DjValues;

extern DjValues *dj_values_create(AggState *node, int transno, Size limit);
extern void dj_values_add(DjValues *values, uint32 group,
						  const DJArgument *operand);
extern void dj_values_settle(DjValues *values);
extern void dj_values_close(DjValues *values, bool by_group);
extern void dj_values_feed(DjValues *values, uint32 group,
						   DJTransition *state);
extern void dj_values_reset(DjValues *values);

#endif /* DJ_SINK_AGGREGATE_VALUES_H */
