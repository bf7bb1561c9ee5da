/*
 * values.c
 *		The inputs of an aggregate that sorts them, each kept once.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/datum.h"

#include "deformjit/Runtime.h"

#include "server/compat.h"
#include "server/memory.h"
#include "sink/aggregate/values.h"

#define INITIAL_SIZE 256

/* Leaves room for the rest of a batch, and of a row that fills the set. */
#define MAX_LOAD(size) ((size) / 8 * 5)

DjValues *
dj_values_create(AggState *node, int transno, Size limit)
{
	const AggStatePerTransData *trans = &node->pertrans[transno];
	DjValues *values = palloc0(sizeof(DjValues));

	values->node = node;
	values->transno = transno;
	values->is_distinct = trans->numDistinctCols > 0;
	values->type = TupleDescAttr(ExecTypeFromTL(trans->aggref->args), 0);
	values->limit = limit;
	values->context = AllocSetContextCreate(
		CurrentMemoryContext, "deformjit values", 0, ALLOCSET_DEFAULT_INITSIZE,
		MAXALIGN(Max(Min(limit / 32, ALLOCSET_DEFAULT_MAXSIZE),
					 ALLOCSET_DEFAULT_INITSIZE)));
	return values;
}

void
dj_values_reset(DjValues *values)
{
	MemoryContextReset(values->context);
	values->buckets = NULL;
	values->size = values->count = 0;
	values->num_waiting = 0;
	values->is_full = false;
}

static inline bool
is_pointer(const DjValues *values, const DjValue *value)
{
	return !values->type->attbyval && !(value->group & 1);
}

static inline const char *
contents(const DjValues *values, Datum datum, Size *length)
{
	const char *bytes = DatumGetPointer(datum);
	bool is_varlena = values->type->attlen < 0;

	*length =
		is_varlena ? VARSIZE_ANY_EXHDR(bytes) : (Size) values->type->attlen;
	return is_varlena ? VARDATA_ANY(bytes) : bytes;
}

static inline uint64
home(const DjValues *values, const DjValue *value)
{
	uint64 word = is_pointer(values, value) ? value->tally : value->datum;
	uint128 product =
		(uint128) (word + value->group * UINT64CONST(0xD6E8FEB86659FD93)) *
		UINT64CONST(0x9E3779B97F4A7C15);

	return ((uint128) ((uint64) product ^ (uint64) (product >> 64)) *
			values->size) >>
		   64;
}

static inline bool
is_same(const DjValues *values, const DjValue *a, const DjValue *b)
{
	Size a_length;
	Size b_length;
	const char *a_bytes;
	const char *b_bytes;

	if (!is_pointer(values, b))
		return a->datum == b->datum && a->group == b->group;
	if (a->tally != b->tally || a->group != b->group)
		return false;
	a_bytes = contents(values, a->datum, &a_length);
	b_bytes = contents(values, b->datum, &b_length);
	return a_length == b_length && memcmp(a_bytes, b_bytes, a_length) == 0;
}

/* The bucket that has the value, or else an unused one for it. */
static inline DjValue *
find(const DjValues *values, const DjValue *value)
{
	uint64 at = home(values, value);

	while (values->buckets[at].tally != 0 &&
		   !is_same(values, &values->buckets[at], value))
		at = at + 1 == values->size ? 0 : at + 1;
	return &values->buckets[at];
}

