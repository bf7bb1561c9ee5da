/*
 * lowering.h
 *		Writing a kernel's description, and building the frame to go with it.
 *
 * Only fixed words and numbers that describe a layout are ever written.  Every
 * value goes into the frame as an argument.
 *
 * The dj_lower_ functions append a blank and one expression.  Once something
 * is refused, the rest of the text does not matter, so they return nothing.
 */
#ifndef DJ_LOWER_LOWERING_H
#define DJ_LOWER_LOWERING_H

#include "kernel/frame.h"
#include "kernel/types.h"

typedef struct DjSourceUse
{
	int columns; /* one more than the last that is read */
	DjType *types;
} DjSourceUse;

/* How much has been written, so that a refused clause can be taken back. */
typedef struct DjProgress
{
	DjSourceUse sources[DJ_NUM_SOURCES];
	int num_arguments;
	int operations;
	int calls;
	int inlined;
} DjProgress;

typedef struct DjLowering
{
	DjSite *site;
	ExprContext *econtext;	/* holds the current row, unless there is a page */
	TupleDesc page;			/* the table, for a kernel over pages */
	List *outer_targets;	/* what outer Vars stand for on that page */
	ExprState *interpreter; /* whose steps make the calls until now */

	StringInfoData body;
	DjProgress done;
	List *arguments;
	int depth;
	const char *refusal;

	bool no_calls;
	bool has_effects;	 /* from here on, no row may be handed back */
	bool uses_time_zone; /* an argument was computed in the present one */
	const Node *it;		 /* the CaseExpr or placeholder that "it" stands for */
} DjLowering;

/* lowering.c */
extern void dj_lowering_init(DjLowering *lowering, DjSite *site,
							 ExprContext *econtext, TupleDesc page);
extern const char *dj_lowering_finish(DjLowering *lowering, const char *kernel,
									  StringInfo description, DjFrame **frame);
extern bool dj_reads_tuples(const DjLowering *lowering);
extern void dj_refuse(DjLowering *lowering, const char *format, ...)
	pg_attribute_printf(2, 3);
extern void dj_open(DjLowering *lowering, const char *words);
extern void dj_close(DjLowering *lowering);
extern void dj_word(DjLowering *lowering, const char *word);
extern void dj_open_section(DjLowering *lowering, const char *words);
extern void dj_lower_null(DjLowering *lowering, DjType type);
extern void dj_lower_column(DjLowering *lowering, DjSource source, int number,
							Oid type);
extern void dj_lower_value(DjLowering *lowering, DjType type, Datum value);
extern void dj_lower_address(DjLowering *lowering, const void *address);
extern void dj_lower_exec_param(DjLowering *lowering, const Param *param);
extern int dj_lower_clauses(DjLowering *lowering, List *clauses);

/* expr.c */
extern void dj_lower_expr(DjLowering *lowering, const void *node);
extern Node *dj_open_with(DjLowering *lowering, const void *value,
						  const Node **outer_it);
extern void dj_close_with(DjLowering *lowering, const Node *outer_it);

/* effects.c */
extern bool dj_may_have_effects(const void *node);

/* known.c */
extern const Const *dj_known_value(DjLowering *lowering, const void *node);

/* arrays.c */
extern void dj_lower_array_test(DjLowering *lowering,
								const ScalarArrayOpExpr *test);

#endif /* DJ_LOWER_LOWERING_H */
