/*
 * types.h
 *		The server's types and columns in a description.
 */
#ifndef DJ_TYPES_H
#define DJ_TYPES_H

#include "access/tupdesc.h"
#include "lib/stringinfo.h"
#include "nodes/nodes.h"

typedef enum DjTypeKind
{
	DJ_NO_TYPE,
	DJ_BOOL,
	DJ_CHAR,
	DJ_INT2,
	DJ_INT4,
	DJ_INT8,
	DJ_OID,
	DJ_FLOAT4,
	DJ_FLOAT8,
	DJ_FIXED,
	DJ_TEXT,
	DJ_NUMERIC,
	DJ_CSTRING
} DjTypeKind;

typedef struct DjType
{
	DjTypeKind kind;
	int16 length;	 /* of DJ_FIXED */
	uint8 precision; /* of DJ_NUMERIC; 0 if there is none */
	uint8 scale;
} DjType;

static inline bool
dj_is_by_value(DjTypeKind kind)
{
	return kind <= DJ_FLOAT8;
}

/* The typlen of a type that is passed by reference. */
static inline int
dj_type_length(DjType type)
{
	return type.kind == DJ_FIXED	 ? type.length
		   : type.kind == DJ_CSTRING ? -2
									 : -1;
}

extern DjType dj_type(Oid type, int32 typmod);
extern DjType dj_type_of(const void *expr);
extern void dj_write_type(StringInfo text, DjType type, const char *options);
extern void dj_write_columns(StringInfo text, TupleDesc desc,
							 const DjType *used, int columns);

#endif /* DJ_TYPES_H */
