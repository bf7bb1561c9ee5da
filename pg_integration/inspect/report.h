/*
 * report.h
 *		What there is to say about a site, for people.
 */
#ifndef DJ_INSPECT_REPORT_H
#define DJ_INSPECT_REPORT_H

#include "kernel/site.h"

extern List *dj_reportable_sites(const EState *estate, const PlanState *node);
extern const char *dj_site_reason(const DjSite *site);
extern const char *dj_node_type(const PlanState *node);
extern Relation dj_scanned_table(const PlanState *node);
extern char *dj_node_name(const PlanState *node);

#endif /* DJ_INSPECT_REPORT_H */
