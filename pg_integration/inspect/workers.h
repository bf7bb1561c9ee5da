/*
 * workers.h
 *		Sites as plain data, which parallel workers can send to their leader.
 */
#ifndef DJ_INSPECT_WORKERS_H
#define DJ_INSPECT_WORKERS_H

#include "code/cache.h"
#include "kernel/site.h"

/* One node's part in one site. */
typedef struct DjSiteReport
{
	int node_id;
	int owner_id; /* the site's node; if another, nothing below is set */
	DjKind kind;
	uint64 rows;
	uint64 handed_back;
	char reason[DJ_MAX_REASON];
} DjSiteReport;

/* Where the workers of one plan leave their reports. */
typedef struct DjMailbox
{
	int number;
	char path[MAXPGPATH];
	MemoryContextCallback removal;
} DjMailbox;

extern List *dj_site_reports(const EState *estate);

/* It lasts until the current subtransaction is rolled back. */
extern DjMailbox *dj_mailbox_open(void);
extern List *dj_mailbox_collect(const DjMailbox *mailbox);

/* For a plan with a dj_report_number, after it has run. */
extern void dj_report_to_leader(const EState *estate);

#endif /* DJ_INSPECT_WORKERS_H */
