/*
 * between_rows.c
 *		Getting control between the rows of a ModifyTable node.
 *
 * Before each row, ExecModifyTable resets the query's memory for a row, and
 * then its own.  A reset callback is called once and cannot register itself
 * again, so those of the two contexts register each other.
 *
 * That must stop before either context is deleted.  A third, newer one tells
 * when, since the newest goes first, both at the query's end and on an error.
 */
#include "postgres.h"

#include "executor/executor.h"

#include "server/between_rows.h"

typedef struct Relay
{
	MemoryContextCallbackFunction function;
	void *argument;
	bool stopped;

	MemoryContext query_memory;
	MemoryContext node_memory;
	MemoryContextCallback on_query_reset;
	MemoryContextCallback on_node_reset;
	MemoryContextCallback on_end;
} Relay;

static void
pass_to_node(void *argument)
{
	Relay *relay = argument;

	if (!relay->stopped)
		MemoryContextRegisterResetCallback(relay->node_memory,
										   &relay->on_node_reset);
}

static void
pass_to_query(void *argument)
{
	Relay *relay = argument;

	if (relay->stopped)
		return;
	MemoryContextRegisterResetCallback(relay->query_memory,
									   &relay->on_query_reset);
	relay->function(relay->argument);
}

static void
set_flag(void *flag)
{
	*(bool *) flag = true;
}

static void
clear_flag(void *flag)
{
	*(bool *) flag = false;
}

static bool
newest_goes_first(bool on_error)
{
	EState *estate = CreateExecutorState();
	bool older_was_last = false;
	MemoryContextCallback older = {set_flag, &older_was_last, NULL};
	MemoryContextCallback newer = {clear_flag, &older_was_last, NULL};

	MemoryContextRegisterResetCallback(
		CreateExprContext(estate)->ecxt_per_tuple_memory, &older);
	MemoryContextRegisterResetCallback(
		CreateExprContext(estate)->ecxt_per_tuple_memory, &newer);
	if (on_error)
		MemoryContextDelete(estate->es_query_cxt);
	else
		FreeExecutorState(estate);
	return older_was_last;
}

void
dj_call_between_rows(ModifyTableState *node,
					 MemoryContextCallbackFunction function, void *argument)
{
	static bool tested;
	static bool passed;
	EState *estate = node->ps.state;
	Relay *relay;

	if (!tested)
		passed = newest_goes_first(false) && newest_goes_first(true);
	tested = true;
	if (!passed)
		return;

	if (node->ps.ps_ExprContext == NULL)
		ExecAssignExprContext(estate, &node->ps);
	relay = MemoryContextAlloc(estate->es_query_cxt, sizeof(Relay));
	*relay =
		(Relay) {.function = function,
				 .argument = argument,
				 .query_memory = GetPerTupleMemoryContext(estate),
				 .node_memory = node->ps.ps_ExprContext->ecxt_per_tuple_memory,
				 .on_query_reset = {pass_to_node, relay, NULL},
				 .on_node_reset = {pass_to_query, relay, NULL},
				 .on_end = {set_flag, &relay->stopped, NULL}};
	MemoryContextRegisterResetCallback(
		CreateExprContext(estate)->ecxt_per_tuple_memory, &relay->on_end);
	MemoryContextRegisterResetCallback(relay->query_memory,
									   &relay->on_query_reset);
}
