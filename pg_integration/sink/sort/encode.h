/*
 * encode.h
 *		Packing the keys of some rows into a word that orders them.
 */
#ifndef DJ_SINK_SORT_ENCODE_H
#define DJ_SINK_SORT_ENCODE_H

#include "utils/sortsupport.h"

#include "sink/sort/keys.h"
#include "sink/sort/words.h"

/* How one tuplesort's items are read and compared. */
typedef struct DjSortedRows
{
	const DjTupleForm *form;
	bool are_values; /* rather than tuples */
	int num_keys;
	const DjSortKey *keys;
	SortSupport comparators;
} DjSortedRows;

/*
 * Sets each item's word from key "first" and as many more as fit.  Returns the
 * key from which items with equal words may yet differ, or -1 if it could not
 * use the first key.
 */
extern int dj_encode_keys(const DjSortedRows *rows, int first,
						  DjSortItem *items, int count);

static pg_attribute_always_inline Datum
dj_read_key(const DjSortedRows *rows, const DjSortKey *key,
			const DjSortItem *item, bool *isnull)
{
	if (!rows->are_values)
		return dj_read_field(rows->form,
							 (MinimalTuple) DatumGetPointer(item->row),
							 key->column, isnull);
	*isnull = item->isnull;
	return item->row;
}

#endif /* DJ_SINK_SORT_ENCODE_H */
