/*
 * types.c
 *		The server's types and columns in a description.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "kernel/slot.h"
#include "kernel/types.h"
#include "server/compat.h"

static const struct
{
	const char *name;
	int alignment;
} kinds[] = {[DJ_NO_TYPE] = {"none", 1},   [DJ_BOOL] = {"bool", 1},
			 [DJ_CHAR] = {"char", 1},	   [DJ_INT2] = {"int2", 2},
			 [DJ_INT4] = {"int4", 4},	   [DJ_INT8] = {"int8", 8},
			 [DJ_OID] = {"oid", 4},		   [DJ_FLOAT4] = {"float4", 4},
			 [DJ_FLOAT8] = {"float8", 8},  [DJ_FIXED] = {"fixed", 1},
			 [DJ_TEXT] = {"text", 4},	   [DJ_NUMERIC] = {"numeric", 4},
			 [DJ_CSTRING] = {"cstring", 1}};

static DjType
storage_type(int16 length, bool by_value)
{
	if (length < 0)
		return (DjType) {length == -1 ? DJ_TEXT : DJ_CSTRING};
	if (!by_value)
		return (DjType) {DJ_FIXED, length};
	return (DjType) {length == 1   ? DJ_CHAR
					 : length == 2 ? DJ_INT2
					 : length == 4 ? DJ_INT4
								   : DJ_INT8};
}

/* Kernels check each value against this, so a wrong typmod only costs time. */
static DjType
numeric_type(int32 typmod)
{
	DjType type = {DJ_NUMERIC};
	int precision;
	int scale;
	int whole;

	if (typmod < (int32) VARHDRSZ)
		return type;

	/* The scale is a signed field of 11 bits, under the precision. */
	precision = (typmod - VARHDRSZ) >> 16;
	scale = (((typmod - VARHDRSZ) & 0x7FF) ^ 0x400) - 0x400;
	whole = Max(precision - scale, 1);
	scale = Max(scale, 0);
	if (scale <= DJ_MAX_SCALE && whole + scale <= DJ_MAX_PRECISION)
	{
		type.precision = (uint8) (whole + scale);
		type.scale = (uint8) scale;
	}
	return type;
}

/* Gives DJ_NO_TYPE for a type that was dropped while the query ran. */
DjType
dj_type(Oid type, int32 typmod)
{
	Oid base;
	int16 length;
	bool by_value;

	switch (type)
	{
		case BOOLOID:
			return (DjType) {DJ_BOOL};
		case INT4OID:
		case DATEOID:
			return (DjType) {DJ_INT4};
		case INT8OID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return (DjType) {DJ_INT8};
		case FLOAT4OID:
			return (DjType) {DJ_FLOAT4};
		case FLOAT8OID:
			return (DjType) {DJ_FLOAT8};
		case TEXTOID:
		case VARCHAROID:
		case BPCHAROID:
			return (DjType) {DJ_TEXT};
		case NUMERICOID:
			return numeric_type(typmod);
		default:
			break;
	}

	if (!SearchSysCacheExists1(TYPEOID, ObjectIdGetDatum(type)))
		return (DjType) {DJ_NO_TYPE};
	base = getBaseTypeAndTypmod(type, &typmod);
	if (base != type)
		return dj_type(base, typmod);
	get_typlenbyval(type, &length, &by_value);

	/* An oid's datum is passed on as it came, which suits any such type. */
	if (by_value && length == sizeof(Oid))
		return (DjType) {DJ_OID};
	return storage_type(length, by_value);
}

DjType
dj_type_of(const void *expr)
{
	return dj_type(exprType(expr), exprTypmod(expr));
}

/* Appends a blank and the type.  "options" is empty or starts with a blank. */
void
dj_write_type(StringInfo text, DjType type, const char *options)
{
	bool is_list = options[0] != '\0' || type.length > 0 || type.precision > 0;

	appendStringInfoString(text, is_list ? " (" : " ");
	appendStringInfoString(text, kinds[type.kind].name);
	if (type.length > 0)
		appendStringInfo(text, " %d", type.length);
	if (type.precision > 0)
		appendStringInfo(text, " %d %d", type.precision, type.scale);
	appendStringInfoString(text, options);
	if (is_list)
		appendStringInfoChar(text, ')');
}

/* Has no padding, so that two can be compared as bytes. */
typedef struct Column
{
	DjType type;
	int16 alignment;
	bool not_null;
	bool missing;
} Column;

static Column
describe_column(TupleDesc desc, const DjType *used, int index)
{
	Column column = {used ? used[index] : (DjType) {DJ_NO_TYPE}};
	const DJDefault *defaults;
	Form_pg_attribute attribute;

	if (desc == NULL)
	{
		if (column.type.kind == DJ_NO_TYPE)
			column.type.kind = DJ_INT8;
		column.alignment = (int16) kinds[column.type.kind].alignment;
		return column;
	}

	attribute = TupleDescAttr(desc, index);
	if (column.type.kind == DJ_NO_TYPE)
		column.type = storage_type(attribute->attlen, attribute->attbyval);
	column.alignment = (int16) att_align_nominal(1, attribute->attalign);
	column.not_null = dj_expects_not_null(desc, index);
	defaults = dj_column_defaults(desc);
	column.missing = defaults != NULL && defaults[index].present;
	return column;
}

/*
 * Writes the first columns of a tuple, or of deformed values if "desc" is
 * NULL.  Those without a type in "used", which may be NULL, are described only
 * by their storage, so that more tables share a kernel.
 */
void
dj_write_columns(StringInfo text, TupleDesc desc, const DjType *used,
				 int columns)
{
	for (int first = 0, count; first < columns; first += count)
	{
		Column column = describe_column(desc, used, first);
		char options[64];
		char *end = options;

		for (count = 1; first + count < columns; count++)
		{
			Column next = describe_column(desc, used, first + count);

			if (memcmp(&next, &column, sizeof(Column)) != 0)
				break;
		}

		end = stpcpy(end, column.not_null ? " not-null" : "");
		end = stpcpy(end, column.missing ? " missing" : "");
		if (column.alignment != kinds[column.type.kind].alignment)
			end += sprintf(end, " align %d", column.alignment);
		if (count > 1)
			sprintf(end, " repeat %d", count);
		dj_write_type(text, column.type, options);
	}
}
