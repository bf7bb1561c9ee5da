/*
 * pipeline.c
 *		A source, some stages and a sink, run by one kernel.
 */
#include "postgres.h"

#include "pipeline/pipeline.h"

void
dj_pipeline_add_stage(DjPipeline *pipeline, const DjStageMethods *methods,
					  PlanState *node, void *state, DjStageForm form)
{
	int index = 0;

	if (form == DJ_STAGE_SILENT && node->instrument == NULL)
		return;
	for (int i = 0; i < pipeline->num_stages; i++)
		index += pipeline->stages[i].form != DJ_STAGE_SILENT;
	pipeline->stages =
		pipeline->stages
			? repalloc(pipeline->stages,
					   (pipeline->num_stages + 1) * sizeof(DjStage))
			: dj_query_alloc(pipeline->site.query, sizeof(DjStage));
	pipeline->stages[pipeline->num_stages++] =
		(DjStage) {methods, node, state, form, index};
	pipeline->num_selects += form == DJ_STAGE_SELECTS;
	pipeline->num_coded += form != DJ_STAGE_SILENT;
	pipeline->is_instrumented |= node->instrument != NULL;
}

/* Returns whether the frame would serve another partition as well. */
static bool
write_script(DjPipeline *pipeline, DjScript *script, int never_ahead)
{
	DjSink *sink = pipeline->sink;
	bool is_common;

	pipeline->num_stages = pipeline->num_selects = pipeline->num_coded = 0;
	dj_script_init(script, pipeline->site.query, never_ahead);
	dj_script_section(script, "stages");
	pipeline->methods->describe(pipeline, script);
	if (pipeline->hint != NULL)
		pipeline->hint->describe(pipeline->hint, pipeline, script);
	for (DjNode *node = pipeline->is_stored || sink == NULL
							? NULL
							: dj_node_of(pipeline->source)->next;
		 node != NULL; node = node->next)
		node->passage(pipeline, script, node->state);
	dj_script_close(script);
	if (pipeline->num_coded > DJ_MAX_STAGES)
		dj_script_refuse(script, "too many nodes in one pipeline");
	is_common = !(script->flags & DJ_TREE_CALLS) && script->num_addresses == 0;

	script->is_ahead = false;
	dj_script_section(script, "sink");
	if (sink != NULL)
	{
		/* What a sink prepares lasts for the query. */
		MemoryContext old =
			MemoryContextSwitchTo(pipeline->source->state->es_query_cxt);

		if (sink->methods->prepare != NULL && !sink->is_prepared)
			sink->methods->prepare(sink);
		sink->is_prepared = true;
		MemoryContextSwitchTo(old);
		sink->methods->describe(sink, script);
		if (sink->runs_user_code)
			dj_script_runs_user_code(script);

		/* Preparing may have made it another kind of sink. */
		pipeline->site.kind = sink->kind;
		pipeline->site.node = sink->node;
	}
	else
	{
		dj_script_open(script, "selection");
		dj_script_close(script);
	}
	dj_script_close(script);
	return is_common;
}

static void
make_frame(DjPipeline *pipeline, const DjScript *script, bool is_common)
{
	DjQuery *query = pipeline->site.query;
	const DjPipeline *other = pipeline->sink ? pipeline->sink->latest : NULL;

	if (is_common && other != NULL && other->program == pipeline->program)
		pipeline->frame = other->frame;
	else
	{
		pipeline->frame = dj_instantiate(query, pipeline->program,
										 script->origins, script->addresses);
		pipeline->frame->base.run = dj_query_alloc(
			query, offsetof(DJRun, stages) +
					   pipeline->num_coded * sizeof(DJStageRun));

		/* The server's transition functions may be a user's. */
		if (pipeline->sink != NULL && pipeline->sink->runs_user_code)
		{
			pipeline->frame->may_change_time_zone = true;
			dj_frame_renew_constants(pipeline->frame);
		}
	}
	if (pipeline->sink != NULL && pipeline->is_paged)
		pipeline->sink->latest = pipeline;
}

/* Timed nodes all have stages, but a source of single rows works outside. */
static void
list_fused_nodes(DjPipeline *pipeline)
{
	DjSite *site = &pipeline->site;

	for (int i = 0; i < pipeline->num_stages; i++)
	{
		PlanState *node = pipeline->stages[i].node;

		if (node != site->node &&
			(node != pipeline->source || pipeline->is_paged))
			site->fused = list_append_unique_ptr(site->fused, node);
	}
}

