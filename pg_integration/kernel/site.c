/*
 * site.c
 *		A place in a query where a kernel may run.
 */
#include "postgres.h"

#include "code/debugging.h"
#include "kernel/site.h"

/* A look costs a system call, which is about 1% of this many rows. */
#define MAX_INTERVAL 16384

/* Enough to tell a bad fit from a few odd pages. */
#define HAND_BACKS_TOLERATED 2000

static void
credit_shape(DjSite *site)
{
	site->shape->interpreted_rows += site->interval - site->countdown;
}

static void
release_sites(void *list)
{
	for (DjSite *site = ((DjSiteList *) list)->first; site; site = site->next)
	{
		DjStats *stats = &dj_stats[site->kind];

		stats->rows += site->rows;
		stats->pages += site->pages;
		stats->handed_back += site->handed_back;
		if (site->state == DJ_SITE_WAITING)
			credit_shape(site);
		if (site->shape != NULL)
			dj_shape_unpin(site->shape);
	}
}

/* The site must be zeroed, and in the query's memory. */
void
dj_site_init(DjSite *site, DjQuery *query, DjKind kind, PlanState *node,
			 DjLowerCallback lower)
{
	DjSiteList *list = query->sites;

	if (list == NULL)
	{
		list = query->sites = dj_query_alloc(query, sizeof(DjSiteList));
		list->last = &list->first;
		list->release = (MemoryContextCallback) {release_sites, list, NULL};
		MemoryContextRegisterResetCallback(query->estate->es_query_cxt,
										   &list->release);
	}
	*list->last = site;
	list->last = &site->next;

	site->kind = kind;
	site->query = query;
	site->node = node;
	site->lower = lower;
	site->interval = site->countdown = query->eager ? 1 : dj_lookup_rows;
}

void
dj_site_stop(DjSite *site, const char *reason)
{
	site->state = DJ_SITE_STOPPED;
	site->countdown = PG_INT64_MAX;
	site->reason = reason;
}

/* Counts rows that are already in "rows", and may stop the site. */
void
dj_site_hand_back(DjSite *site, int rows)
{
	site->handed_back += rows;
	if (site->handed_back > HAND_BACKS_TOLERATED &&
		site->handed_back > site->rows / 2)
		dj_site_stop(site, "dropped, because it handed back most rows");
}

/*
 * While a wider kernel is on its way, this one is not worth compiling.  Once
 * that runs, this one must earn its place on the rows that are left to it.
 */
static bool
must_yield(DjSite *site)
{
	bool was_postponed = site->postponed;

	if (site->covered_by == NULL || site->covered_by->state == DJ_SITE_STOPPED)
		return false;
	site->postponed = site->covered_by->state == DJ_SITE_RUNNING;
	return !(was_postponed && site->postponed);
}

static void
describe(DjSite *site)
{
	MemoryContext old =
		MemoryContextSwitchTo(site->query->estate->es_query_cxt);
	StringInfoData description;
	const char *refusal;

	initStringInfo(&description);
	refusal = site->lower(site, &description);
	if (refusal == NULL)
	{
		site->shape =
			dj_shape_acquire(site->kind, description.data, description.len);
		if (site->shape == NULL)
			refusal = "another kernel has the same hash";
	}
	if (refusal == NULL)
		site->state = DJ_SITE_WAITING;
	else
		dj_site_stop(site, refusal);
	pfree(description.data);
	MemoryContextSwitchTo(old);
}

static void
poll_shape(DjSite *site)
{
	DjShape *shape = site->shape;
	int64 unpaid;

	credit_shape(site);
	site->interval = Min(2 * site->interval, MAX_INTERVAL);

	/* Look as soon as compiling is paid for: the session may not last. */
	unpaid = dj_compile_rows - (int64) shape->interpreted_rows;
	if (unpaid > 0)
		site->interval = Min(site->interval, unpaid);
	site->countdown = site->interval;
	if (dj_shape_poll(shape, site->query->eager))
	{
		if (!shape->requested)
			dj_stats[site->kind].cache_hits++;
		shape->requested = false;
		site->image = &shape->image;
		site->state = DJ_SITE_RUNNING;
		site->query->base.instr.created_functions++;
		dj_announce_kernel(shape);
	}
	else if (shape->failure != NULL)
		dj_site_stop(site,
					 MemoryContextStrdup(site->query->estate->es_query_cxt,
										 shape->failure));
}

/* Runs a step, and adds its time to one of EXPLAIN's figures. */
static void
timed(void (*step)(DjSite *), DjSite *site, instr_time *total)
{
	instr_time start;
	instr_time end;

	INSTR_TIME_SET_CURRENT(start);
	step(site);
	INSTR_TIME_SET_CURRENT(end);
	INSTR_TIME_ACCUM_DIFF(*total, end, start);
}

/* The slow path of dj_site_tick. */
bool
dj_site_look(DjSite *site)
{
	JitInstrumentation *instr = &site->query->base.instr;

	if (site->state == DJ_SITE_COLD)
	{
		if (must_yield(site))
		{
			site->interval = site->countdown = dj_lookup_rows;
			return false;
		}
		timed(describe, site, &instr->generation_counter);
	}
	if (site->state == DJ_SITE_WAITING)
		timed(poll_shape, site, &instr->emission_counter);
	return site->state == DJ_SITE_RUNNING;
}
