/*
 * slot.c
 *		Reaching the tuples in the slots of an ExprContext.
 */
#include "postgres.h"

#include "kernel/slot.h"

/* Binds to the slot that is there now.  The caller sets "columns". */
void
dj_bind_slot(DjSlotBinding *binding, DjSource source,
			 const ExprContext *econtext)
{
	static const size_t fields[] = {
		[DJ_SOURCE_SCAN] = offsetof(ExprContext, ecxt_scantuple),
		[DJ_SOURCE_OUTER] = offsetof(ExprContext, ecxt_outertuple),
		[DJ_SOURCE_INNER] = offsetof(ExprContext, ecxt_innertuple)};

	binding->field = fields[source];
	binding->desc = dj_bound_slot(binding, econtext)->tts_tupleDescriptor;
}

/*
 * Slots with other descriptors arrive from the children of an Append, for one.
 * Their NOT NULL flags do not matter, since kernels check those in each tuple.
 */
bool
dj_rebind_slot(DjSlotBinding *binding, TupleDesc desc)
{
	if (desc->natts < binding->columns || dj_column_defaults(desc) != NULL ||
		dj_column_defaults(binding->desc) != NULL)
		return false;

	/* What a child node returns always has the types of its target list. */
	if (binding->field == offsetof(ExprContext, ecxt_scantuple))
	{
		for (int i = 0; i < binding->columns; i++)
		{
			Form_pg_attribute old = TupleDescAttr(binding->desc, i);
			Form_pg_attribute new = TupleDescAttr(desc, i);

			if (old->attlen != new->attlen || old->attalign != new->attalign ||
				old->attbyval != new->attbyval)
				return false;
		}
	}
	binding->desc = desc;
	return true;
}
