/*
 * hashjoin.c
 *		What we rely on in the server's hash joins.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "executor/nodeHash.h"
#include "executor/nodeHashjoin.h"
#include "utils/dsa.h"
#include "utils/fmgroids.h"
#include "utils/sharedtuplestore.h"

#include "server/hashjoin.h"

StaticAssertDecl(
	offsetof(HashJoinTupleData, next) == offsetof(DJPartner, next) &&
		offsetof(HashJoinTupleData, hashvalue) == offsetof(DJPartner, hash) &&
		sizeof(((HashJoinTuple) 0)->hashvalue) == sizeof(uint32) &&
		sizeof(dsa_pointer) == sizeof(DJLink) &&
		HJTUPLE_OVERHEAD - MINIMAL_TUPLE_OFFSET == DJ_PARTNER_TUPLE &&
		HEAP_TUPLE_HAS_MATCH == DJ_PARTNER_MATCHED,
	"a hash join's tuples have changed");

const char *
dj_join_word(const JoinState *join)
{
	switch (join->jointype)
	{
		case JOIN_INNER:
		case JOIN_SEMI:
			return "inner";
		case JOIN_LEFT:
			return "left";
		case JOIN_ANTI:
			return "anti";
		case JOIN_RIGHT:
			return "right";
		case JOIN_FULL:
			return "full";
#if PG_VERSION_NUM >= 160000
		case JOIN_RIGHT_ANTI:
			return "right-anti";
#endif
#if PG_VERSION_NUM >= 180000
		case JOIN_RIGHT_SEMI:
			return "right-semi";
#endif
		default:
			return NULL;
	}
}

Oid
dj_usual_hash_function(Oid function, Oid *collation)
{
	switch (function)
	{
		case F_HASHENUM:
			return F_HASHOID;
#if PG_VERSION_NUM >= 180000
		case F_HASHDATE:
			return F_HASHINT4;
		case F_TIMESTAMPTZ_HASH:
			return F_TIMESTAMP_HASH;
		case F_HASHBYTEA:
#endif
		case F_HASHVARLENA:
			*collation = C_COLLATION_OID;
			return F_HASHTEXT;
		default:
			return function;
	}
}

ExprState *
dj_key_interpreter(PlanState *node, int key)
{
#if PG_VERSION_NUM >= 180000
	return IsA(node, HashState) ? ((HashState *) node)->hash_expr
								: ((HashJoinState *) node)->hj_OuterHash;
#else
	return list_nth(IsA(node, HashState)
						? ((HashState *) node)->hashkeys
						: ((HashJoinState *) node)->hj_OuterHashKeys,
					key);
#endif
}

/* Nobody writes to shared buckets while they are probed. */
bool
dj_has_plain_buckets(const HashJoinTableData *table)
{
	return table->nbatch == 1 && !table->skewEnabled &&
		   sizeof(dsa_pointer_atomic) == sizeof(DJLink);
}

DJLink
dj_first_partner(HashJoinTable table, uint32 hash)
{
	int bucket;
	int batch;

	if (table->skewEnabled && (bucket = ExecHashGetSkewBucket(table, hash)) !=
								  INVALID_SKEW_BUCKET_NO)
		return (DJLink) table->skewBucket[bucket]->tuples;
	ExecHashGetBucketAndBatch(table, hash, &bucket, &batch);
	if (table->parallel_state != NULL)
		return dsa_pointer_atomic_read(&table->buckets.shared[bucket]);
	return batch == table->curbatch ? (DJLink) table->buckets.unshared[bucket]
									: DJ_LATER_BATCH;
}

static inline void *
follow(const HashJoinTableData *table, DJLink link)
{
	return table->parallel_state ? dsa_get_address(table->area, link)
								 : (void *) link;
}

static DJLink
first_chunk(const HashJoinTableData *table)
{
	return table->parallel_state
			   ? table->batches[table->curbatch].shared->chunks
			   : (DJLink) table->chunks;
}

/*
 * Finds what to add to each link of a shared table's present batch.  Returns
 * false unless that gives the right address for all of its memory.
 */
bool
dj_map_segments(const HashJoinTableData *table, uint64 *segments)
{
	memset(segments, 0, DJ_MAX_SEGMENTS * sizeof(uint64));
	for (DJLink link = first_chunk(table); link != 0;)
	{
		HashMemoryChunk chunk = follow(table, link);
		uint64 segment = link >> DJ_SEGMENT_SHIFT;
		uint64 distance = (uint64) chunk - link;

		if (segment >= DJ_MAX_SEGMENTS ||
			segment != (link + HASH_CHUNK_HEADER_SIZE + chunk->used) >>
						   DJ_SEGMENT_SHIFT ||
			(segments[segment] != 0 && segments[segment] != distance))
			return false;
		segments[segment] = distance;
		link = chunk->next.shared;
	}
	return true;
}

