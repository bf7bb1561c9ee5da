/*
 * visibility.c
 *		Which rows of a heap page a snapshot sees.
 */
#include "postgres.h"

#include "server/visibility.h"

/* All of a row's header that its visibility to an MVCC snapshot depends on. */
typedef struct Stamp
{
	uint64 transactions;
	uint64 rest;
} Stamp;

StaticAssertDecl(sizeof(ItemIdData) == sizeof(uint32),
				 "a line pointer has changed");

static inline Stamp
stamp_of(const HeapTupleHeaderData *tuple)
{
	return (Stamp) {
		(uint64) HeapTupleHeaderGetRawXmin(tuple) << 32 |
			HeapTupleHeaderGetRawXmax(tuple),
		(uint64) HeapTupleHeaderGetRawCommandId(tuple) << 32 |
			(tuple->t_infomask & (HEAP_XACT_MASK | HEAP_COMBOCID))};
}

static inline bool
is_same_stamp(Stamp a, Stamp b)
{
	return a.transactions == b.transactions && a.rest == b.rest;
}

static inline uint32
bits_of(ItemIdData item)
{
	uint32 bits;

	memcpy(&bits, &item, sizeof(bits));
	return bits;
}

/* Compilers turn this loop into vector instructions. */
static bool
has_gaps(const ItemIdData *items, int lines)
{
	uint32 normal = bits_of((ItemIdData) {.lp_flags = LP_NORMAL});
	uint32 differences = 0;

	for (int i = 0; i < lines; i++)
		differences |= bits_of(items[i]) ^ normal;
	return (differences & bits_of((ItemIdData) {.lp_flags = 3})) != 0;
}

/* dj_is_surely_visible for a page without gaps, and without a branch. */
static bool
are_surely_visible(Page page, int lines, TransactionId horizon)
{
	const ItemIdData *items = PageGetItemId(page, FirstOffsetNumber);
	uint16 hints = HEAP_XMIN_COMMITTED | HEAP_XMAX_INVALID;
	uint32 ages = PG_UINT32_MAX;

	for (int i = 0; i < lines; i++)
	{
		HeapTupleHeader tuple = (HeapTupleHeader) (page + items[i].lp_off);

		hints &= tuple->t_infomask;
		ages &= HeapTupleHeaderGetRawXmin(tuple) - horizon;
	}
	return hints == (HEAP_XMIN_COMMITTED | HEAP_XMAX_INVALID) &&
		   (int32) ages < 0;
}

static int
list_all_lines(int lines, OffsetNumber *visible)
{
	for (int i = 0; i < lines; i++)
		visible[i] = (OffsetNumber) (i + 1);
	return lines;
}

static int
list_normal_lines(const ItemIdData *items, int lines, OffsetNumber *visible)
{
	int count = 0;

	for (int i = 0; i < lines; i++)
	{
		visible[count] = (OffsetNumber) (i + 1);
		count += ItemIdIsNormal(&items[i]);
	}
	return count;
}

/*
 * Rows that one command wrote lie together.  Once the server has judged one
 * without setting a hint, it would do just the same for the next.
 */
static int
list_visible_lines(Relation table, Buffer buffer, BlockNumber block,
				   Snapshot snapshot, int lines, OffsetNumber *visible)
{
	Page page = BufferGetPage(buffer);
	TransactionId horizon = snapshot->xmin;
	Stamp last = {0, PG_UINT64_MAX};
	bool last_is_visible = false;
	int count = 0;

	for (int line = FirstOffsetNumber; line <= lines; line++)
	{
		ItemId item = PageGetItemId(page, line);
		HeapTupleHeader header;
		bool is_visible = true;

		if (!ItemIdIsNormal(item))
			continue;
		header = (HeapTupleHeader) PageGetItem(page, item);
		if (unlikely(!dj_is_surely_visible(header, horizon)))
		{
			Stamp stamp = stamp_of(header);

			is_visible = last_is_visible;
			if (!is_same_stamp(stamp, last))
			{
				HeapTupleData tuple = {.t_len = ItemIdGetLength(item),
									   .t_tableOid = RelationGetRelid(table),
									   .t_data = header};

				ItemPointerSet(&tuple.t_self, block, line);
				is_visible =
					HeapTupleSatisfiesVisibility(&tuple, snapshot, buffer);
				if (is_same_stamp(stamp, stamp_of(header)))
				{
					last = stamp;
					last_is_visible = is_visible;
				}
			}
		}
		visible[count] = (OffsetNumber) line;
		count += is_visible;
	}
	return count;
}

int
dj_list_rows(Relation table, Buffer buffer, BlockNumber block,
			 Snapshot snapshot, OffsetNumber *visible)
{
	Page page = BufferGetPage(buffer);
	const ItemIdData *items = PageGetItemId(page, FirstOffsetNumber);
	bool is_marked;
	int lines;
	int count;

	heap_page_prune_opt(table, buffer);
	LockBuffer(buffer, BUFFER_LOCK_SHARE);

	/* Only a damaged page has more. */
	lines = Min((int) PageGetMaxOffsetNumber(page), MaxHeapTuplesPerPage);

	/* The primary's mark says nothing about a standby's snapshots. */
	is_marked = PageIsAllVisible(page) && !snapshot->takenDuringRecovery;
	if (!has_gaps(items, lines) &&
		(is_marked || are_surely_visible(page, lines, snapshot->xmin)))
		count = list_all_lines(lines, visible);
	else if (is_marked)
		count = list_normal_lines(items, lines, visible);
	else
		count =
			list_visible_lines(table, buffer, block, snapshot, lines, visible);
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	return count;
}
