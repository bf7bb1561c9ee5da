/*
 * probe.c
 *		What every join that becomes a "probe" stage has.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "stage/join/probe.h"
#include "stage/scan.h"

/* The row's own values must last, so its partners' go elsewhere. */
static void
next_partner(DJProbe *base)
{
	DjProbe *probe = (DjProbe *) base;

	CHECK_FOR_INTERRUPTS();
	if (unlikely(probe->memory == NULL))
		probe->memory =
			AllocSetContextCreate(probe->node->ps.state->es_query_cxt,
								  "deformjit partner", ALLOCSET_DEFAULT_SIZES);
	if (CurrentMemoryContext == probe->memory)
		dj_reset_memory(probe->memory);
	else
		probe->rows_memory = MemoryContextSwitchTo(probe->memory);
}

static void
end_partners(DJProbe *base)
{
	dj_reset_memory(MemoryContextSwitchTo(((DjProbe *) base)->rows_memory));
}

void
dj_probe_init(DjProbe *probe, JoinState *node)
{
	probe->node = node;
	probe->base.next_partner = next_partner;
	probe->base.end_partners = end_partners;
}

void
dj_probe_open(DjProbe *probe, const DjStage *stage, DjPipeline *pipeline)
{
	PlanState *node = &probe->node->ps;

	pipeline->frame->base.run->stages[stage->index].state = probe;
	if (pipeline->site.node == node)
	{
		probe->base.rows = &probe->uncounted;
		return;
	}
	if (unlikely(probe->site == NULL))
	{
		probe->site = dj_query_alloc(pipeline->site.query, sizeof(DjSite));
		dj_site_init(probe->site, pipeline->site.query, DJ_KIND_JOIN, node,
					 NULL);
		dj_site_stop(probe->site, "a stage in the kernel of a later node");
	}
	probe->base.rows = &probe->site->rows;
}

void
dj_probe_count(DjStage *stage, uint64 entered, uint64 left)
{
	DJProbe *probe = stage->state;

	stage->node->instrument->nfiltered1 += (double) probe->rejected;
	probe->rejected = 0;
}

static void
count_filtered(DjStage *stage, uint64 entered, uint64 left)
{
	stage->node->instrument->nfiltered2 += (double) (entered - left);
}

void
dj_describe_flag(DjScript *script, const char *word, bool is_set)
{
	if (!is_set)
		return;
	dj_script_open(script, word);
	dj_script_close(script);
}

void
dj_describe_clauses(DjScript *script, const char *word, PlanState *node,
					ExprState *interpreter, List *clauses)
{
	ListCell *cell;

	if (clauses == NIL)
		return;
	dj_script_enter(script, interpreter, node->ps_ExprContext);
	dj_script_open(script, word);
	foreach (cell, clauses)
		dj_script_expr(script, lfirst(cell));
	dj_script_close(script);
}

void
dj_finish_probe(DjPipeline *pipeline, DjScript *script, JoinState *node)
{
	static const DjStageMethods filter = {NULL, count_filtered};
	PlanState *state = &node->ps;

	dj_describe_clauses(script, "where", state, node->joinqual,
						((Join *) state->plan)->joinqual);
	dj_script_close(script);
	if (state->plan->qual != NIL)
		dj_pipeline_add_stage(pipeline, &filter, state, NULL, DJ_STAGE_COUNTS);
	dj_describe_clauses(script, "filter", state, state->qual,
						state->plan->qual);
	dj_describe_projection(pipeline, script, state);
}
