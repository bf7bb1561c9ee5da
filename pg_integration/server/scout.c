/*
 * scout.c
 *		Fetching from memory what a btree's next search will read.
 *
 * A page may change, or become another, while it is read here.  So each value
 * is read once, and each address is forced into the page.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "port/pg_bswap.h"
#include "utils/memutils.h"

#include "server/heap.h"
#include "server/nbtree.h"
#include "server/scout.h"

/* A smaller index stays in the processor's caches. */
#define MIN_BLOCKS 256

#define MAX_COLUMNS 3
#define MAX_LEVELS 8

/* Steps of a binary search whose items are all fetched at once. */
#define STEPS_AHEAD 4

/* A scout has to find the right leaf, and a new one, in half of its tries. */
#define FIRST_TRY 64
#define MAX_CREDIT 32
#define REST 2048

/* What a search reads of this many leaves is still in the caches. */
#define RECENT_LEAVES 512

typedef struct Column
{
	int offset;
	int width;
	int key_width;
} Column;

typedef struct DjTrail
{
	DjBuffers buffers;
	BlockNumber blocks;
	int num_columns;
	Column columns[MAX_COLUMNS];
	int64 key[MAX_COLUMNS];

	BlockNumber leaf; /* of the present search, if it is a new one */
	BlockNumber recent[RECENT_LEAVES];
	int credit;
	uint64 successes;
} DjTrail;

/* Of a type that sorts as an integer, or else 0. */
static int
width_of(Oid type)
{
	switch (type)
	{
		case INT2OID:
			return 2;
		case INT4OID:
		case DATEOID:
			return 4;
		case INT8OID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return 8;
		case UUIDOID:
			return 16;
		default:
			return 0;
	}
}

/* Of a uuid, its first half. */
static inline int64
read_value(const char *place, int width)
{
	uint64 half;

	if (width == 4)
		return *(const int32 *) place;
	if (width == 2)
		return *(const int16 *) place;
	memcpy(&half, place, sizeof(half));
	return (int64) (width == 8 ? half
							   : pg_ntoh64(half) ^ (UINT64CONST(1) << 63));
}

/* The leading columns at whose values a forward scan starts. */
static void
find_columns(DjTrail *trail, Relation index, ScanKey keys, int count)
{
	int offset = sizeof(IndexTupleData);

	for (int i = 0; i < Min(count, MAX_COLUMNS); i++)
	{
		ScanKey key = &keys[i];
		Column column;

		if (key->sk_attno != i + 1 || (key->sk_flags & ~SK_ISNULL) != 0 ||
			key->sk_strategy < BTEqualStrategyNumber ||
			(index->rd_indoption[i] & INDOPTION_DESC))
			return;
		column.width = width_of(index->rd_opcintype[i]);
		column.key_width = width_of(key->sk_subtype);
		if (column.width == 0 || column.key_width == 0)
			return;
		column.offset = column.width == 16
							? offset
							: (int) TYPEALIGN(column.width, offset);
		offset = column.offset + column.width;
		trail->columns[trail->num_columns++] = column;
		if (key->sk_strategy != BTEqualStrategyNumber)
			return;
	}
}

/* Returns NULL if the scan can have no scout. */
static DjTrail *
make_trail(const DjScout *scout, IndexScanDesc scan, ScanKey keys, int count)
{
	Relation index = scan->indexRelation;
	DjTrail trail = {.credit = MAX_CREDIT};

	if (RelationUsesLocalBuffers(index) || !dj_btree_is_as_known(index))
		return NULL;
	find_columns(&trail, index, keys, count);
	if (trail.num_columns == 0)
		return NULL;
	trail.blocks = RelationGetNumberOfBlocks(index);
	if (trail.blocks < MIN_BLOCKS && !scout->is_eager)
		return NULL;
	dj_buffers_init(&trail.buffers, index);
	if (!trail.buffers.is_shared)
		return NULL;
	return memcpy(
		MemoryContextAlloc(GetMemoryChunkContext(scan), sizeof(trail)), &trail,
		sizeof(trail));
}

