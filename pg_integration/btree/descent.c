/*
 * descent.c
 *		From the root of a btree to a key's place on a leaf.
 *
 * The locking is that of _bt_search: one page at a time, moving right on each
 * level while the page is dead or the key is past its high key.
 *
 * A block that an earlier descent saw is as safe to visit as a link that a
 * scan has kept: while the statement has its snapshot, a page that is deleted
 * is not used again.
 */
#include "postgres.h"

#include "btree/descent.h"
#include "server/nbtree.h"

#define MAX_NEARNESS 4

/*
 * A copy of a pivot that the key does not follow: the one to the right of the
 * last downlink. Unless the child has changed, that is also its high key.
 */
typedef struct Separator
{
	uint32 shape; /* zero if there is none */
	uint64 equal; /* leading columns that equal the key's */
	uint64 words[(INDEX_SIZE_MASK + 1) / sizeof(uint64)];
} Separator;

/*
 * All of a pivot's header but its link. The size is not enough: (42, -inf) and
 * (42, 0) on (int4, int2) differ only in their number of columns.
 */
static inline uint32
pivot_shape(IndexTuple pivot)
{
	return (uint32) pivot->t_info << 16 |
		   ItemPointerGetOffsetNumberNoCheck(&pivot->t_tid);
}

/* Items are padded to whole words. The first of them is the header. */
static inline Size
pivot_words(IndexTuple pivot)
{
	return MAXALIGN(IndexTupleSize(pivot)) / sizeof(uint64);
}

static inline void
remember_separator(Separator *separator, IndexTuple pivot, uint64 equal)
{
	separator->shape = pivot_shape(pivot);
	separator->equal = equal;
	for (Size i = 1; i < pivot_words(pivot); i++)
		separator->words[i] = ((const uint64 *) pivot)[i];
}

static inline bool
is_separator(const Separator *separator, IndexTuple pivot)
{
	if (separator->shape == 0 || separator->shape != pivot_shape(pivot))
		return false;
	for (Size i = 1; i < pivot_words(pivot); i++)
		if (separator->words[i] != ((const uint64 *) pivot)[i])
			return false;
	return true;
}

/*
 * Whether the key is past the page's high key. If not, `*equal` is how many of
 * their leading columns are equal.
 */
static inline bool
is_past_page(DjSearchKey *key, Page page, const Separator *separator,
			 uint64 *equal)
{
	if (is_separator(separator, dj_page_tuple(page, P_HIKEY)))
	{
		if (unlikely(dj_btree_verify))
			dj_verify_shortcut(key, page);
		*equal = separator->equal;
		return false;
	}
	if (dj_key_follows(key, page, P_HIKEY))
		return true;
	*equal = key->search.high_equal;
	return false;
}

/*
 * _bt_getbuf, but the page is on its way from memory while it is being pinned
 * and locked.  A search of a leaf that is not cached would wait at each step.
 */
static inline Buffer
read_page(DjSearchKey *key, BlockNumber block, int access, bool is_far_leaf)
{
	DjBuffers *buffers = &key->path.buffers;
	const char *page = dj_prefetch_block(buffers, block);
	Buffer buffer;

	if (page != NULL && is_far_leaf)
		dj_prefetch_bytes(page, BLCKSZ);
	buffer =
		dj_read_buffer(buffers, block, *dj_guess_of(buffers, block), NULL);
	_bt_lockbuf(key->index, buffer, access);
	_bt_checkpage(key->index, buffer);
	return buffer;
}

static inline Buffer
move_to(DjSearchKey *key, Buffer buffer, BlockNumber block, int access,
		bool is_far_leaf)
{
	dj_prefetch_block(&key->path.buffers, block);
	_bt_relbuf(key->index, buffer);
	return read_page(key, block, access, is_far_leaf);
}

/* Any page that is alone on its level will do. */
static Buffer
read_root(DjSearchKey *key)
{
	DjPath *path = &key->path;
	BTPageOpaque opaque;
	Buffer buffer;

	if (path->root != P_NONE)
	{
		buffer = read_page(key, path->root, BT_READ, false);
		opaque = BTPageGetOpaque(BufferGetPage(buffer));
		if (!P_IGNORE(opaque) && P_LEFTMOST(opaque) && P_RIGHTMOST(opaque) &&
			opaque->btpo_level == path->root_level)
			return buffer;
		_bt_relbuf(key->index, buffer);
	}
	buffer = dj_read_root(key->index);
	if (BufferIsValid(buffer))
	{
		path->root = BufferGetBlockNumber(buffer);
		path->root_level = BTPageGetOpaque(BufferGetPage(buffer))->btpo_level;
	}
	return buffer;
}

