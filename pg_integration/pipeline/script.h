/*
 * script.h
 *		What a source, its stages and a sink say about their kernel.
 *
 * They add words and trees in the order of the description.  Together those
 * are the key of a program, so the text is only written for the first
 * partition of the first execution.
 */
#ifndef DJ_PIPELINE_SCRIPT_H
#define DJ_PIPELINE_SCRIPT_H

#include "deformjit/Pipeline.h"

#include "lower/print.h"

typedef struct DjScript
{
	DjQuery *query;
	const char *refusal;
	int flags;		 /* of all its trees */
	int ahead_flags; /* of those that run ahead of their row */
	int never_ahead; /* flags that keep a tree from that */
	bool reads_pages;
	bool reads_stand_ins; /* for rows that the server has as values only */
	PlanState *maker;	  /* of the pages' rows, unless they are a table's */
	bool is_ahead;		  /* nothing has had to wait for its row's turn yet */

	/* The row as the next stage gets it; without "columns", the input's. */
	TupleDesc row;
	const DjColumn *columns;
	int partner; /* the input that a join's inner Vars read */

	/* The rest is script.c's. */
	DjProgramKey key;
	List *items;
	int num_inputs;
	int num_origins;
	DjOrigin origins[4 * DJ_MAX_STAGES];
	int num_addresses;
	void *addresses[DJ_MAX_STAGES];
} DjScript;

extern void dj_script_init(DjScript *script, DjQuery *query, int never_ahead);
extern const DjProgram *dj_script_finish(DjScript *script);
extern void dj_script_runs_user_code(DjScript *script);
extern void dj_script_refuse(DjScript *script, const char *reason);

/* The kernel's input, whose columns become the row. */
extern void dj_script_input(DjScript *script, DjInputForm form,
							TupleDesc desc);

/* Writes the name of a stage's results, and returns their input. */
extern int dj_script_results(DjScript *script);

/* Likewise for the stored tuple that a join pairs the row with. */
extern void dj_script_partner(DjScript *script, TupleDesc desc);
extern void dj_script_set_row(DjScript *script, TupleDesc row,
							  const DjColumn *columns);
extern DjColumn dj_script_find_column(const DjScript *script, int number);

/* The expressions that follow are a node's, and their columns the row's. */
extern void dj_script_enter(DjScript *script, ExprState *interpreter,
							ExprContext *econtext);
extern const DjTree *dj_script_lower(DjScript *script, const void *expr);
extern const DjTree *dj_script_address(DjScript *script, void *address);

/* Each of these adds to the description. */
extern void dj_script_section(DjScript *script, const char *word);
extern void dj_script_open(DjScript *script, const char *word);
extern void dj_script_word(DjScript *script, const char *word);
extern void dj_script_close(DjScript *script);
extern void dj_script_number(DjScript *script, int number);
extern void dj_script_tree(DjScript *script, const DjTree *tree);
extern void dj_script_column(DjScript *script, int number);

static inline void
dj_script_expr(DjScript *script, const void *expr)
{
	dj_script_tree(script, dj_script_lower(script, expr));
}

#endif /* DJ_PIPELINE_SCRIPT_H */
