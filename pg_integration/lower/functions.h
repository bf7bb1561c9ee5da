/*
 * functions.h
 *		The server's functions in a description.
 */
#ifndef DJ_LOWER_FUNCTIONS_H
#define DJ_LOWER_FUNCTIONS_H

#include "lower/lowering.h"

/* Some operands make the kernel hand the row back. */
#define DJ_FALLIBLE 0x01
/* The operator only fits under a deterministic collation, or under C. */
#define DJ_DETERMINISTIC 0x02
#define DJ_C_COLLATION 0x04
/* Trailing blanks do not count. */
#define DJ_PADDED 0x08
/* The function is the opposite of its operator: NOT LIKE, or minus. */
#define DJ_NEGATED 0x10

typedef struct DjFunction DjFunction;

/* Returns false, having written nothing, to leave the call to fmgr. */
typedef bool (*DjEmitter)(DjLowering *lowering, const DjFunction *function,
						  List *operands);

/* A built-in function that kernels compute themselves. */
struct DjFunction
{
	Oid oid;
	DjEmitter emit;
	const char *word; /* its operator in a description */
	DjTypeKind type;  /* that the operands are brought to, if any */
	int flags;
};

/* operators.c */
extern const DjFunction *dj_find_function(const DjLowering *lowering, Oid oid,
										  Oid collation);

/* emitters.c */
extern bool dj_emit_operator(DjLowering *lowering, const DjFunction *function,
							 List *operands);
extern bool dj_emit_decimal(DjLowering *lowering, const DjFunction *function,
							List *operands);
extern bool dj_emit_like(DjLowering *lowering, const DjFunction *function,
						 List *operands);
extern void dj_lower_operand(DjLowering *lowering, const DjFunction *function,
							 const void *operand);

/* dates.c */
extern bool dj_emit_date_with_timestamp(DjLowering *lowering,
										const DjFunction *function,
										List *operands);
extern bool dj_emit_interval_step(DjLowering *lowering,
								  const DjFunction *function, List *operands);
extern bool dj_emit_across_time_zone(DjLowering *lowering,
									 const DjFunction *function,
									 List *operands);

/* calls.c */
extern pg_nodiscard bool dj_try_to_inline(DjLowering *lowering,
										  const DjFunction *function,
										  List *operands);
extern void dj_lower_function(DjLowering *lowering, Oid oid, Oid collation,
							  List *operands, DjType result, const void *expr);

#endif /* DJ_LOWER_FUNCTIONS_H */
