/*
 * fields.c
 *		Making and reading minimal tuples, without a kernel or a slot.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "server/fields.h"

static inline Size
align(const DjField *field, Size offset)
{
	return (offset + field->alignment) & ~(Size) field->alignment;
}

DjTupleForm *
dj_tuple_form(TupleDesc desc)
{
	DjTupleForm *form =
		palloc(offsetof(DjTupleForm, fields) + desc->natts * sizeof(DjField));
	int offset = 0;

	form->desc = desc;
	form->count = desc->natts;
	for (int i = 0; i < desc->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(desc, i);
		DjField *field = &form->fields[i];

		*field = (DjField) {
			column->attlen, att_align_nominal(1, column->attalign) - 1,
			column->attbyval, column->attstorage != TYPSTORAGE_PLAIN, -1};

		/* A varlena is aligned only if its header is long. */
		if (offset >= 0 &&
			(field->length > 0 || align(field, offset) == (Size) offset))
			field->offset = (int) align(field, offset);
		offset = field->offset >= 0 && field->length > 0
					 ? field->offset + field->length
					 : -1;
	}
	form->fixed_size = offset;
	return form;
}

static inline bool
is_stored_short(const DjField *field, const char *value)
{
	return VARATT_IS_SHORT(value) ||
		   (field->is_packable && VARATT_CAN_MAKE_SHORT(value));
}

/* Returns -1 if a value is one for the server to deal with. */
static int64
measure(const DjTupleForm *form, const Datum *values, const bool *isnull)
{
	Size size = 0;

	for (int i = 0; i < form->count; i++)
	{
		const DjField *field = &form->fields[i];
		const char *value = DatumGetPointer(values[i]);

		if (isnull[i])
			continue;
		if (field->length > 0)
			size = align(field, size) + field->length;
		else if (field->length != -1 || VARATT_IS_EXTERNAL(value))
			return -1;
		else if (is_stored_short(field, value))
			size += VARSIZE_ANY_EXHDR(value) + VARHDRSZ_SHORT;
		else
			size = align(field, size) + VARSIZE(value);
	}
	return (int64) size;
}

/* Returns the offset at which the value ends. */
static inline Size
write_value(const DjField *field, Datum datum, MinimalTuple tuple, char *data,
			Size offset)
{
	const char *value = DatumGetPointer(datum);
	Size length = field->length;

	if (field->by_value)
	{
		offset = align(field, offset);
		store_att_byval(data + offset, datum, field->length);
		return offset + length;
	}
	if (field->length < 0)
	{
		tuple->t_infomask |= HEAP_HASVARWIDTH;
		if (is_stored_short(field, value))
		{
			length = VARSIZE_ANY_EXHDR(value);
			SET_VARSIZE_SHORT(data + offset, length + VARHDRSZ_SHORT);
			memcpy(data + offset + VARHDRSZ_SHORT, VARDATA_ANY(value), length);
			return offset + VARHDRSZ_SHORT + length;
		}
		length = VARSIZE(value);
	}
	offset = align(field, offset);
	memcpy(data + offset, value, length);
	return offset + length;
}

/* Returns NULL if it is one for the server to make. */
static inline MinimalTuple
form_tuple(const DjTupleForm *form, const Datum *values, const bool *isnull,
		   MemoryContext context)
{
	bool has_nulls = false;
	MinimalTuple tuple;
	Size header;
	int64 size;
	Size offset = 0;

	for (int i = 0; i < form->count; i++)
		has_nulls |= isnull[i];
	header = MAXALIGN(SizeofMinimalTupleHeader +
					  (has_nulls ? BITMAPLEN(form->count) : 0));
	size = has_nulls || form->fixed_size < 0 ? measure(form, values, isnull)
											 : form->fixed_size;
	if (unlikely(size < 0))
		return NULL;

	tuple =
		memset(MemoryContextAlloc(context, header + size), 0, header + size);
	tuple->t_len = (uint32) (header + size);
	tuple->t_infomask2 = (uint16) form->count;
	tuple->t_infomask = has_nulls ? HEAP_HASNULL : 0;
	tuple->t_hoff = (uint8) (header + MINIMAL_TUPLE_OFFSET);
	for (int i = 0; i < form->count; i++)
	{
		if (isnull[i])
			continue;
		if (has_nulls)
			tuple->t_bits[i >> 3] |= 1 << (i & 7);
		offset = write_value(&form->fields[i], values[i], tuple,
							 (char *) tuple + header, offset);
	}
	return tuple;
}

MinimalTuple
dj_copy_row(const DjTupleForm *form, TupleTableSlot *row,
			MemoryContext context)
{
	MinimalTuple tuple = NULL;
	MemoryContext old;

	/* A table's columns may be stored in another way than their types are. */
	if (TTS_IS_VIRTUAL(row) && row->tts_tupleDescriptor->tdtypeid == RECORDOID)
		tuple = form_tuple(form, row->tts_values, row->tts_isnull, context);
	if (tuple != NULL)
		return tuple;
	old = MemoryContextSwitchTo(context);
	tuple = ExecCopySlotMinimalTuple(row);
	MemoryContextSwitchTo(old);
	return tuple;
}

static inline bool
is_absent(HeapTupleHeader tuple, int column)
{
	return (tuple->t_infomask & HEAP_HASNULL) &&
		   att_isnull(column, tuple->t_bits);
}

/* Padding is zeros, and a short header never is. */
static inline Size
find_start(const DjField *field, const char *data, Size offset)
{
	return field->length == -1 && data[offset] != 0 ? offset
													: align(field, offset);
}

/* Where the first "count" columns end in the tuple's data. */
static inline Size
skip_fields(const DjTupleForm *form, HeapTupleHeader tuple, int count)
{
	const char *data = (const char *) tuple + tuple->t_hoff;
	Size offset = 0;

	for (int i = 0; i < count; i++)
	{
		const DjField *field = &form->fields[i];

		if (is_absent(tuple, i))
			continue;
		offset = find_start(field, data, offset);
		offset = att_addlength_pointer(offset, field->length, data + offset);
	}
	return offset;
}

uint32
dj_tuple_length(const DjTupleForm *form, HeapTupleHeader tuple)
{
	int count = HeapTupleHeaderGetNatts(tuple);

	return tuple->t_hoff +
		   (uint32) skip_fields(form, tuple, Min(count, form->count));
}

Datum
dj_find_field(const DjTupleForm *form, MinimalTuple tuple, int column,
			  bool *isnull)
{
	const DjField *field = &form->fields[column];
	HeapTupleHeader header = dj_tuple_header(tuple);
	char *data = (char *) header + header->t_hoff;

	if (unlikely(column >= HeapTupleHeaderGetNatts(header)))
		return getmissingattr(form->desc, column + 1, isnull);
	*isnull = is_absent(header, column);
	if (*isnull)
		return 0;
	data += find_start(field, data, skip_fields(form, header, column));
	return fetch_att(data, field->by_value, field->length);
}

bool
dj_same_tuples(MinimalTuple a, MinimalTuple b)
{
	return a->t_len == b->t_len &&
		   ((a->t_infomask2 ^ b->t_infomask2) & HEAP_NATTS_MASK) == 0 &&
		   ((a->t_infomask ^ b->t_infomask) & HEAP_HASNULL) == 0 &&
		   memcmp(&a->t_hoff, &b->t_hoff,
				  a->t_len - offsetof(MinimalTupleData, t_hoff)) == 0;
}
