/*
 * site.c
 *		A place in a query where a kernel may run.
 */
#include "postgres.h"

#include "code/cluster.h"
#include "code/debugging.h"
#include "kernel/site.h"

/* A look costs a system call, which is about 1% of this many rows. */
#define MAX_INTERVAL 16384

/* While our own compiler runs, a look only asks whether it has ended. */
#define COMPILING_INTERVAL 2048

/* Enough to tell a bad fit from a few odd pages. */
#define HAND_BACKS_TOLERATED 2000

const char dj_slower_than_interpreter[] =
	"dropped, because the interpreter was faster";

static int64
rows_since_look(const DjSite *site)
{
	return site->interval - site->countdown;
}

static DjCode *
goal_of(const DjSite *site)
{
	return dj_shape_goal(site->shape, site->is_eager);
}

static void
credit_shape(DjSite *site)
{
	goal_of(site)->rows += rows_since_look(site);
}

static bool
has_kernel(const DjSite *site)
{
	return site->state == DJ_SITE_RUNNING || site->state == DJ_SITE_RESTING;
}

static bool
awaits_upgrade(const DjSite *site)
{
	return has_kernel(site) && site->code != goal_of(site);
}

/* Why rows have gone without a kernel, at a site that has looked for one. */
const char *
dj_site_why_interpreted(const DjSite *site)
{
	if (site->state == DJ_SITE_STOPPED)
		return site->reason;
	return site->dropped ? dj_slower_than_interpreter
						 : dj_shape_why_absent(site->shape);
}

/* Whether rows are now left to the interpreter, and not just for a trial. */
static bool
is_interpreting(const DjSite *site)
{
	return !has_kernel(site) ||
		   (site->state == DJ_SITE_RESTING && site->dropped);
}

/* Returns the site's rows, or 0 if it was too small to look for a kernel. */
static uint64
count_site(const DjSite *site)
{
	DjStats *stats = &dj_stats[site->kind];
	uint64 interpreted = site->interpreted;

	if (is_interpreting(site))
		interpreted += rows_since_look(site);
	if (site->shape == NULL && site->rows == 0 &&
		interpreted < (uint64) dj_lookup_rows)
		return 0;

	if (site->needs_no_kernel)
	{
		dj_sorted_rows += site->rows;
		if (IsA(site->node, WindowAggState))
			dj_window_rows += site->rows;
	}
	else
		stats->rows += site->rows;
	stats->pages += site->pages;
	stats->handed_back += site->handed_back;
	stats->dropped += site->dropped;
	if (interpreted > 0 &&
		!dj_cluster_count_reason(site->kind, dj_site_why_interpreted(site),
								 interpreted))
		interpreted = 0;
	return site->rows + interpreted;
}

static void
release_sites(void *list)
{
	uint64 rows = 0;

	for (DjSite *site = ((DjSiteList *) list)->first; site; site = site->next)
	{
		if (site->state != DJ_SITE_COLD)
			rows += count_site(site);
		if (site->state == DJ_SITE_WAITING || awaits_upgrade(site))
			credit_shape(site);
		if (has_kernel(site))
			dj_abandon_trial(&site->trial, &site->code->verdict,
							 rows_since_look(site));
		else if (site->state != DJ_SITE_STOPPED)
			dj_earn(rows_since_look(site));
		if (site->shape != NULL)
			dj_shape_unpin(site->shape);
	}
	if (rows > 0)
		dj_cluster_count_query(rows);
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
	site->is_eager = query->eager;
	site->node = node;
	site->lower = lower;
	site->interval = site->countdown = query->eager ? 1 : dj_lookup_rows;
}

void
dj_site_look_soon(DjSite *site)
{
	site->is_prepaid = true;
	site->interval = site->countdown = 0;
}

/* Lists a node that can have no kernel of a kind. */
void
dj_note_obstacle(DjQuery *query, DjKind kind, PlanState *node,
				 const char *reason)
{
	DjSite *site = dj_query_alloc(query, sizeof(DjSite));

	dj_site_init(site, query, kind, node, NULL);
	dj_site_stop(site, reason);
}

void
dj_site_stop(DjSite *site, const char *reason)
{
	if (is_interpreting(site))
		site->interpreted += rows_since_look(site);
	site->state = DJ_SITE_STOPPED;
	site->interval = site->countdown = PG_INT64_MAX;
	site->reason = reason;
}