static bool
set_key(DjTrail *trail, ScanKey keys)
{
	for (int i = 0; i < trail->num_columns; i++)
	{
		Datum value = keys[i].sk_argument;
		int width = trail->columns[i].key_width;

		if (keys[i].sk_flags & SK_ISNULL)
			return false;
		trail->key[i] = width == 16 ? read_value(DatumGetPointer(value), width)
						: width == 8 ? DatumGetInt64(value)
						: width == 4 ? DatumGetInt32(value)
									 : DatumGetInt16(value);
	}
	return true;
}

/* "line" must be at most MaxIndexTuplesPerPage + 1. */
static inline const char *
item_at(const char *page, int line)
{
	ItemIdData id =
		((const volatile PageHeaderData *) page)->pd_linp[line - 1];

	return page + Min(MAXALIGN_DOWN(id.lp_off), BLCKSZ - MAXIMUM_ALIGNOF);
}

/* A pivot's columns that were cut off are below any value. */
static inline bool
key_follows(const DjTrail *trail, const char *page, int line)
{
	const char *item = item_at(page, line);
	IndexTupleData header;
	int columns = trail->num_columns;

	memcpy(&header, item, sizeof(header));
	if (IndexTupleHasNulls(&header))
		return false;
	if (BTreeTupleIsPivot(&header))
		columns = Min(columns, header.t_tid.ip_posid & BT_OFFSET_MASK);
	for (int i = 0; i < columns; i++)
	{
		const Column *column = &trail->columns[i];
		int64 value;

		if (item + column->offset + column->width > page + BLCKSZ)
			return false;
		value = read_value(item + column->offset, column->width);
		if (value != trail->key[i])
			return value < trail->key[i];
	}
	return columns < trail->num_columns;
}

/* The items that a binary search may look at in its next steps. */
static void
prefetch_steps(const char *page, int low, int high, int steps)
{
	for (; low < high && steps > 0; steps--)
	{
		int middle = low + (high - low) / 2;

		__builtin_prefetch(item_at(page, middle));
		prefetch_steps(page, low, middle, steps - 1);
		low = middle + 1;
	}
}

