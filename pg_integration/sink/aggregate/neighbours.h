/*
 * neighbours.h
 *		Whether two rows of sorted input are in one group.
 */
#ifndef DJ_SINK_AGGREGATE_NEIGHBOURS_H
#define DJ_SINK_AGGREGATE_NEIGHBOURS_H

#include "executor/executor.h"
#include "utils/lsyscache.h"

#include "lower/proof.h"
#include "server/likeness.h"

typedef struct DjSortedKeys
{
	int count;
	const AttrNumber *columns;
	int width; /* of the rows, up to the last key */
	bool is_bytewise;
	ExprState *equality; /* the node's own */
} DjSortedKeys;

static inline DjSortedKeys
dj_sorted_keys(int count, const AttrNumber *columns, const Oid *operators,
			   const Oid *collations, ExprState *equality)
{
	DjSortedKeys keys = {count, columns, 0, true, equality};

	for (int i = 0; i < count; i++)
	{
		keys.width = Max(keys.width, columns[i]);
		keys.is_bytewise &=
			operators[i] < FirstGenbkiObjectId &&
			dj_equality_is_bytewise(get_opcode(operators[i]), collations[i]);
	}
	return keys;
}

/* The rows are those that the node's equality has in these places. */
static inline bool
dj_are_neighbours_equal(const DjSortedKeys *keys, ExprContext *econtext,
						TupleTableSlot *inner, TupleTableSlot *outer)
{
	DjLikeness likeness = keys->is_bytewise ? DJ_ALIKE : DJ_MAYBE_ALIKE;

	if (keys->is_bytewise)
	{
		slot_getsomeattrs(inner, keys->width);
		slot_getsomeattrs(outer, keys->width);
	}

	/* The last key is the likeliest to differ. */
	for (int i = keys->count - 1; i >= 0 && likeness == DJ_ALIKE; i--)
	{
		int column = keys->columns[i] - 1;
		const FormData_pg_attribute *type =
			TupleDescAttr(inner->tts_tupleDescriptor, column);

		likeness = dj_likeness((NullableDatum) {inner->tts_values[column],
												inner->tts_isnull[column]},
							   (NullableDatum) {outer->tts_values[column],
												outer->tts_isnull[column]},
							   type->attlen, type->attbyval);
	}
	if (likeness != DJ_MAYBE_ALIKE)
		return likeness == DJ_ALIKE;
	econtext->ecxt_innertuple = inner;
	econtext->ecxt_outertuple = outer;
	return ExecQualAndReset(keys->equality, econtext);
}

#endif /* DJ_SINK_AGGREGATE_NEIGHBOURS_H */
