/*
 * descent.c
 *		From the root of a btree to a key's place on a leaf.
 *
 * The locking is that of _bt_search: one page at a time, moving right on each
 * level while the page is dead or the key is past its high key.
 */
#include "postgres.h"

#include "btree/descent.h"
#include "server/nbtree.h"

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
 * _bt_relandgetbuf, but both ends of the page, its header and its links, are
 * on their way from memory while it is being locked.
 */
static inline Buffer
move_to(Relation index, Buffer buffer, BlockNumber block, int access)
{
	_bt_unlockbuf(index, buffer);
	buffer = ReleaseAndReadBuffer(buffer, index, block);
	__builtin_prefetch(BufferGetPage(buffer));
	__builtin_prefetch(BufferGetPage(buffer) + BLCKSZ - 1);
	_bt_lockbuf(index, buffer, access);
	_bt_checkpage(index, buffer);
	return buffer;
}

Buffer
dj_descend(DjSearchKey *key, int access, Snapshot snapshot,
		   OffsetNumber *place)
{
	Relation index = key->index;
	Buffer buffer = dj_read_root(index);
	int held = BT_READ;
	Separator separator;

	if (!BufferIsValid(buffer))
		return InvalidBuffer;
	separator.shape = 0;
	key->search.counts = (DJSearchCounts) {0};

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
			buffer = move_to(index, buffer, opaque->btpo_next, held);
			continue;
		}

		if (P_ISLEAF(opaque))
		{
			*place =
				dj_key_search(key, page, P_FIRSTDATAKEY(opaque), end, equal);
			if (unlikely(dj_btree_verify))
				dj_count_comparisons(key);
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
		buffer = move_to(index, buffer,
						 BTreeTupleGetDownLink(
							 dj_page_tuple(page, OffsetNumberPrev(found))),
						 held);
	}
}
