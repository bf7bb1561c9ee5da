/*
 * tuples.c
 *		Forming one minimal tuple after another in the same memory.
 */
#include "postgres.h"

#include "executor/executor.h"

#include "server/tuples.h"

#define FIRST_ROOM 256

/* Where a column lies in a tuple without NULLs. */
typedef struct DjPlace
{
	int offset;
	int length;
} DjPlace;

static DjPlace *
find_places(TupleDesc desc)
{
	DjPlace *places = palloc(desc->natts * sizeof(DjPlace));
	Size offset = MAXALIGN(SizeofMinimalTupleHeader);

	for (int i = 0; i < desc->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(desc, i);

		if (!column->attbyval)
		{
			pfree(places);
			return NULL;
		}
		offset = att_align_nominal(offset, column->attalign);
		places[i] = (DjPlace) {(int) offset, column->attlen};
		offset += column->attlen;
	}
	return places;
}

void
dj_tuple_maker_init(DjTupleMaker *maker, EState *estate, TupleDesc desc)
{
	MemoryContext old = MemoryContextSwitchTo(estate->es_query_cxt);

	*maker = (DjTupleMaker) {
		.desc = desc,
		.values = palloc0(desc->natts * sizeof(Datum)),
		.isnull = memset(palloc(desc->natts), true, desc->natts),
		.slot = ExecAllocTableSlot(&estate->es_tupleTable, desc,
								   &TTSOpsMinimalTuple),
		.tuple = palloc(FIRST_ROOM),
		.room = FIRST_ROOM,
		.places = find_places(desc)};
	MemoryContextSwitchTo(old);
}

static pg_noinline MinimalTuple
make_any_tuple(DjTupleMaker *maker, bool has_nulls)
{
	TupleDesc desc = maker->desc;
	Size header = MAXALIGN(SizeofMinimalTupleHeader +
						   (has_nulls ? BITMAPLEN(desc->natts) : 0));
	Size size = heap_compute_data_size(desc, maker->values, maker->isnull);
	MinimalTuple tuple;

	if (header + size > maker->room)
	{
		maker->tuple = repalloc(maker->tuple, header + size);
		maker->room = header + size;
	}
	tuple = memset(maker->tuple, 0, header + size);
	tuple->t_len = (uint32) (header + size);
	tuple->t_infomask2 = (uint16) desc->natts;
	tuple->t_hoff = (uint8) (header + MINIMAL_TUPLE_OFFSET);
	heap_fill_tuple(desc, maker->values, maker->isnull,
					(char *) tuple + header, size, &tuple->t_infomask,
					has_nulls ? tuple->t_bits : NULL);
	ExecStoreMinimalTuple(tuple, maker->slot, false);
	maker->is_plain = !has_nulls && maker->places != NULL;
	return tuple;
}

/* If the last one had the same header and padding, only the values change. */
MinimalTuple
dj_make_tuple(DjTupleMaker *maker)
{
	int count = maker->desc->natts;
	bool has_nulls = false;

	for (int i = 0; i < count; i++)
		has_nulls |= maker->isnull[i];
	if (has_nulls || !maker->is_plain)
		return make_any_tuple(maker, has_nulls);
	for (int i = 0; i < count; i++)
		store_att_byval((char *) maker->tuple + maker->places[i].offset,
						maker->values[i], maker->places[i].length);
	maker->slot->tts_nvalid = 0;
	return maker->tuple;
}
