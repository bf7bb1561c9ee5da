/*
 * buffers.c
 *		Finding a block's buffer without the server's hash table.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "pgstat.h"
#include "port/pg_bitutils.h"
#include "utils/hsearch.h"

#include "server/buffers.h"

/* Four bytes each, and only those of blocks that were read take up memory. */
#define MAX_GUESSES (1 << 20)
#define MIN_RANGE 64

/* Blocks that were read together tend to lie together. */
#define NEIGHBOURS 16

/* Processes that read at the same time take free buffers in turn. */
#define MAX_GAP 12

#if PG_VERSION_NUM >= 160000
#define file_of(relation) ((relation)->rd_locator)
typedef RelFileLocator FileName;
#else
#define file_of(relation) ((relation)->rd_node)
#define InitBufferTag(tag, file, fork, block)                                 \
	INIT_BUFFERTAG(*(tag), *(file), fork, block)
typedef RelFileNode FileName;
#endif

StaticAssertDecl(sizeof(BufferTag) == 5 * sizeof(uint32),
				 "a buffer's tag has changed, and may have padding");

/* A file's part of the guesses.  Parts that overlap only guess wrong. */
typedef struct Range
{
	FileName file;
	uint32 first;
} Range;

static Buffer *guesses;
static uint32 num_guesses;
static HTAB *ranges;
static uint64 num_assigned;

static uint32
find_range(Relation relation)
{
	HASHCTL control = {.keysize = sizeof(FileName),
					   .entrysize = sizeof(Range)};
	Range *range =
		ranges ? hash_search(ranges, &file_of(relation), HASH_FIND, NULL)
			   : NULL;
	uint64 blocks;

	if (range != NULL)
		return range->first;

	blocks = RelationGetNumberOfBlocks(relation);
	if (ranges == NULL || num_assigned >= 2 * (uint64) num_guesses)
	{
		hash_destroy(ranges);
		ranges = NULL;
		num_assigned = 0;
		ranges = hash_create("deformjit buffers", 16, &control,
							 HASH_ELEM | HASH_BLOBS);
	}
	range = hash_search(ranges, &file_of(relation), HASH_ENTER, NULL);
	range->first = (uint32) num_assigned;
	num_assigned += TYPEALIGN(
		MIN_RANGE, Min(blocks + blocks / 8 + 1, (uint64) num_guesses));
	return range->first;
}

void
dj_buffers_init(DjBuffers *buffers, Relation relation)
{
	static Buffer no_guess = InvalidBuffer;

	*buffers = (DjBuffers) {.relation = relation, .guesses = &no_guess};
	if (guesses == NULL)
	{
		num_guesses = pg_nextpower2_32(
			Min(2 * (uint32) Max(NBuffers, MIN_RANGE), MAX_GUESSES));
		guesses = calloc(num_guesses, sizeof(Buffer));
	}

	/* Maintenance is charged for each buffer, and only the server does that.
	 */
	if (guesses == NULL || RelationUsesLocalBuffers(relation) ||
		VacuumCostActive)
		return;
	InitBufferTag(&buffers->tag, &file_of(relation), MAIN_FORKNUM, 0);
	buffers->first = find_range(relation);
	buffers->guesses = guesses;
	buffers->mask = num_guesses - 1;
	buffers->is_shared = true;
}

/* A parallel worker is a new process, and remembers nothing. */
Buffer
dj_guess_near(const DjBuffers *buffers, Buffer previous, BlockNumber block)
{
	Buffer *guess = dj_guess_of(buffers, block);
	Buffer last = Min(previous + MAX_GAP, NBuffers);

	if (!buffers->is_shared ||
		(*guess != InvalidBuffer && dj_seems_to_hold(buffers, *guess, block)))
		return *guess;
	for (Buffer buffer = previous + 2; buffer <= last; buffer++)
		if (dj_seems_to_hold(buffers, buffer, block))
			return *guess = buffer;
	return *guess;
}

/* At the end of a pass. */
void
dj_report_reads(DjBuffers *buffers)
{
	if (buffers->reads > 0)
		elog(DEBUG2,
			 "deformjit read " UINT64_FORMAT " pages of \"%s\", " UINT64_FORMAT
			 " of them where it guessed",
			 buffers->reads, RelationGetRelationName(buffers->relation),
			 buffers->right_guesses);
	buffers->reads = buffers->right_guesses = 0;
}

/* ReadRecentBuffer leaves this out, and the page would soon be evicted. */
static inline void
count_use(Buffer buffer, BufferAccessStrategy strategy)
{
	BufferDesc *header = GetBufferDescriptor(buffer - 1);
	uint32 limit = strategy ? 1 : BM_MAX_USAGE_COUNT;
	uint32 state = pg_atomic_read_u32(&header->state);

	while (BUF_STATE_GET_USAGECOUNT(state) < limit && !(state & BM_LOCKED))
		if (pg_atomic_compare_exchange_u32(&header->state, &state,
										   state + BUF_USAGECOUNT_ONE))
			break;
}

/* So it does these, though not EXPLAIN's count. */
static inline void
count_hit(Relation relation, BufferAccessStrategy strategy)
{
	pgstat_count_buffer_read(relation);
	pgstat_count_buffer_hit(relation);
#if PG_VERSION_NUM >= 180000
	pgstat_count_io_op(IOOBJECT_RELATION, IOContextForStrategy(strategy),
					   IOOP_HIT, 1, 0);
#elif PG_VERSION_NUM >= 160000
	pgstat_count_io_op(IOOBJECT_RELATION, IOContextForStrategy(strategy),
					   IOOP_HIT);
#endif
}

/* For a block that the server has found. */
void
dj_note_read(DjBuffers *buffers, BlockNumber block, Buffer buffer)
{
	int place = (int) (block % NEIGHBOURS);
	Buffer *group = dj_guess_of(buffers, block - place);

	buffers->reads++;
	if (!buffers->is_shared)
		return;
	if (group[place] == InvalidBuffer)
		for (int i = 0; i < NEIGHBOURS; i++)
			if (group[i] == InvalidBuffer && buffer - place + i >= 1 &&
				buffer - place + i <= NBuffers)
				group[i] = buffer - place + i;
	group[place] = buffer;
}

Buffer
dj_read_buffer(DjBuffers *buffers, BlockNumber block, Buffer guess,
			   BufferAccessStrategy strategy)
{
	Relation relation = buffers->relation;
	Buffer buffer;

	/* The first test keeps us from locking other blocks' headers. */
	if (guess != InvalidBuffer && dj_seems_to_hold(buffers, guess, block) &&
		ReadRecentBuffer(file_of(relation), MAIN_FORKNUM, block, guess))
	{
		count_use(guess, strategy);
		count_hit(relation, strategy);
		buffers->reads++;
		buffers->right_guesses++;
		return guess;
	}

	buffer = ReadBufferExtended(relation, MAIN_FORKNUM, block, RBM_NORMAL,
								strategy);
	dj_note_read(buffers, block, buffer);
	return buffer;
}