/*
 * A descent would end on this leaf if the key follows an item of it, and so
 * all that lies to its left, but does not follow its high key.
 */
static Buffer
try_last_leaf(DjSearchKey *key, int access, Snapshot snapshot,
			  OffsetNumber *place)
{
	Buffer buffer = read_page(key, key->path.leaf, access, false);
	Page page = BufferGetPage(buffer);
	BTPageOpaque opaque = BTPageGetOpaque(page);

	dj_test_for_old_snapshot(snapshot, key->index, page);
	if (P_ISLEAF(opaque) && !P_IGNORE(opaque) && !P_INCOMPLETE_SPLIT(opaque) &&
		(P_RIGHTMOST(opaque) || !dj_key_follows(key, page, P_HIKEY)))
	{
		*place = dj_key_search(key, page, P_FIRSTDATAKEY(opaque),
							   dj_page_end(page), 0);
		if (*place > P_FIRSTDATAKEY(opaque) || P_LEFTMOST(opaque))
			return buffer;
	}
	_bt_relbuf(key->index, buffer);
	return InvalidBuffer;
}

static Buffer
descend_from_root(DjSearchKey *key, int access, Snapshot snapshot,
				  OffsetNumber *place)
{
	Relation index = key->index;
	Buffer buffer = read_root(key);
	int held = BT_READ;
	Separator separator;

	if (!BufferIsValid(buffer))
		return InvalidBuffer;
	separator.shape = 0;

	for (;;)
	{
		Page page = BufferGetPage(buffer);
		BTPageOpaque opaque = BTPageGetOpaque(page);
		OffsetNumber end = dj_page_end(page);
		uint64 equal = 0;
		OffsetNumber found;

		dj_test_for_old_snapshot(snapshot, index, page);
		if (P_ISLEAF(opaque) && held != access)
		{
			/* The root is a leaf. It may split while it is not locked. */
			_bt_unlockbuf(index, buffer);
			_bt_lockbuf(index, buffer, access);
			held = access;
			continue;
		}
		if ((access == BT_WRITE && P_INCOMPLETE_SPLIT(opaque)) ||
			(P_IGNORE(opaque) && P_RIGHTMOST(opaque)))
		{
			_bt_relbuf(index, buffer);
			return InvalidBuffer;
		}
		if (P_IGNORE(opaque) || (!P_RIGHTMOST(opaque) &&
								 is_past_page(key, page, &separator, &equal)))
		{
			buffer = move_to(key, buffer, opaque->btpo_next, held, false);
			continue;
		}

		if (P_ISLEAF(opaque))
		{
			*place =
				dj_key_search(key, page, P_FIRSTDATAKEY(opaque), end, equal);
			return buffer;
		}

		/* The first item stands for minus infinity. */
		found = dj_key_search(
			key, page, OffsetNumberNext(P_FIRSTDATAKEY(opaque)), end, equal);
		if (found < end || !P_RIGHTMOST(opaque))
			remember_separator(
				&separator, dj_page_tuple(page, found < end ? found : P_HIKEY),
				key->search.high_equal);
		if (opaque->btpo_level == 1)
			held = access;
		buffer =
			move_to(key, buffer,
					BTreeTupleGetDownLink(
						dj_page_tuple(page, OffsetNumberPrev(found))),
					held, opaque->btpo_level == 1 && key->path.root_level > 1);
	}
}

Buffer
dj_descend(DjSearchKey *key, int access, Snapshot snapshot,
		   OffsetNumber *place)
{
	DjPath *path = &key->path;
	Buffer buffer = InvalidBuffer;

	key->search.counts = (DJSearchCounts) {0};
	if (path->nearness > 1)
		buffer = try_last_leaf(key, access, snapshot, place);
	if (!BufferIsValid(buffer))
		buffer = descend_from_root(key, access, snapshot, place);
	if (!BufferIsValid(buffer))
		return InvalidBuffer;

	if (BufferGetBlockNumber(buffer) == path->leaf && path->root_level > 0)
		path->nearness = Min(path->nearness + 1, MAX_NEARNESS);
	else
		path->nearness = Max(path->nearness - 1, 0);
	path->leaf = BufferGetBlockNumber(buffer);
	if (unlikely(dj_btree_verify))
		dj_count_comparisons(key);
	return buffer;
}
