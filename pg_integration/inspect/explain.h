/*
 * explain.h
 *		EXPLAIN (ANALYZE, DEFORMJIT), where the server lets options be added.
 */
#ifndef DJ_INSPECT_EXPLAIN_H
#define DJ_INSPECT_EXPLAIN_H

extern void dj_register_explain_option(void);

#endif /* DJ_INSPECT_EXPLAIN_H */
