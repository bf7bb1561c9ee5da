/*
 * build.c
 *		The sink that fills a hash join's table.
 *
 * The kernel hashes a row and lists its columns, and the server's own function
 * inserts it.  So the table grows, splits into batches and is shared as
 * without us, provided that each tuple has the size that it would have had.
 */
#include "postgres.h"

#include "pipeline/hashes.h"
#include "server/hashjoin.h"
#include "server/tuples.h"
#include "sink/build.h"

typedef struct Build
{
	DjSink sink;
	DJBuild base;
	HashJoinState *join;
	HashJoinTable table;
	DjTupleMaker maker;
} Build;

static void
insert(DJBuild *base, uint64_t hash)
{
	Build *build = (Build *) ((char *) base - offsetof(Build, base));
	MemoryContext old;

	if (hash != DJ_NO_HASH)
		dj_make_tuple(&build->maker);

	/* It may open a batch's file. */
	old = MemoryContextSwitchTo(build->sink.node->state->es_query_cxt);
	dj_insert_partner(build->table,
					  hash != DJ_NO_HASH ? build->maker.slot : NULL,
					  (uint32) hash);
	MemoryContextSwitchTo(old);
}

static void
prepare(DjSink *sink)
{
	Build *build = (Build *) sink;

	dj_tuple_maker_init(&build->maker, sink->node->state,
						ExecGetResultType(sink->node));
	build->base = (DJBuild) {(DJDatum *) build->maker.values,
							 build->maker.isnull, insert};
}

/*
 * The server copies a row that no node has projected.  A table's may lack its
 * last columns, which a bitmap of one byte hides, or have been stored with
 * long headers.
 */
static bool
is_formed_alike(const DjScript *script, const Build *build)
{
	TupleDesc desc = build->maker.desc;
	PlanState *maker =
		script->reads_pages ? script->maker : outerPlanState(build->sink.node);
	bool is_fixed;

	if (script->columns != NULL)
		return true;
	if (maker != NULL)
		return ExecGetResultSlotOps(maker, &is_fixed) == &TTSOpsVirtual &&
			   is_fixed;
	for (int i = 0; i < desc->natts; i++)
		if (TupleDescAttr(script->row, i)->attstorage == TYPSTORAGE_PLAIN &&
			TupleDescAttr(desc, i)->attstorage != TYPSTORAGE_PLAIN)
			return false;
	return desc->natts <= BITS_PER_BYTE;
}

static void
describe(DjSink *sink, DjScript *script)
{
	Build *build = (Build *) sink;

	if (!is_formed_alike(script, build))
		dj_script_refuse(script, "its rows are copied as they are stored");
	dj_script_open(script, "build");
	if (build->join->hj_NullOuterTupleSlot != NULL)
	{
		dj_script_open(script, "keeps-nulls");
		dj_script_close(script);
	}
	dj_describe_keys(script, build->join, sink->node);
	dj_script_open(script, "row");
	for (int column = 1; column <= build->maker.desc->natts; column++)
	{
		dj_script_number(script, column);
		dj_script_column(script, column);
	}
	dj_script_close(script);
	dj_script_close(script);
}

static bool
open_build(DjSink *sink, DjPipeline *pipeline)
{
	Build *build = (Build *) sink;

	/* Only the node can put a row into one of those. */
	build->table = ((HashState *) sink->node)->hashtable;
	if (build->table->skewEnabled)
	{
		dj_site_stop(&pipeline->site,
					 "the table has buckets for the most common keys");
		return false;
	}
	build->base.chains = dj_chains_of(build->table);
	pipeline->frame->base.run->sink = &build->base;
	return dj_hashes_like_server(pipeline, build->join);
}

DjSink *
dj_build_sink(HashJoinState *join)
{
	static const DjSinkMethods methods = {prepare, describe, open_build};
	PlanState *hash = innerPlanState(join);
	Build *build = palloc0(sizeof(Build));

	build->sink = (DjSink) {.methods = &methods,
							.kind = DJ_KIND_JOIN,
							.node = hash,
							.memory = hash->ps_ExprContext,
							.covers_transitions = true};
	build->join = join;
	return &build->sink;
}
