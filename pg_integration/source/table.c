/*
 * table.c
 *		What the sources that scan a table have in common.
 */
#include "postgres.h"

#include "server/heap.h"
#include "server/visibility.h"
#include "source/table.h"
#include "stage/scan.h"

static void
describe(DjPipeline *pipeline, DjScript *script)
{
	dj_script_input(script, DJ_INPUT_PAGE, dj_scanned_desc(pipeline->source));
	script->reads_stand_ins = IsA(pipeline->source, IndexOnlyScanState);
	dj_describe_scan(pipeline, script, pipeline->source);
}

const DjSourceMethods dj_table_methods = {describe};

bool
dj_can_scan_table(DjNode *node, bool lists_rows_itself)
{
	PlanState *state = node->state;
	DjQuery *query = (DjQuery *) state->state->es_jit;
	Snapshot snapshot = state->state->es_snapshot;
	const char *obstacle =
		!dj_scan_enabled ? "deformjit.scan is off"
		: !dj_may_deform(query)
			? "jit_tuple_deforming is off"
			: dj_heap_obstacle(((ScanState *) state)->ss_currentRelation,
							   snapshot);

	if (obstacle == NULL && lists_rows_itself && !dj_can_list_rows(snapshot))
		obstacle = "a serializable transaction locks each row that it reads";
	if (obstacle != NULL)
		dj_note_obstacle(query, DJ_KIND_SCAN, state, obstacle);
	return obstacle == NULL;
}
