/*
 * presort.h
 *		What the files share that hash in front of a Sort.
 */
#ifndef DJ_SINK_AGGREGATE_PRESORT_H
#define DJ_SINK_AGGREGATE_PRESORT_H

#include "sink/aggregate/states.h"
#include "sink/aggregate/table.h"

typedef struct DjPresort
{
	DjSink sink;
	DjStates states; /* without a node, unless the parent is an Agg */
	SortState *sort;
	DjTable table;
	DJTable *tables[1];
	Bitmapset *columns;
	TupleTableSlot *row;
	DjValues **values; /* by state; NULL where there are none */
	const char *refusal;
	DjSink *sorting; /* for the rows that are not hashed; may be NULL */
	bool joins_passes;

	/* For one pass over the input. */
	MemoryContext context;
	bool has_table;
	DJTable hidden; /* the table as it really is, or zeros */
	Size limit;
	Size checked_at;
	uint32 next_review;
	uint32 holding; /* entries that hold rows */
	uint32 merged;	/* of those, in the parent's first pass */
	void *due;		/* the states of the row that the parent got last */
} DjPresort;

/* It follows a group's states. */
typedef struct DjPresortedGroup
{
	uint32 number;
	int32 pass; /* the last one of the parent that has had its rows */
} DjPresortedGroup;

static inline DjPresortedGroup *
dj_presorted_group(const DjPresort *presort, void *group)
{
	return (DjPresortedGroup *) ((char *) group + presort->states.size);
}

static inline uint64
dj_rows_held(const DjPresort *presort, const void *group)
{
	return ((const DJTransition *) group)[presort->states.count - 1].value;
}

/* presort_proof.c */
extern Bitmapset *dj_presort_keys(const DjPresort *presort);
extern const char *dj_presort_obstacle(DjPresort *presort);

/* presort_merge.c */
extern void dj_presort_note_row(DjPresort *presort, TupleTableSlot *row);
extern void dj_presort_merge_due(DjPresort *presort);
extern void dj_presort_join_passes(DjPresort *presort);

#endif /* DJ_SINK_AGGREGATE_PRESORT_H */
