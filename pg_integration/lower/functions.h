/*
 * functions.h
 *		The server's functions in a tree.
 */
#ifndef DJ_LOWER_FUNCTIONS_H
#define DJ_LOWER_FUNCTIONS_H

#include "deformjit/Qualifiers.h"

#include "lower/lowering.h"

/* The collation must be deterministic, or must order by bytes. */
#define DJ_DETERMINISTIC 0x02
#define DJ_C_COLLATION 0x04
/* Trailing blanks do not count. */
#define DJ_PADDED 0x08
/* The function is the opposite of its operator: NOT LIKE, or minus. */
#define DJ_NEGATED 0x10
/* A timestamptz is read in the session's time zone. */
#define DJ_ZONED 0x01

typedef struct DjFunction DjFunction;

/*
 * Returns the operators that compute "call", or NULL to leave it to fmgr. They
 * must evaluate each operand that is not a constant once, and in order.  An
 * emitter runs once for each distinct call of a plan.
 */
typedef const DjTree *DjEmitter(DjLowering *lowering,
								const DjFunction *function,
								const DjTree *call);

/* A row of functions/all.def. */
struct DjFunction
{
	Oid oid;
	DjEmitter *emit;
	DjOp op;
	DjTypeKind type;
	int flags;
};

/* functions/table.c */
extern const DjFunction *dj_find_function(Oid oid, Oid collation);

/* functions/enums.c */
extern DjEmitter dj_emit_enum_order;

/* functions/operators.c */
extern DjEmitter dj_emit_operator, dj_emit_cast;
extern const DjTree *dj_convert_operand(DjLowering *lowering,
										const DjFunction *function,
										const DjTree *operand);

/* functions/text.c */
extern DjEmitter dj_emit_trim_both, dj_emit_length, dj_emit_by_characters,
	dj_emit_substring, dj_emit_split, dj_emit_case;
extern const DjTree *dj_trimmed(DjLowering *lowering, const DjTree *operand);

/* functions/text_patterns.c */
extern DjEmitter dj_emit_like, dj_emit_ilike, dj_emit_regex;

/* functions/text_casts.c */
extern const DjTree *dj_lower_parse(DjLowering *lowering,
									const CoerceViaIO *cast);

/* functions/jsonb.c */
extern DjEmitter dj_emit_jsonb_step, dj_emit_jsonb_path,
	dj_emit_jsonb_property, dj_emit_jsonb_has_keys, dj_emit_jsonb_contains,
	dj_emit_jsonb_cast;

/* functions/numbers.c */
extern DjEmitter dj_emit_decimal, dj_emit_compare_numerics, dj_emit_round,
	dj_emit_trunc, dj_emit_floor, dj_emit_ceil, dj_emit_numeric_to_integer,
	dj_emit_numeric_typmod;

/* functions/time*.c */
extern DjEmitter dj_emit_date_with_timestamp, dj_emit_across_time_zone,
	dj_emit_time_cast, dj_emit_at_time_zone, dj_emit_at_interval,
	dj_emit_date_trunc, dj_emit_extract, dj_emit_extract_interval,
	dj_emit_to_timestamp, dj_emit_negate_interval, dj_emit_difference,
	dj_emit_compare_intervals, dj_emit_multiply_interval,
	dj_emit_interval_step, dj_emit_date_bin;

/* As dj_apply, for an operator that is followed by a word or a scale. */
#define dj_qualified(lowering, operator, kind, word, scale, ...)              \
	dj_tree(lowering, (DjTree) {.op = (operator),                             \
								.type = {kind},                               \
								.number = dj_qualifier(word, scale),          \
								.operands = dj_trees(__VA_ARGS__)})

/* The operator that stands for a function, if it is "op"; or NULL. */
static inline const DjTree *
dj_inlined_as(const DjTree *tree, DjOp op)
{
	return tree->op == DJ_OP_INLINE && tree->inlined->op == op ? tree->inlined
															   : NULL;
}

/*
 * Whether an emitter may use what is inside an operand in place of it.  Before
 * a call, an operand is evaluated whole, and that would evaluate it twice.
 */
static inline bool
dj_can_fuse(const DjTree *call, int index)
{
	while (++index < list_length(call->operands))
		if (dj_operand(call, index)->flags & (DJ_TREE_CALLS | DJ_TREE_OPAQUE))
			return false;
	return true;
}

/* arrays.c; an item as a search takes it */
extern int64 dj_integer_item(Datum item, DjTypeKind kind);
extern DJKey dj_string_item(Datum item, DjType type,
							const DjFunction *function);

/* stored_arrays.c */
extern const DjTree *dj_search_for(DjLowering *lowering,
								   const DjFunction *function,
								   const DjTree *operand, DjOp helper,
								   List *rest);
extern const DjTree *dj_search_array(DjLowering *lowering,
									 const DjFunction *function,
									 const DjTree *operand,
									 const DjTree *array, Oid array_type);

/* calls.c */
extern const DjTree *dj_inline(DjLowering *lowering,
							   const DjFunction *function, DjTree call);

#endif /* DJ_LOWER_FUNCTIONS_H */
