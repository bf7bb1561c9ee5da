/*
 * heap.h
 *		Sequential scans, a page at a time.
 */
#ifndef DJ_SCAN_H
#define DJ_SCAN_H

#include "kernel/frame.h"

/* An aggregate that takes a scan's rows straight from the page. */
typedef struct DjScanSink
{
	/*
	 * Consumes rows from page->first on, and counts those that passed the qual
	 * in page->absorbed.  Unless it reaches the end of the page, the scan
	 * returns the next row as usual, without its qual if *passed is set.
	 * Returns false if it cannot take any now.
	 */
	bool (*absorb)(struct DjScanSink *sink, DJPage *page, bool *passed);
} DjScanSink;

/* A kernel that selects rows from a page. */
typedef struct DjSelector
{
	DjSite site;
	DjFrame *frame;
	bool is_whole; /* the rows that it selects need no further qual */
	uint64 kept;
} DjSelector;

/* A join that can offer a kernel which keeps fewer rows than the qual does. */
typedef struct DjNarrower
{
	DjSelector *(*choose)(struct DjNarrower *narrower, int rows);
} DjNarrower;

typedef struct DjScan
{
	DjSelector qual;
	SeqScanState *node;
	ExecProcNodeMtd stock;
	DjScanSink *sink;
	DjNarrower *narrower;
	uint64 pass;	   /* counts the starts of the scan, from 1 */
	uint64 candidates; /* rows selected in this pass */

	/* Copied here for each page, to shorten each row's chain of loads. */
	struct HeapScanDescData *heap;
	TupleTableSlot *slot;
	int64 *rows_read; /* the table's statistic, or "uncounted" */
	int64 uncounted;

	DJPage page;
	bool on_page;		  /* "page" is where the scan descriptor is */
	const void *selector; /* the sink or DjSelector that made the selection */
	const pg_tz *time_zone; /* in which the selection holds; NULL for any */
	bool selection_is_whole;
	bool is_simple; /* the rest of the page needs no qual, sink or counting */
} DjScan;

extern void dj_scan_attach(DjQuery *query, SeqScanState *node);

#endif /* DJ_SCAN_H */
