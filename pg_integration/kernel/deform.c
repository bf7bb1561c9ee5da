/*
 * deform.c
 *		Deformers, for whatever needs a slot's arrays filled.
 */
#include "postgres.h"

#include "kernel/deform.h"
#include "kernel/types.h"

void
dj_describe_deformer(StringInfo description, TupleDesc desc, int columns)
{
	appendStringInfoString(description, "(kernel deform)\n(input t tuple");
	dj_write_columns(description, desc, NULL, columns);
	appendStringInfoString(description, ")\n");
}

static const char *
lower_deformer(DjSite *site, StringInfo description)
{
	const DjSlotBinding *slot = &((DjDeformSite *) site)->slot;

	dj_describe_deformer(description, slot->desc, slot->columns);
	return NULL;
}

/* Returns NULL if the slot that is there now would never need one. */
DjDeformSite *
dj_deformer_create(const DjSite *user, const DjSlotBinding *slot,
				   const ExprContext *econtext)
{
	DjDeformSite *deformer;

	if (!dj_may_deform(user->query) || slot->columns > slot->desc->natts)
		return NULL;

	/* An outer join mixes real rows with a virtual row of NULLs. */
	if (!dj_slot_holds_tuples(dj_bound_slot(slot, econtext)) &&
		innerPlanState(user->node) == NULL)
		return NULL;

	deformer = dj_query_alloc(user->query, sizeof(DjDeformSite));
	deformer->slot = *slot;
	dj_site_init(&deformer->site, user->query, DJ_KIND_DEFORM, user->node,
				 lower_deformer);

	/* Its user has already waited for enough rows. */
	deformer->site.countdown = 1;
	return deformer;
}
