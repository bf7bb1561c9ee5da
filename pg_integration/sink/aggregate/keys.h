/*
 * keys.h
 *		A grouping set and a sink's row in a description.
 */
#ifndef DJ_SINK_AGGREGATE_KEYS_H
#define DJ_SINK_AGGREGATE_KEYS_H

#include "sink/aggregate/states.h"
#include "sink/aggregate/table.h"

/* "form" is the set's word, such as "hashed". */
static inline void
dj_describe_set(DjScript *script, const char *form, const DjTable *table)
{
	if (table->num_keys > DJ_MAX_KEYS)
		dj_script_refuse(script, psprintf("more than %d keys", DJ_MAX_KEYS));
	dj_script_open(script, form);
	for (int i = 0; i < table->num_keys; i++)
	{
		if (table->keys[i].length == -2)
			dj_script_refuse(script, "a key of type cstring");
		dj_script_column(script, table->keys[i].column + 1);
	}
	dj_script_close(script);
}

/* Gives each set a table.  The caller may give one keys after all. */
static inline DjTable *
dj_make_keyless_tables(DjStates *states)
{
	DjTable *tables = palloc(states->num_sets * sizeof(DjTable));
	DJTable **bases = palloc(states->num_sets * sizeof(DJTable *));

	for (int i = 0; i < states->num_sets; i++)
	{
		dj_table_init(&tables[i], NULL, 0, NULL);
		bases[i] = &tables[i].base;
	}
	states->base.tables = bases;
	return tables;
}

/* The input's "columns", from 1, are written for a new group; others not. */
static inline void
dj_describe_row(DjScript *script, const Bitmapset *columns)
{
	dj_script_open(script, "row");
	for (int column = 0; (column = bms_next_member(columns, column)) > 0;)
	{
		dj_script_number(script, column);
		dj_script_column(script, column);
	}
	dj_script_close(script);
}

/* Makes the slot that such rows are written to.  Its other columns are NULL.
 */
static inline TupleTableSlot *
dj_make_row_slot(DjStates *states, const PlanState *input)
{
	TupleTableSlot *slot =
		ExecAllocTableSlot(&input->state->es_tupleTable,
						   input->ps_ResultTupleDesc, &TTSOpsVirtual);

	ExecStoreAllNullTuple(slot);
	states->base.values = (DJDatum *) slot->tts_values;
	states->base.isnull = slot->tts_isnull;
	return slot;
}

#endif /* DJ_SINK_AGGREGATE_KEYS_H */