/* Counts rows that are already in "rows", and may stop the site. */
void
dj_site_hand_back(DjSite *site, int rows)
{
	site->handed_back += rows;
	if (site->handed_back > HAND_BACKS_TOLERATED &&
		site->handed_back > site->rows / 2)
	{
		dj_site_stop(site, "dropped, because it handed back most rows");
		site->dropped = true;
	}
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
	site->postponed = has_kernel(site->covered_by);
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

	/* A refusal may be the plan's, which an error frees before the query. */
	if (refusal == NULL)
		site->state = DJ_SITE_WAITING;
	else
		dj_site_stop(site, pstrdup(refusal));
	pfree(description.data);
	MemoryContextSwitchTo(old);
}

static void
use_code(DjSite *site, DjCode *code)
{
	code->requested = false;
	site->code = code;
	site->image = &code->image;
	site->state = DJ_SITE_RUNNING;
	dj_announce_kernel(site->shape, code);
}

static void
poll_shape(DjSite *site)
{
	bool has_waited = site->interpreted > 0;
	DjCode *code;
	int64 unpaid;

	credit_shape(site);
	site->interpreted += rows_since_look(site);
	site->interval = site->countdown =
		Min(Max(2 * site->interval, dj_lookup_rows), MAX_INTERVAL);
	code = dj_shape_poll(site->shape, site->is_eager, site->ahead);
	if (code != NULL)
	{
		if (!code->requested)
			dj_stats[site->kind].cache_hits++;
		if (!has_waited)
			site->interpreted = 0;
		site->query->base.instr.created_functions++;
		use_code(site, code);
		return;
	}

	code = goal_of(site);
	if (code->failure != NULL)
	{
		dj_site_stop(site,
					 MemoryContextStrdup(site->query->estate->es_query_cxt,
										 code->failure));
		return;
	}

	/* Look as soon as compiling is paid for: the session may not last. */
	unpaid = dj_compile_rows - (int64) code->rows;
	if (code->requested)
		site->interval = Min(site->interval, COMPILING_INTERVAL);
	else if (unpaid > 0)
		site->interval = Min(site->interval, unpaid);
	site->countdown = site->interval;
}

/* What the governor has found of quick code says nothing of the optimised. */
static void
poll_upgrade(DjSite *site)
{
	DjCode *code;

	credit_shape(site);
	if (site->trial.timing != DJ_TRIAL_NONE)
		return;
	code = dj_shape_poll(site->shape, site->is_eager, site->ahead);
	if (code == NULL || code == site->code)
		return;
	if (is_interpreting(site))
		site->interpreted += rows_since_look(site);
	site->interval = site->countdown = 0;
	site->dropped = false;
	use_code(site, code);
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

static void
govern(DjSite *site, int64 rows)
{
	DjVerdict *verdict = &site->code->verdict;
	const DjSite *cover = site->covered_by;
	bool runs = true;

	if (is_interpreting(site))
		site->interpreted += rows;
	if (site->is_eager || dj_sample_rows == 0)
		site->interval = PG_INT64_MAX / 2;
	else if (cover != NULL && has_kernel(cover) && !cover->dropped)
	{
		/* Its rows are too far apart to be timed. */
		site->trial.timing = DJ_TRIAL_NONE;
		site->interval = dj_sample_rows;
		runs = !verdict->loses;
	}
	else
	{
		runs = dj_govern(&site->trial, verdict, rows, &site->interval);
		site->dropped |= verdict->loses;
	}
	if (site->trial.timing == DJ_TRIAL_NONE && awaits_upgrade(site))
		site->interval = Min(site->interval, MAX_INTERVAL);
	site->countdown = site->interval;
	site->state = runs ? DJ_SITE_RUNNING : DJ_SITE_RESTING;
}

/* The slow path of dj_site_tick. */
bool
dj_site_look(DjSite *site)
{
	JitInstrumentation *instr = &site->query->base.instr;
	bool is_first = site->state == DJ_SITE_COLD;

	site->ahead -= Min(site->ahead, (uint64) rows_since_look(site));
	if (has_kernel(site))
	{
		if (awaits_upgrade(site))
			timed(poll_upgrade, site, &instr->emission_counter);
		govern(site, rows_since_look(site));
		return site->state == DJ_SITE_RUNNING;
	}

	dj_earn(rows_since_look(site));
	if (is_first)
	{
		if (must_yield(site) ||
			!(site->is_eager || site->is_prepaid || dj_can_afford_look()))
		{
			site->interval = site->countdown = dj_lookup_rows;
			return false;
		}
		timed(describe, site, &instr->generation_counter);
	}
	if (site->state == DJ_SITE_WAITING)
		timed(poll_shape, site, &instr->emission_counter);

	if (site->state == DJ_SITE_RUNNING)
		govern(site, 0);
	else if (is_first && !site->is_eager)
	{
		int64 unseen = dj_pay_for_look(site->shape ? site->shape->length : 0);

		if (site->shape != NULL)
			goal_of(site)->rows += unseen;
	}
	return site->state == DJ_SITE_RUNNING;
}
