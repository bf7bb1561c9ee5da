/*
 * fields.h
 *		Making and reading minimal tuples, without a kernel or a slot.
 */
#ifndef DJ_SERVER_FIELDS_H
#define DJ_SERVER_FIELDS_H

#include "access/htup_details.h"

#include "server/compat.h"

typedef struct DjField
{
	int16 length;
	uint8 alignment; /* less one */
	bool by_value;
	bool is_packable;
	int offset; /* in a tuple without NULLs, or -1 if that varies */
} DjField;

typedef struct DjTupleForm
{
	TupleDesc desc;
	int count;
	int fixed_size; /* of the data of a tuple without NULLs, or -1 */
	DjField fields[FLEXIBLE_ARRAY_MEMBER];
} DjTupleForm;

extern DjTupleForm *dj_tuple_form(TupleDesc desc);

/* The same bytes as ExecCopySlotMinimalTuple's, in a chunk of the same size.
 */
extern MinimalTuple dj_copy_row(const DjTupleForm *form, TupleTableSlot *row,
								MemoryContext context);

/* The t_len that a heap tuple of this form has. */
extern uint32 dj_tuple_length(const DjTupleForm *form, HeapTupleHeader tuple);

/* "column" counts from 0. */
extern Datum dj_find_field(const DjTupleForm *form, MinimalTuple tuple,
						   int column, bool *isnull);

/* Whether no expression could tell two tuples apart. */
extern bool dj_same_tuples(MinimalTuple a, MinimalTuple b);

/* Whether reading the value would take a copy. */
static inline bool
dj_is_toasted(Datum value)
{
	const char *varlena = DatumGetPointer(value);

	return VARATT_IS_EXTERNAL(varlena) || VARATT_IS_COMPRESSED(varlena);
}

static inline HeapTupleHeader
dj_tuple_header(MinimalTuple tuple)
{
	return (HeapTupleHeader) ((char *) tuple - MINIMAL_TUPLE_OFFSET);
}

static pg_attribute_always_inline bool
dj_has_fixed_place(MinimalTuple tuple, const DjField *field, int column)
{
	return field->offset >= 0 && !(tuple->t_infomask & HEAP_HASNULL) &&
		   column < (tuple->t_infomask2 & HEAP_NATTS_MASK);
}

static pg_attribute_always_inline Datum
dj_read_fixed_place(MinimalTuple tuple, const DjField *field)
{
	return fetch_att((char *) dj_tuple_header(tuple) + tuple->t_hoff +
						 field->offset,
					 field->by_value, field->length);
}

static pg_attribute_always_inline Datum
dj_read_field(const DjTupleForm *form, MinimalTuple tuple, int column,
			  bool *isnull)
{
	const DjField *field = &form->fields[column];

	if (!dj_has_fixed_place(tuple, field, column))
		return dj_find_field(form, tuple, column, isnull);
	*isnull = false;
	return dj_read_fixed_place(tuple, field);
}

#endif /* DJ_SERVER_FIELDS_H */
