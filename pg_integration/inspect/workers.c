/*
 * workers.c
 *		Sites as plain data, which parallel workers can send to their leader.
 *
 * A provider gets no room in a parallel plan's shared memory, so the workers
 * append to a temporary file of the leader's.  The server removes such files
 * after a crash, and backups leave them out.
 */
#include "postgres.h"

#include <fcntl.h>
#include <unistd.h>

#include "access/parallel.h"
#include "catalog/pg_tablespace.h"
#include "common/file_utils.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "storage/fd.h"
#include "storage/proc.h"
#include "utils/memutils.h"

#include "inspect/report.h"
#include "inspect/workers.h"
#include "server/instrument.h"

/* Eager kernels are not governed, but the session may have a verdict. */
static const char *
reason_of(const DjSite *site)
{
	return site->state == DJ_SITE_RUNNING && site->code->verdict.loses
			   ? dj_slower_than_interpreter
			   : dj_site_reason(site);
}

static DjSiteReport *
make_report(const PlanState *node, const PlanState *owner)
{
	DjSiteReport *report = palloc0(sizeof(DjSiteReport));

	report->node_id = node->plan->plan_node_id;
	report->owner_id = owner->plan->plan_node_id;
	return report;
}

List *
dj_site_reports(const EState *estate)
{
	List *reports = NIL;
	ListCell *cell;
	ListCell *fused;

	foreach (cell, dj_reportable_sites(estate, NULL))
	{
		const DjSite *site = lfirst(cell);
		const char *reason = reason_of(site);

		/* A join's filter is part of the scan that it runs in. */
		const PlanState *node =
			site->kind == DJ_KIND_SCAN && site->input && site->rows > 0
				? site->input
				: site->node;
		DjSiteReport *report = make_report(node, node);

		report->kind = site->kind;
		report->rows = site->rows;
		report->handed_back = site->handed_back;
		if (reason != NULL)
			memcpy(
				report->reason, reason,
				pg_mbcliplen(reason, (int) strlen(reason), DJ_MAX_REASON - 1));
		reports = lappend(reports, report);
		foreach (fused, site->rows > 0 ? site->fused : NIL)
			reports = lappend(reports, make_report(lfirst(fused), node));
	}
	return reports;
}

static void
mailbox_path(char *path, int leader, int number)
{
	char directory[MAXPGPATH];

	TempTablespacePath(directory, DEFAULTTABLESPACE_OID);
	(void) MakePGDirectory(directory);
	snprintf(path, MAXPGPATH, "%s/" PG_TEMP_FILE_PREFIX "%d.deformjit%d",
			 directory, leader, number);
}

static int
open_mailbox(const char *path, int flags)
{
	int fd = OpenTransientFile(path, flags | O_CLOEXEC);

	if (fd < 0)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not open file \"%s\": %m", path));
	return fd;
}

static void
remove_mailbox(void *path)
{
	(void) unlink(path);
}

DjMailbox *
dj_mailbox_open(void)
{
	static int last_number;
	DjMailbox *mailbox =
		MemoryContextAlloc(CurTransactionContext, sizeof(DjMailbox));

	mailbox->number = last_number = last_number % DJ_MAX_REPORT + 1;
	mailbox_path(mailbox->path, MyProcPid, mailbox->number);
	mailbox->removal = (MemoryContextCallback) {remove_mailbox, mailbox->path};
	MemoryContextRegisterResetCallback(CurTransactionContext,
									   &mailbox->removal);
	CloseTransientFile(
		open_mailbox(mailbox->path, O_WRONLY | O_CREAT | O_TRUNC));
	return mailbox;
}

List *
dj_mailbox_collect(const DjMailbox *mailbox)
{
	int fd = open_mailbox(mailbox->path, O_RDONLY);
	List *reports = NIL;
	DjSiteReport report;

	while (read(fd, &report, sizeof(report)) == sizeof(report))
		reports = lappend(
			reports, memcpy(palloc(sizeof(report)), &report, sizeof(report)));
	CloseTransientFile(fd);
	return reports;
}

void
dj_report_to_leader(const EState *estate)
{
	char path[MAXPGPATH];
	ListCell *cell;
	int fd;

	if (!IsParallelWorker())
		return;
	mailbox_path(path, MyProc->lockGroupLeader->pid,
				 dj_report_number(estate->es_jit_flags));
	fd = open_mailbox(path, O_WRONLY | O_APPEND);
	foreach (cell, dj_site_reports(estate))
	{
		/* A short write without an error means that the disk is full. */
		errno = ENOSPC;
		if (write(fd, lfirst(cell), sizeof(DjSiteReport)) !=
			sizeof(DjSiteReport))
			ereport(ERROR, errcode_for_file_access(),
					errmsg("could not write to file \"%s\": %m", path));
	}
	CloseTransientFile(fd);
}
