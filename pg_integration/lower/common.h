/*
 * common.h
 *		Costly parts that occur more than once in a description.
 *
 * That a part recurs is only known once its first use has been written.  So
 * the printer notes where each use lies, and they are marked at the end.
 */
#ifndef DJ_LOWER_COMMON_H
#define DJ_LOWER_COMMON_H

#include "lower/draft.h"

typedef struct DjUse
{
	const DjTree *tree;
	DjScope scope;
	int start; /* in the printer's body */
	int end;
	struct DjUse *first; /* of the same value; it may be this one */
	bool recurs;		 /* set in the first */
	int number;			 /* likewise */
} DjUse;

/*
 * Returns NULL if the tree is not to be shared.  Otherwise the caller prints
 * it, and sets "end".  What is "within_repeat" goes with the use around it.
 */
extern DjUse *dj_note_use(DjPrinter *printer, const DjScope *scope,
						  const DjTree *tree, bool within_repeat);

/* Puts (common N ...) around those that recur, if the limits allow. */
extern void dj_mark_common_parts(DjPrinter *printer);

#endif /* DJ_LOWER_COMMON_H */
