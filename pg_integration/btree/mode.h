/*
 * mode.h
 *		The value of deformjit.btree.
 */
#ifndef DJ_BTREE_MODE_H
#define DJ_BTREE_MODE_H

typedef enum DjBtreeMode
{
	DJ_BTREE_OFF,
	DJ_BTREE_READ,
	DJ_BTREE_WRITE
} DjBtreeMode;

extern int dj_btree_mode;

#endif /* DJ_BTREE_MODE_H */
