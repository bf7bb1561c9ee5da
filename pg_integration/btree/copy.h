/*
 * copy.h
 *		Gives COPY FROM the inserters that a plan would have.
 */
#ifndef DJ_BTREE_COPY_H
#define DJ_BTREE_COPY_H

extern void dj_install_copy_hooks(void);

#endif /* DJ_BTREE_COPY_H */
