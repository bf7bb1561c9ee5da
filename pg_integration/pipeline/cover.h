/*
 * cover.h
 *		Which nodes' work a pipeline does.
 */
#ifndef DJ_PIPELINE_COVER_H
#define DJ_PIPELINE_COVER_H

#include "pipeline/pipeline.h"

extern int dj_weight_of(double rows);
extern int dj_weigh_row(const DjNode *source);
extern void dj_cover_nodes(const DjPipeline *pipeline);
extern const DjSite *dj_covering_site(const ExprState *state, DjKind kind);

#endif /* DJ_PIPELINE_COVER_H */
