/*
 * deform.h
 *		Deformers, for whatever needs a slot's arrays filled.
 */
#ifndef DJ_DEFORM_H
#define DJ_DEFORM_H

#include "kernel/site.h"
#include "kernel/slot.h"

typedef struct DjDeformSite
{
	DjSite site;
	DjSlotBinding slot;
} DjDeformSite;

extern DjDeformSite *dj_deformer_create(const DjSite *user,
										const DjSlotBinding *slot,
										const ExprContext *econtext);
extern void dj_describe_deformer(StringInfo description, TupleDesc desc,
								 int columns);

/* Leaves the slot to the server if there is no kernel for it yet. */
static inline void
dj_deform(DjDeformSite *deformer, TupleTableSlot *slot)
{
	const void *tuple;
	uint32 *offset;

	if (slot->tts_nvalid >= deformer->slot.columns ||
		(tuple = dj_bound_tuple(&deformer->slot, slot)) == NULL ||
		!dj_site_tick(&deformer->site, 1))
		return;

	offset = TTS_IS_MINIMALTUPLE(slot) ? &((MinimalTupleTableSlot *) slot)->off
									   : &((HeapTupleTableSlot *) slot)->off;
	*offset = ((DJDeformer) deformer->site.image->entry)(
		tuple, (DJDatum *) slot->tts_values, slot->tts_isnull,
		slot->tts_nvalid, *offset,
		dj_column_defaults(slot->tts_tupleDescriptor));
	slot->tts_nvalid = (AttrNumber) deformer->slot.columns;

	/* Otherwise the server, going on from here, might cache wrong offsets. */
	slot->tts_flags |= TTS_FLAG_SLOW;
	deformer->site.rows++;
}

#endif /* DJ_DEFORM_H */