/* Sets the bit that each stored hash's low bits name, in a single batch. */
void
dj_mark_hashes(const HashJoinTableData *table, uint64 *words, uint64 mask)
{
	for (DJLink link = first_chunk(table); link != 0;)
	{
		HashMemoryChunk chunk = follow(table, link);

		for (size_t offset = 0; offset < chunk->used;)
		{
			HashJoinTuple tuple =
				(HashJoinTuple) (HASH_CHUNK_DATA(chunk) + offset);
			uint64 bit = tuple->hashvalue & mask;

			words[bit / 64] |= UINT64CONST(1) << bit % 64;
			offset +=
				MAXALIGN(HJTUPLE_OVERHEAD + HJTUPLE_MINTUPLE(tuple)->t_len);
		}
		link = chunk->next.shared;
	}
}

/*
 * For a join between two results.  Readies the probe for the present row's
 * next tuple with the same hash.  If there is none, the join is made to need a
 * row.
 */
bool
dj_resume_probe(HashJoinState *join, DJProbe *probe)
{
	DJLink link = 0;

	if (join->hj_JoinState == DJ_JOIN_SCANS_BUCKET)
	{
		Assert(join->hj_MatchedOuter);
		link = join->hj_CurTuple->next.shared;
	}
	while (link != 0)
	{
		HashJoinTuple tuple = follow(join->hj_HashTable, link);

		if (tuple->hashvalue == join->hj_CurHashValue)
			break;
		link = tuple->next.shared;
	}
	if (link == 0)
		join->hj_JoinState = DJ_JOIN_NEEDS_ROW;
	probe->start = link;
	probe->hash = join->hj_CurHashValue;
	return probe->resumes = link != 0;
}

/* In 15, a new file lies in the current memory. */
void
dj_postpone_row(HashJoinState *join, MinimalTuple row, uint32 hash)
{
	HashJoinTable table = join->hj_HashTable;
	MemoryContext old = MemoryContextSwitchTo(join->js.ps.state->es_query_cxt);
	int bucket;
	int batch;

	ExecHashGetBucketAndBatch(table, hash, &bucket, &batch);
#if PG_VERSION_NUM >= 160000
	ExecHashJoinSaveTuple(row, hash, &table->outerBatchFile[batch], table);
#else
	ExecHashJoinSaveTuple(row, hash, &table->outerBatchFile[batch]);
#endif
	MemoryContextSwitchTo(old);
}

static void
require_read(size_t read, size_t wanted)
{
	if (read != wanted)
		ereport(
			ERROR, errcode_for_file_access(),
			errmsg(
				"could not read from hash-join temporary file: read only %zu of %zu bytes",
				read, wanted));
}

/*
 * Returns the batch's next outer row, which lasts until the next call, or
 * NULL. The server then finds the end of the file as well.
 */
MinimalTuple
dj_read_postponed_row(HashJoinTable table, StringInfo buffer, uint32 *hash)
{
	BufFile *file;
	uint32 head[2]; /* the hash, and the tuple's length */
	size_t read;

	if (table->parallel_state != NULL)
		return sts_parallel_scan_next(
			table->batches[table->curbatch].outer_tuples, hash);
	file = table->outerBatchFile[table->curbatch];
	if (file == NULL || (read = BufFileRead(file, head, sizeof(head))) == 0)
		return NULL;
	require_read(read, sizeof(head));
	*hash = head[0];

	resetStringInfo(buffer);
	enlargeStringInfo(buffer, (int) head[1]);
	((MinimalTuple) buffer->data)->t_len = head[1];
	require_read(BufFileRead(file, buffer->data + sizeof(uint32),
							 head[1] - sizeof(uint32)),
				 head[1] - sizeof(uint32));
	return (MinimalTuple) buffer->data;
}

DJPartner *
dj_make_partner(MemoryContext memory, TupleTableSlot *row)
{
	bool is_copy;
	MinimalTuple tuple = ExecFetchSlotMinimalTuple(row, &is_copy);
	HashJoinTuple partner =
		MemoryContextAllocHuge(memory, HJTUPLE_OVERHEAD + tuple->t_len);

	*partner = (HashJoinTupleData) {0};
	memcpy(HJTUPLE_MINTUPLE(partner), tuple, tuple->t_len);
	if (is_copy)
		pfree(tuple);
	return (DJPartner *) partner;
}

/* What the Hash node does with a row, unless the table has skew buckets. */
void
dj_insert_partner(HashJoinTable table, TupleTableSlot *row, uint32 hash)
{
	if (table->parallel_state != NULL)
	{
		if (row != NULL)
			ExecParallelHashTableInsert(table, row, hash);
		table->partialTuples++;
	}
	else if (row != NULL)
	{
		ExecHashTableInsert(table, row, hash);
		table->totalTuples++;
	}
}
