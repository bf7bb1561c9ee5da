/*
 * operators.c
 *		The table of built-in functions that kernels compute themselves.
 *
 * Functions are matched by OID, never by name, so an operator that a user has
 * redefined is called like any other function.
 */
#include "postgres.h"

#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "lower/functions.h"
#include "server/compat.h"

/* clang-format off */
#define ENTRY(name, emit, word, type, flags) \
	{F_##name, dj_emit_##emit, word, type, flags}
#define OPERATOR(name, word, type, flags) ENTRY(name, operator, word, type, flags)
#define CAST(name, type, flags) OPERATOR(name, NULL, type, flags)

#define EQUALITY(prefix, type, flags) \
	OPERATOR(prefix##EQ, "eq", type, flags), OPERATOR(prefix##NE, "ne", type, flags)
#define ORDERING(prefix, type, flags) \
	OPERATOR(prefix##LT, "lt", type, flags), OPERATOR(prefix##LE, "le", type, flags), \
	OPERATOR(prefix##GT, "gt", type, flags), OPERATOR(prefix##GE, "ge", type, flags)
#define COMPARISONS(prefix, type, flags) \
	EQUALITY(prefix, type, flags), ORDERING(prefix, type, flags)

/* Mixed widths, such as int24, compute in the wider type. */
#define NUMBERS(prefix, type) \
	COMPARISONS(prefix, type, 0), \
	OPERATOR(prefix##PL, "add", type, DJ_FALLIBLE), \
	OPERATOR(prefix##MI, "sub", type, DJ_FALLIBLE), \
	OPERATOR(prefix##MUL, "mul", type, DJ_FALLIBLE), \
	OPERATOR(prefix##DIV, "div", type, DJ_FALLIBLE)
#define SIGNED(name) \
	NUMBERS(name, DJ_##name), \
	OPERATOR(name##UM, "neg", DJ_##name, DJ_FALLIBLE), \
	OPERATOR(name##ABS, "abs", DJ_##name, DJ_FALLIBLE), \
	OPERATOR(ABS_##name, "abs", DJ_##name, DJ_FALLIBLE)
#define INTEGER(name) \
	SIGNED(name), \
	OPERATOR(name##MOD, "mod", DJ_##name, DJ_FALLIBLE), \
	OPERATOR(MOD_##name##_##name, "mod", DJ_##name, DJ_FALLIBLE), \
	OPERATOR(name##AND, "bit-and", DJ_##name, 0), \
	OPERATOR(name##OR, "bit-or", DJ_##name, 0), \
	OPERATOR(name##XOR, "bit-xor", DJ_##name, 0), \
	OPERATOR(HASH##name, "hash", DJ_##name, 0), \
	OPERATOR(NUMERIC_##name, "scaled 0", DJ_##name, DJ_FALLIBLE), \
	CAST(FLOAT4_##name, DJ_FLOAT4, 0), CAST(name##_FLOAT4, DJ_##name, DJ_FALLIBLE), \
	CAST(FLOAT8_##name, DJ_FLOAT8, 0), CAST(name##_FLOAT8, DJ_##name, DJ_FALLIBLE)
#define WIDENING(narrow, wide) \
	CAST(wide##_##narrow, DJ_##wide, 0), CAST(narrow##_##wide, DJ_##narrow, DJ_FALLIBLE)

#define BOTH_WAYS(left, name, right, emit, word) \
	ENTRY(left##_##name##_##right, emit, word, DJ_INT8, DJ_FALLIBLE), \
	ENTRY(right##_##name##_##left, emit, word, DJ_INT8, DJ_FALLIBLE)
#define MIXED_TIMES(name, word) \
	BOTH_WAYS(DATE, name, TIMESTAMP, date_with_timestamp, word), \
	BOTH_WAYS(DATE, name, TIMESTAMPTZ, across_time_zone, word), \
	BOTH_WAYS(TIMESTAMP, name, TIMESTAMPTZ, across_time_zone, word)
#define INTERVAL_STEPS(prefix) \
	ENTRY(prefix##_PL_INTERVAL, interval_step, NULL, DJ_NO_TYPE, DJ_FALLIBLE), \
	ENTRY(prefix##_MI_INTERVAL, interval_step, NULL, DJ_NO_TYPE, DJ_FALLIBLE | DJ_NEGATED)

#define SAME_BYTES (DJ_FALLIBLE | DJ_DETERMINISTIC)
#define BYTE_ORDER_IN_C (DJ_FALLIBLE | DJ_C_COLLATION)
#define LIKE(prefix) \
	ENTRY(prefix##LIKE, like, NULL, DJ_TEXT, SAME_BYTES), \
	ENTRY(prefix##NLIKE, like, NULL, DJ_TEXT, SAME_BYTES | DJ_NEGATED)

static const DjFunction functions[] = {
	INTEGER(INT4), INTEGER(INT8), INTEGER(INT2),
	NUMBERS(INT24, DJ_INT4), NUMBERS(INT42, DJ_INT4),
	NUMBERS(INT28, DJ_INT8), NUMBERS(INT82, DJ_INT8),
	NUMBERS(INT48, DJ_INT8), NUMBERS(INT84, DJ_INT8),
	WIDENING(INT2, INT4), WIDENING(INT2, INT8), WIDENING(INT4, INT8),

	SIGNED(FLOAT4), SIGNED(FLOAT8),
	NUMBERS(FLOAT48, DJ_FLOAT8), NUMBERS(FLOAT84, DJ_FLOAT8),
	WIDENING(FLOAT4, FLOAT8),

	COMPARISONS(BOOL, DJ_BOOL, 0),
	CAST(INT4_BOOL, DJ_INT4, 0), CAST(BOOL_INT4, DJ_BOOL, 0),
	COMPARISONS(CHAR, DJ_CHAR, 0),
	COMPARISONS(OID, DJ_OID, 0),
	EQUALITY(ENUM_, DJ_OID, 0),
	COMPARISONS(CASH_, DJ_INT8, 0),
	COMPARISONS(UUID_, DJ_FIXED, 0),

	COMPARISONS(DATE_, DJ_INT4, 0),
	COMPARISONS(TIME_, DJ_INT8, 0),
	COMPARISONS(TIMESTAMP_, DJ_INT8, 0),
	COMPARISONS(TIMESTAMPTZ_, DJ_INT8, 0),
	MIXED_TIMES(EQ, "eq"), MIXED_TIMES(NE, "ne"),
	MIXED_TIMES(LT, "lt"), MIXED_TIMES(LE, "le"),
	MIXED_TIMES(GT, "gt"), MIXED_TIMES(GE, "ge"),
	OPERATOR(DATE_PLI, "date-add", DJ_INT4, DJ_FALLIBLE),
	OPERATOR(DATE_MII, "date-sub", DJ_INT4, DJ_FALLIBLE),
	OPERATOR(DATE_MI, "date-diff", DJ_INT4, DJ_FALLIBLE),
	OPERATOR(TIMESTAMP_DATE, "date-to-timestamp", DJ_INT4, DJ_FALLIBLE),
	INTERVAL_STEPS(DATE), INTERVAL_STEPS(TIMESTAMP), INTERVAL_STEPS(TIMESTAMPTZ),
	COMPARISONS(NUMERIC_, DJ_NUMERIC, DJ_FALLIBLE),
	ENTRY(NUMERIC_ADD, decimal, "add", DJ_NUMERIC, DJ_FALLIBLE),
	ENTRY(NUMERIC_SUB, decimal, "sub", DJ_NUMERIC, DJ_FALLIBLE),
	ENTRY(NUMERIC_MUL, decimal, "mul", DJ_NUMERIC, DJ_FALLIBLE),
	ENTRY(NUMERIC_UMINUS, decimal, "neg", DJ_NUMERIC, DJ_FALLIBLE),
	ENTRY(NUMERIC_ABS, decimal, "abs", DJ_NUMERIC, DJ_FALLIBLE),
	ENTRY(ABS_NUMERIC, decimal, "abs", DJ_NUMERIC, DJ_FALLIBLE),

	EQUALITY(TEXT, DJ_TEXT, SAME_BYTES),
	ORDERING(TEXT_, DJ_TEXT, BYTE_ORDER_IN_C),
	ORDERING(TEXT_PATTERN_, DJ_TEXT, DJ_FALLIBLE),
	EQUALITY(BPCHAR, DJ_TEXT, SAME_BYTES | DJ_PADDED),
	ORDERING(BPCHAR, DJ_TEXT, BYTE_ORDER_IN_C | DJ_PADDED),
	COMPARISONS(BYTEA, DJ_TEXT, DJ_FALLIBLE),
	OPERATOR(STARTS_WITH, "starts-with", DJ_TEXT, SAME_BYTES),
	LIKE(TEXT), LIKE(BPCHAR),
};
/* clang-format on */

static bool
applies(const DjFunction *function, const DjLowering *lowering, Oid collation)
{
	if ((function->flags & DJ_FALLIBLE) && lowering->has_effects)
		return false;
	if (!(function->flags & (DJ_DETERMINISTIC | DJ_C_COLLATION)))
		return true;

	/* There may be none, or it may have been dropped while the query ran. */
	if (!SearchSysCacheExists1(COLLOID, ObjectIdGetDatum(collation)))
		return false;
	return function->flags & DJ_DETERMINISTIC
			   ? get_collation_isdeterministic(collation)
			   : dj_collation_is_c(collation);
}

/* Returns NULL if the function must be called. */
const DjFunction *
dj_find_function(const DjLowering *lowering, Oid oid, Oid collation)
{
	for (size_t i = 0; i < lengthof(functions); i++)
		if (functions[i].oid == oid)
			return applies(&functions[i], lowering, collation) ? &functions[i]
															   : NULL;
	return NULL;
}
