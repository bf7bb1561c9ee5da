/*
 * slot.h
 *		Reaching the tuples in the slots of an ExprContext.
 */
#ifndef DJ_SLOT_H
#define DJ_SLOT_H

#include "access/htup_details.h"
#include "nodes/execnodes.h"

#include "deformjit/ABI.h"

/* Where an expression's Vars and Aggrefs come from. */
typedef enum DjSource
{
	DJ_SOURCE_SCAN,
	DJ_SOURCE_OUTER,
	DJ_SOURCE_INNER,
	DJ_SOURCE_AGGREGATES
} DjSource;

#define DJ_NUM_SOURCES (DJ_SOURCE_AGGREGATES + 1)

/* The slots that a kernel compiled for one descriptor can read. */
typedef struct DjSlotBinding
{
	size_t field;	/* of the slot in ExprContext */
	int columns;	/* how many are read */
	TupleDesc desc; /* last seen to fit */
} DjSlotBinding;

extern void dj_bind_slot(DjSlotBinding *binding, DjSource source,
						 const ExprContext *econtext);
extern bool dj_rebind_slot(DjSlotBinding *binding, TupleDesc desc);

static inline TupleTableSlot *
dj_bound_slot(const DjSlotBinding *binding, const ExprContext *econtext)
{
	return *(TupleTableSlot *const *) ((const char *) econtext +
									   binding->field);
}

static inline const DJDefault *
dj_column_defaults(TupleDesc desc)
{
	return desc->constr ? (const DJDefault *) desc->constr->missing : NULL;
}

static inline bool
dj_slot_holds_tuples(const TupleTableSlot *slot)
{
	return TTS_IS_BUFFERTUPLE(slot) || TTS_IS_MINIMALTUPLE(slot) ||
		   TTS_IS_HEAPTUPLE(slot);
}

/* The slot's tuple header, or NULL if it has none that fits the binding. */
static inline const void *
dj_bound_tuple(DjSlotBinding *binding, const TupleTableSlot *slot)
{
	if (unlikely(slot->tts_tupleDescriptor != binding->desc) &&
		!dj_rebind_slot(binding, slot->tts_tupleDescriptor))
		return NULL;
	if (TTS_IS_BUFFERTUPLE(slot) || TTS_IS_HEAPTUPLE(slot))
	{
		HeapTuple tuple = ((const HeapTupleTableSlot *) slot)->tuple;

		return tuple ? tuple->t_data : NULL;
	}
	if (TTS_IS_MINIMALTUPLE(slot))
	{
		const char *tuple =
			(const char *) ((const MinimalTupleTableSlot *) slot)->mintuple;

		return tuple ? tuple - MINIMAL_TUPLE_OFFSET : NULL;
	}
	return NULL;
}

#endif /* DJ_SLOT_H */