/* The first line that the key does not follow, by the server's own steps. */
static pg_attribute_always_inline int
search_page(const DjTrail *trail, const char *page, int level)
{
	const volatile BTPageOpaqueData *opaque =
		(const BTPageOpaqueData *) (page + BLCKSZ -
									MAXALIGN(sizeof(BTPageOpaqueData)));
	int lower = ((const volatile PageHeaderData *) page)->pd_lower;
	int lines =
		(lower - (int) SizeOfPageHeaderData) / (int) sizeof(ItemIdData);
	int low = P_FIRSTDATAKEY(opaque);
	int high = Min(lines, MaxIndexTuplesPerPage) + 1;
	int first = low;

	__builtin_prefetch(item_at(page, P_HIKEY));
	for (int step = 0; low < high; step++)
	{
		int middle = low + (high - low) / 2;

		if (level == 0 && step % STEPS_AHEAD == 0)
			prefetch_steps(page, low, high, STEPS_AHEAD);

		/* An inner page's first item stands for minus infinity. */
		if ((level > 0 && middle == first) || key_follows(trail, page, middle))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Returns NULL if the block is in no buffer.  It is then asked for. */
static inline const char *
locate(DjTrail *trail, BlockNumber block)
{
	Buffer *guess = dj_guess_of(&trail->buffers, block);

	if (*guess == InvalidBuffer ||
		!dj_seems_to_hold(&trail->buffers, *guess, block))
		*guess = PrefetchBuffer(trail->buffers.relation, MAIN_FORKNUM, block)
					 .recent_buffer;
	return *guess == InvalidBuffer ? NULL : dj_shared_page(*guess);
}

/* Returns P_NONE if the way is not in shared buffers. */
static BlockNumber
find_leaf(DjTrail *trail)
{
	const BTMetaPageData *meta = trail->buffers.relation->rd_amcache;
	BlockNumber block;

	if (meta == NULL || meta->btm_fastlevel > MAX_LEVELS)
		return P_NONE;
	block = meta->btm_fastroot;
	for (int level = (int) meta->btm_fastlevel;
		 level > 0 && block < trail->blocks; level--)
	{
		const char *page = locate(trail, block);
		ItemPointerData link;

		if (page == NULL)
			return P_NONE;
		memcpy(&link,
			   item_at(page, Max(search_page(trail, page, level) - 1, 1)),
			   sizeof(link));
		pg_compiler_barrier();
		block = ItemPointerGetBlockNumberNoCheck(&link);
	}
	return block < trail->blocks ? block : P_NONE;
}

/* The line pointers of most leaves. */
static inline void
prefetch_leaf(const char *page)
{
	dj_prefetch_bytes(page, BLCKSZ / 5);
}

/* The first match's page arrives while the server searches. */
static void
prefetch_match(const char *leaf, int line, const DjBuffers *table)
{
	const char *item = item_at(leaf, line);
	IndexTupleData header;
	ItemPointerData tid;
	const char *page;

	memcpy(&header, item, sizeof(header));
	pg_compiler_barrier();
	if (BTreeTupleIsPosting(&header))
		item += Min(ItemPointerGetBlockNumberNoCheck(&header.t_tid),
					(Size) (leaf + BLCKSZ - item) - sizeof(tid));
	memcpy(&tid, item, sizeof(tid));
	page = dj_prefetch_block(table, ItemPointerGetBlockNumberNoCheck(&tid));
	if (page != NULL)
		dj_prefetch_line(page, tid.ip_posid);
}

static void
visit_leaf(DjTrail *trail, BlockNumber block, const DjBuffers *table)
{
	const char *guess = dj_prefetch_block(&trail->buffers, block);
	const char *page;
	int line;

	if (guess != NULL)
		prefetch_leaf(guess);
	if ((page = locate(trail, block)) == NULL)
		return;
	if (page != guess)
		prefetch_leaf(page);
	line = search_page(trail, page, 0);
	if (table != NULL)
		prefetch_match(page, line, table);
	trail->leaf = block;
}

void
dj_scout_search(DjScout *scout, IndexScanDesc scan, ScanKey keys, int count,
				const DjBuffers *table)
{
	DjTrail *trail = scout->trail;
	BlockNumber block;

	if (++scout->searches < (scout->is_eager ? 1 : FIRST_TRY))
		return;
	if (unlikely(trail == NULL) &&
		(trail = scout->trail = make_trail(scout, scan, keys, count)) == NULL)
	{
		scout->searches = PG_INT64_MIN;
		return;
	}

	trail->leaf = P_NONE;
	if (--trail->credit < 0 && !scout->is_eager)
	{
		trail->credit = MAX_CREDIT;
		scout->searches = -REST;
	}
	else if (set_key(trail, keys) && (block = find_leaf(trail)) != P_NONE &&
			 trail->recent[block % RECENT_LEAVES] != block)
	{
		trail->recent[block % RECENT_LEAVES] = block;
		visit_leaf(trail, block, table);
	}
}

void
dj_scout_review(DjScout *scout, IndexScanDesc scan)
{
	DjTrail *trail = scout->trail;
	BlockNumber found;

	if (trail == NULL || trail->leaf == P_NONE)
		return;

	/* Without a match, nothing says where the search ended. */
	found = ((BTScanOpaque) scan->opaque)->currPos.currPage;
	if (found == trail->leaf || found == InvalidBlockNumber)
		trail->credit = Min(trail->credit + 2, MAX_CREDIT);
	if (found == trail->leaf && unlikely(++trail->successes == MAX_CREDIT))
		elog(DEBUG2, "deformjit finds the leaves of \"%s\" ahead",
			 RelationGetRelationName(scan->indexRelation));
	trail->leaf = P_NONE;
}
