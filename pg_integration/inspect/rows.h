/*
 * rows.h
 *		Building the result of a function that returns a table.
 */
#ifndef DJ_INSPECT_ROWS_H
#define DJ_INSPECT_ROWS_H

#include "funcapi.h"
#include "utils/builtins.h"

static inline NullableDatum
dj_value(Datum datum)
{
	return (NullableDatum) {datum, false};
}

static inline NullableDatum
dj_value_if(bool known, Datum datum)
{
	return (NullableDatum) {datum, !known};
}

static inline NullableDatum
dj_count(uint64 count)
{
	return dj_value(Int64GetDatum((int64) count));
}

static inline NullableDatum
dj_text_or_null(const char *string)
{
	return dj_value_if(string != NULL,
					   string ? CStringGetTextDatum(string) : 0);
}

static inline void
dj_put_row(FunctionCallInfo fcinfo, const NullableDatum *row, int count)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	Datum *values = palloc(count * sizeof(Datum));
	bool *nulls = palloc(count * sizeof(bool));

	if (count != result->setDesc->natts)
		elog(ERROR, "the deformjit extension does not match its library");
	for (int i = 0; i < count; i++)
	{
		values[i] = row[i].value;
		nulls[i] = row[i].isnull;
	}
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

#endif /* DJ_INSPECT_ROWS_H */