static const char *
lower_pipeline(DjSite *site, StringInfo description)
{
	DjPipeline *pipeline = (DjPipeline *) site;
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext scratch = AllocSetContextCreate(caller, "deformjit script",
												  ALLOCSET_DEFAULT_SIZES);
	DjScript script;
	const char *refusal;
	bool is_common;

	MemoryContextSwitchTo(scratch);
	is_common = write_script(pipeline, &script, 0);

	/* An earlier row's call could change the zone that a later row is due. */
	if ((script.ahead_flags & DJ_TREE_USES_TIME_ZONE) &&
		pipeline->sink != NULL &&
		((script.flags & DJ_TREE_USER_CODE) || pipeline->sink->runs_user_code))
		is_common = write_script(pipeline, &script, DJ_TREE_USES_TIME_ZONE);
	if (script.refusal == NULL)
		pipeline->program = dj_script_finish(&script);
	MemoryContextSwitchTo(caller);

	refusal =
		script.refusal ? pstrdup(script.refusal) : pipeline->program->refusal;
	if (site->reason != NULL)
		site->reason = pstrdup(site->reason);
	if (refusal == NULL)
	{
		appendBinaryStringInfo(description, pipeline->program->description,
							   pipeline->program->length);
		make_frame(pipeline, &script, is_common);
		if (pipeline->is_instrumented && pipeline->sink != NULL)
			list_fused_nodes(pipeline);
	}
	MemoryContextDelete(scratch);
	return refusal;
}

/* Without a sink, it selects the rows that the source returns. */
DjPipeline *
dj_pipeline_create(const DjSourceMethods *methods, PlanState *source,
				   DjSink *sink, DjHint *hint)
{
	DjQuery *query = (DjQuery *) source->state->es_jit;
	DjPipeline *pipeline = dj_query_keep(query, sizeof(DjPipeline));

	pipeline->methods = methods;
	pipeline->source = source;
	pipeline->sink = sink;
	pipeline->hint = hint;
	pipeline->weight = 1;
	dj_site_init(&pipeline->site, query, sink ? sink->kind : DJ_KIND_SCAN,
				 sink	? sink->node
				 : hint ? hint->node
						: source,
				 lower_pipeline);
	return pipeline;
}

/* The entries of a list whose rows come before "row". */
static int
count_before(const uint32 *list, int length, int row)
{
	int low = 0;

	while (low < length)
	{
		int middle = (low + length) / 2;

		if ((int) (list[middle] >> DJ_ROW_SHIFT) < row)
			low = middle + 1;
		else
			length = middle;
	}
	return low;
}

/* Accounts for rows, up to but not "to", that the source will not return. */
void
dj_pipeline_count(DjPipeline *pipeline, const DJPage *page, int from, int to)
{
	DJRun *run = pipeline->frame->base.run;
	uint64 rows = to - from;

	for (int i = 0; i < pipeline->num_stages; i++)
	{
		DjStage *stage = &pipeline->stages[i];
		DJStageRun *counts = &run->stages[stage->index];
		uint64 left = rows;

		if (stage->form == DJ_STAGE_SELECTS)
		{
			const uint32 *list = page->selection + (stage->index + 1) %
													   pipeline->num_selects *
													   run->stride;

			left = count_before(list, (int) counts->rows, to) -
				   count_before(list, (int) counts->rows, from);
		}
		else if (stage->form == DJ_STAGE_COUNTS)
		{
			left = counts->rows;
			counts->rows = 0;
		}
		if (stage->node->instrument != NULL && stage->methods->count != NULL)
			stage->methods->count(stage, rows, left);
		rows = left;
	}
}

static void
count_output(DjStage *stage, uint64 entered, uint64 left)
{
	stage->node->instrument->tuplecount += (double) left;
}

/* Ends the stages of a node: the rows that get here are its output. */
void
dj_pipeline_add_output(DjPipeline *pipeline, PlanState *node)
{
	static const DjStageMethods methods = {NULL, count_output};

	dj_pipeline_add_stage(pipeline, &methods, node, NULL, DJ_STAGE_SILENT);
}
