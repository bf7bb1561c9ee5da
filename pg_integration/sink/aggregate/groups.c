/*
 * groups.c
 *		The groups that aggregate kernels know.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "server/compat.h"
#include "sink/aggregate/groups.h"
#include "sink/aggregate/sums.h"

#define INITIAL_BUCKET_BITS 8

/*
 * Each collision is a mispredicted branch, so small tables are kept sparse.
 * Once they outgrow the CPU's caches, their size matters more.
 */
#define SPARSE_UP_TO_BITS 15
#define SPARSE_FACTOR 8

static DJKey *
keys_of(DJGroup *group)
{
	return (DJKey *) (group + 1);
}

static bool
is_hashed(const DjGroups *groups)
{
	return groups->node->aggstrategy == AGG_HASHED;
}

void
dj_groups_init(DjGroups *groups, AggState *node)
{
	const Agg *plan = (const Agg *) node->ss.ps.plan;

	groups->node = node;
	groups->num_keys = plan->numCols;
}

static void
merge_group(DjGroups *groups, DJGroup *group)
{
	AggState *node = groups->node;
	const char *sums = (const char *) (keys_of(group) + groups->num_keys);

	for (uint32 i = 0; i < groups->layout->header->sum_count; i++)
	{
		const DJSumLayout *layout = &groups->layout->sums[i];

		dj_merge_sum(node, layout, (const DJSum *) (sums + layout->offset),
					 &group->transitions[layout->accumulator]);
	}
	ResetExprContext(node->tmpcontext);
}

static void
merge_all(DjGroups *groups)
{
	AggState *node = groups->node;
	MemoryContext old =
		MemoryContextSwitchTo(node->tmpcontext->ecxt_per_tuple_memory);

	node->curaggcontext =
		is_hashed(groups) ? node->hashcontext : node->aggcontexts[0];
	if (groups->single != NULL)
		merge_group(groups, groups->single);
	for (uint64 i = 0;
		 groups->buckets && i < UINT64CONST(1) << groups->bucket_bits; i++)
	{
		CHECK_FOR_INTERRUPTS();
		for (DJGroup *group = groups->buckets[i]; group; group = group->next)
			merge_group(groups, group);
	}
	MemoryContextSwitchTo(old);
}

/* Gives the server all that it lacks, and forgets every group. */
void
dj_groups_flush(DjGroups *groups)
{
	if (groups->layout == NULL)
		return;
	if (groups->layout->header->sum_count > 0)
		merge_all(groups);
	MemoryContextReset(groups->context);
	groups->layout = NULL;
	groups->single = groups->pending = NULL;
	groups->buckets = NULL;
	groups->count = 0;
}

static void
link_group(DjGroups *groups, DJGroup *group)
{
	DJGroup **bucket =
		&groups->buckets[group->hash >> (64 - groups->bucket_bits)];

	group->next = *bucket;
	*bucket = group;
}

static void
resize(DjGroups *groups, int bits)
{
	DJGroup **old = groups->buckets;
	uint64 old_size = old ? UINT64CONST(1) << groups->bucket_bits : 0;

	groups->buckets =
		MemoryContextAllocExtended(groups->context, sizeof(DJGroup *) << bits,
								   MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	groups->bucket_bits = bits;
	for (uint64 i = 0; i < old_size; i++)
	{
		for (DJGroup *group = old[i], *next; group != NULL; group = next)
		{
			next = group->next;
			link_group(groups, group);
		}
	}
	if (old != NULL)
		pfree(old);
}

static DJGroup *
allocate_group(DjGroups *groups)
{
	uint32 sums = groups->layout->header->sum_count;

	return MemoryContextAllocZero(
		groups->context,
		sizeof(DJGroup) + groups->num_keys * sizeof(DJKey) +
			(sums > 0 ? dj_sum_end(&groups->layout->sums[sums - 1]) : 0));
}

/* The kernels of different partitions share groups if their sums are alike. */
void
dj_groups_adopt_layout(DjGroups *groups, const DJImage *image)
{
	const DJImage *old = groups->layout;
	uint32 count = image->header->sum_count;

	if (old != NULL &&
		(old->header->sum_count != count ||
		 memcmp(old->sums, image->sums, count * sizeof(DJSumLayout)) != 0))
		dj_groups_flush(groups);
	groups->layout = image;

	if (groups->context == NULL)
	{
		MemoryContext parent = groups->node->ss.ps.state->es_query_cxt;

		/* Small blocks, so that its size follows its contents closely. */
		groups->context = AllocSetContextCreate(parent, "deformjit groups", 0,
												ALLOCSET_DEFAULT_INITSIZE,
												(Size) 256 * 1024);
		groups->new_keys =
			MemoryContextAllocZero(parent, groups->num_keys * sizeof(DJKey));
	}
	if (is_hashed(groups) && groups->buckets == NULL)
		resize(groups, INITIAL_BUCKET_BITS);
}

/*
 * Notes the key with which a kernel has just returned DJ_NEW_GROUP.  Its bytes
 * are in the row, which does not last.
 */
void
dj_groups_propose(DjGroups *groups, const DJFrame *frame)
{
	DJGroup *group = groups->pending = allocate_group(groups);

	group->hash = frame->new_hash;
	for (int i = 0; i < groups->num_keys; i++)
	{
		DJKey key = groups->new_keys[i];

		if (key.length > (int64) sizeof(key.word))
			key.bytes = memcpy(MemoryContextAlloc(groups->context, key.length),
							   key.bytes, key.length);
		keys_of(group)[i] = key;
	}
}

/* Makes the pending group lead to the states that the server gave its row. */
void
dj_groups_confirm(DjGroups *groups, DJTransition *states)
{
	DJGroup *group = groups->pending;
	int bits = groups->bucket_bits;

	groups->pending = NULL;
	group->transitions = states;
	if (!is_hashed(groups))
	{
		groups->single = group;
		return;
	}

	link_group(groups, group);
	groups->count++;
	if (groups->count * (bits < SPARSE_UP_TO_BITS ? SPARSE_FACTOR : 1) >
		UINT64CONST(1) << bits)
		resize(groups, bits + 1);
}

/* Gives the server the rest of the current sorted group, and forgets it. */
void
dj_groups_end_single(DjGroups *groups)
{
	DJKey *keys = keys_of(groups->single);

	if (groups->layout->header->sum_count > 0)
		merge_all(groups);
	for (int i = 0; i < groups->num_keys; i++)
		if (keys[i].length > (int64) sizeof(keys[i].word))
			pfree((void *) keys[i].bytes);
	pfree(groups->single);
	groups->single = NULL;
}
