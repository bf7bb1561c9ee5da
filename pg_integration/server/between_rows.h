/*
 * between_rows.h
 *		Getting control between the rows of a ModifyTable node.
 */
#ifndef DJ_SERVER_BETWEEN_ROWS_H
#define DJ_SERVER_BETWEEN_ROWS_H

#include "nodes/execnodes.h"

/*
 * Has "function" called before each row, with no buffer locked, and perhaps at
 * other such times.  Nothing may depend on the calls for its correctness.
 */
extern void dj_call_between_rows(ModifyTableState *node,
								 MemoryContextCallbackFunction function,
								 void *argument);

#endif /* DJ_SERVER_BETWEEN_ROWS_H */
