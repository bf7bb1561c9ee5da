/*
 * site.h
 *		A place in a query where a kernel may run.
 *
 * Rows decide, not estimates.  A site only counts them at first.  Once it has
 * seen enough it describes its kernel and looks for it, and from then on its
 * rows count towards having that shape compiled.
 */
#ifndef DJ_SITE_H
#define DJ_SITE_H

#include "lib/stringinfo.h"

#include "kernel/governor.h"
#include "kernel/query.h"

typedef enum DjSiteState
{
	DJ_SITE_COLD,
	DJ_SITE_WAITING,
	DJ_SITE_RUNNING,
	DJ_SITE_RESTING, /* the governor keeps its kernel from these rows */
	DJ_SITE_STOPPED
} DjSiteState;

typedef struct DjSite DjSite;

/*
 * Writes the description and returns NULL, or returns why there is none.  It
 * runs in the query's memory context.
 */
typedef const char *(*DjLowerCallback)(DjSite *site, StringInfo description);

struct DjSite
{
	DjSiteState state;
	DjKind kind;
	int64 countdown; /* rows until the next look */
	int64 interval;	 /* what the countdown started from */
	const DJImage *image;
	DjTrial trial;

	uint64 rows; /* offered to the kernel */
	uint64 pages;
	uint64 handed_back;
	uint64 interpreted; /* for want of a kernel, before this countdown */
	uint64 ahead;		/* sure to come, as of the last look */

	DjQuery *query; /* freed before its sites are released */
	bool is_eager;
	PlanState *node;
	PlanState *input; /* a scan that the kernel has taken in, or NULL */
	List *fused;	  /* if they are timed, other nodes inside the kernel */
	DjLowerCallback lower;
	DjShape *shape;
	DjCode *code;		  /* the shape's, that "image" belongs to */
	const char *reason;	  /* why no kernel runs, or what it leaves out */
	bool delegated;		  /* llvmjit has compiled it instead */
	bool needs_no_kernel; /* its rows are done by the provider's own code */

	/* A site whose kernel would do this one's work too, and so comes first. */
	const DjSite *covered_by;
	bool postponed;
	bool is_prepaid; /* its look is known to be cheap and to succeed */
	bool dropped;	 /* its kernel has been found to lose */
	DjSite *next;
};

/* A query's sites, oldest first. */
typedef struct DjSiteList
{
	DjSite *first;
	DjSite **last;
	MemoryContextCallback release;
} DjSiteList;

extern const char dj_slower_than_interpreter[];

extern void dj_site_init(DjSite *site, DjQuery *query, DjKind kind,
						 PlanState *node, DjLowerCallback lower);
extern bool dj_site_look(DjSite *site);
extern void dj_site_look_soon(DjSite *site);
extern void dj_note_obstacle(DjQuery *query, DjKind kind, PlanState *node,
							 const char *reason);
extern void dj_site_stop(DjSite *site, const char *reason);
extern void dj_site_hand_back(DjSite *site, int rows);
extern const char *dj_site_why_interpreted(const DjSite *site);

/* For a site that needs no kernel: counts rows that it has done. */
static inline void
dj_site_credit(DjSite *site, int rows)
{
	site->state = DJ_SITE_STOPPED;
	site->needs_no_kernel = true;
	site->rows += rows;
}

/*
 * Counts rows, and returns whether the kernel is to take the next ones.
 *  It may wait, so no buffer lock may be held.
 */
static inline bool
dj_site_tick(DjSite *site, int rows)
{
	site->countdown -= rows;
	return likely(site->countdown > 0) ? site->state == DJ_SITE_RUNNING
									   : dj_site_look(site);
}

#endif /* DJ_SITE_H */