static void
resize(DjValues *values, uint64 size)
{
	DjValue *old = values->buckets;
	uint64 old_size = values->size;

	values->buckets =
		MemoryContextAllocExtended(values->context, size * sizeof(DjValue),
								   MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	values->size = size;
	for (uint64 i = 0; i < old_size; i++)
		if (old[i].tally != 0)
			*find(values, &old[i]) = old[i];
	if (old != NULL)
		pfree(old);
}

/* Grows as far as the limit allows, counting the old buckets too. */
static pg_noinline void
make_room(DjValues *values)
{
	Size used = MemoryContextMemAllocated(values->context, false);
	uint64 size = used < values->limit
					  ? Min((values->size < 65536 ? 4 : 2) * values->size,
							(values->limit - used) / sizeof(DjValue))
					  : 0;

	if (size > values->size + values->size / 4)
		resize(values, size);
	else
		values->is_full = true;
}

static inline void
insert(DjValues *values, const DjValue *value)
{
	DjValue *bucket = find(values, value);

	if (bucket->tally != 0)
	{
		if (!values->is_distinct && unlikely(++bucket->tally > PG_INT32_MAX))
			values->is_full = true;
		return;
	}
	*bucket = *value;
	if (is_pointer(values, value))
	{
		MemoryContext old = MemoryContextSwitchTo(values->context);

		bucket->datum = datumCopy(value->datum, false, values->type->attlen);
		MemoryContextSwitchTo(old);
		values->is_full |= values->context->mem_allocated > values->limit;
	}
	if (unlikely(++values->count > MAX_LOAD(values->size)))
		make_room(values);
}

/* Inserts the values that are waiting. */
void
dj_values_settle(DjValues *values)
{
	for (int i = 0; i < values->num_waiting; i++)
		insert(values, &values->waiting[i]);
	values->num_waiting = 0;
}

/* Once the set "is_full", it takes at most another batch. */
void
dj_values_add(DjValues *values, uint32 group, const DJArgument *operand)
{
	DjValue value = {operand->isnull ? 0 : operand->value,
					 2 * group + operand->isnull, 1};
	int16 length = values->type->attlen;

	if (unlikely(values->buckets == NULL))
		resize(values, INITIAL_SIZE);
	if (is_pointer(values, &value))
	{
		Size size;
		const char *bytes;

		if (length < 0)
			value.datum =
				PointerGetDatum(PG_DETOAST_DATUM_PACKED(value.datum));
		bytes = contents(values, value.datum, &size);
		value.tally = (uint32) dj_hash_bytes(bytes, size, 0) | 1;
		insert(values, &value);
		return;
	}

	/* An oid comes with its sign extended, or without. */
	if (length == sizeof(int32))
		value.datum = Int32GetDatum(DatumGetInt32(value.datum));
	__builtin_prefetch(&values->buckets[home(values, &value)]);
	values->waiting[values->num_waiting++] = value;
	if (values->num_waiting == DJ_VALUE_BATCH)
		dj_values_settle(values);
}

/* Orders as the values' own type mostly does, so that its sort has no work. */
static inline int64
rank(const DjValues *values, Datum datum)
{
	int64 bits = DatumGetInt64(datum);

	if (values->is_distinct)
		return 0;
	return values->type->atttypid == FLOAT8OID && bits < 0
			   ? bits ^ PG_INT64_MAX
			   : bits;
}

static inline int
compare_values(const DjValue *a, const DjValue *b, const DjValues *values)
{
	int64 left = a->group == b->group ? rank(values, a->datum) : a->group;
	int64 right = a->group == b->group ? rank(values, b->datum) : b->group;

	return (left > right) - (left < right);
}

#define ST_SORT sort_values
#define ST_ELEMENT_TYPE DjValue
#define ST_COMPARE(a, b, values) compare_values(a, b, values)
#define ST_COMPARE_ARG_TYPE DjValues
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Turns the buckets into a list for dj_values_feed.  Nothing can be added. */
void
dj_values_close(DjValues *values, bool by_group)
{
	uint64 count = 0;

	dj_values_settle(values);
	for (uint64 i = 0; i < values->size; i++)
	{
		values->buckets[count] = values->buckets[i];
		count += values->buckets[i].tally != 0;
	}
	if (by_group || !values->is_distinct)
		sort_values(values->buckets, count, values);
}

/* Gives a group's values to the server, for the node's current set. */
void
dj_values_feed(DjValues *values, uint32 group, DJTransition *state)
{
	uint64 at = 0;

	for (uint64 end = values->count; at < end;)
	{
		uint64 middle = at + (end - at) / 2;

		if (values->buckets[middle].group / 2 < group)
			at = middle + 1;
		else
			end = middle;
	}
	for (; at < values->count && values->buckets[at].group / 2 == group; at++)
	{
		const DjValue *value = &values->buckets[at];
		DJArgument operand = {value->datum, value->group & 1};

		for (uint32 left = values->is_distinct ? 1 : value->tally; left > 0;
			 left--)
		{
			CHECK_FOR_INTERRUPTS();
			dj_advance_state(values->node, values->transno, state, &operand);
		}
	}
}
