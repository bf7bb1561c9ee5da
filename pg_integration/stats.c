/*
 * stats.c
 *		This backend's counters, for the deformjit_stats view.
 */
#include "postgres.h"

#include "stats.h"

DjStats dj_stats[DJ_NUM_KINDS];

const char *const dj_kind_names[DJ_NUM_KINDS] = {
	"deform", "qual", "project", "transition", "scan", "aggregate", "btree"};
