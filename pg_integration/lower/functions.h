/*
 * functions.h
 *		The server's functions in a tree.
 */
#ifndef DJ_LOWER_FUNCTIONS_H
#define DJ_LOWER_FUNCTIONS_H

#include "lower/lowering.h"

/* The collation must be deterministic, or must order by bytes. */
#define DJ_DETERMINISTIC 0x02
#define DJ_C_COLLATION 0x04
/* Trailing blanks do not count. */
#define DJ_PADDED 0x08
/* The function is the opposite of its operator: NOT LIKE, or minus. */
#define DJ_NEGATED 0x10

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

/* functions/operators.c */
extern DjEmitter dj_emit_operator, dj_emit_cast, dj_emit_decimal;
extern const DjTree *dj_convert_operand(DjLowering *lowering,
										const DjFunction *function,
										const DjTree *operand);

/* functions/text.c */
extern DjEmitter dj_emit_like;
extern const DjTree *dj_trimmed(DjLowering *lowering, const DjTree *operand);

/* functions/time.c */
extern DjEmitter dj_emit_date_with_timestamp, dj_emit_interval_step,
	dj_emit_across_time_zone;

/* calls.c */
extern const DjTree *dj_inline(DjLowering *lowering,
							   const DjFunction *function, DjTree call);

#endif /* DJ_LOWER_FUNCTIONS_H */
