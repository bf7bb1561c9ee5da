/*
 * program.h
 *		A finished description, and how to make a frame for it.
 *
 * A program is remembered with the plan, under a key that must hold all that
 * went into it.  Another partition or execution then only makes a frame.
 */
#ifndef DJ_LOWER_PROGRAM_H
#define DJ_LOWER_PROGRAM_H

#include "kernel/frame.h"
#include "lower/evaluate.h"

/* Where an argument comes from. */
typedef struct DjRecipe
{
	const DjTree *tree;
	DjRescue *rescue; /* if there is no tree */
	int origin;
	int address; /* if there is neither */
} DjRecipe;

typedef struct DjProgram
{
	const char *refusal; /* if this is set, nothing else is */
	const char *description;
	int length;
	int flags;					/* of all its trees */
	int columns[DJ_MAX_INPUTS]; /* how many of each input it describes */
	int num_arguments;
	DjRecipe *recipes;
	DJArgument *arguments; /* if they are the same in every frame */
} DjProgram;

typedef struct DjProgramKey
{
	StringInfoData bytes;
	bool is_transient;
} DjProgramKey;

/* "purpose" keeps apart the keys of callers that compose them differently. */
extern void dj_key_init(DjProgramKey *key, const char *purpose);
extern void dj_key_add_int(DjProgramKey *key, int number);
extern void dj_key_add_tree(DjProgramKey *key, const DjTree *tree);
extern void dj_key_add_trees(DjProgramKey *key, List *trees);
extern void dj_key_add_layout(DjProgramKey *key, TupleDesc desc, int columns);

/* Returns NULL if there is none yet.  Otherwise it frees the key. */
extern const DjProgram *dj_find_program(DjQuery *query, DjProgramKey *key);

/* Copies the program into the plan's or the run's memory, and frees the key.
 */
extern const DjProgram *dj_keep_program(DjQuery *query, DjProgramKey *key,
										const DjProgram *draft);

/*
 * Makes a frame in the query's memory, with all but its inputs.  "origins" is
 * indexed by the scopes' numbers, and "addresses" by those of DJ_OP_ADDRESS.
 */
extern DjFrame *dj_instantiate(DjQuery *query, const DjProgram *program,
							   const DjOrigin *origins,
							   void *const *addresses);

#endif /* DJ_LOWER_PROGRAM_H */
