/*
 * borrow.c
 *		Nodes that a kernel has the interpreter evaluate.
 *
 * The kernel computes the operands that always come first, and they are put
 * where the interpreter would have left them.  Then the node's own steps run.
 * Those may read more columns, as a subquery does.  They are operands too, and
 * go into slots that stand in for the plan node's, so no row need be in a
 * slot.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/expandeddatum.h"
#include "utils/lsyscache.h"

#include "lower/borrow.h"
#include "lower/lowering.h"
#include "server/restart.h"
#include "server/steps.h"

/* What a node's own steps read. */
typedef struct Needs
{
	List *operands; /* nodes that the walk has yet to skip */
	List *columns;	/* distinct Vars */
	bool slots;		/* something that only the plan node has */
} Needs;

/* All that tells trees apart, besides their site and operands. */
typedef struct Signature
{
	NodeTag tag;
	Oid function; /* if the node is a call, as when track_functions counts it
				   */
	Oid from;	  /* the types of a cast through text */
	Oid to;
	int flags;
} Signature;

typedef struct BorrowedCall
{
	DJCall call;
	ExprState *interpreter;
	const DjSpan *span;
	ExprContext *econtext;
	SubPlanState *subquery;
	PlanState *restarter; /* for its plan, or NULL */
	bool has_own_context;
	bool is_varlena;
	bool isnull;
	int fetches; /* steps to run first */
	int count;
	DjCell *cells;
	NullableDatum arguments[FLEXIBLE_ARRAY_MEMBER];
} BorrowedCall;

const char *
dj_describe_construct(NodeTag tag)
{
	switch (tag)
	{
		case T_Var:
			return "a system column or a whole row";
		case T_SubPlan:
			return "a subquery";
		case T_CoerceViaIO:
			return "a cast through text";
		case T_CoerceToDomain:
		case T_CoerceToDomainValue:
			return "a domain check";
		case T_ArrayExpr:
		case T_ArrayCoerceExpr:
		case T_SubscriptingRef:
			return "an array or a subscript";
		case T_ScalarArrayOpExpr:
			return "ANY or ALL that the server evaluates";
		case T_DistinctExpr:
		case T_NullIfExpr:
		case T_MinMaxExpr:
			return "a comparison that the server makes";
		case T_RowExpr:
		case T_RowCompareExpr:
		case T_FieldSelect:
		case T_FieldStore:
		case T_ConvertRowtypeExpr:
		case T_NullTest:
			return "a row value";
		case T_SQLValueFunction:
			return "a function like CURRENT_USER";
		default:
			return "an expression that the server evaluates";
	}
}

static const char *
describe_function(Oid function)
{
	const char *name = get_func_name(function);

	return psprintf("a call of %s", name ? name : "a dropped function");
}

const char *
dj_describe_call(const DjTree *call)
{
	const Signature *signature;

	if (!dj_is_borrowed(call))
		return describe_function(call->oid);
	signature = (const Signature *) DatumGetPointer(call->signature->value);
	return OidIsValid(signature->function)
			   ? describe_function(signature->function)
			   : dj_describe_construct(signature->tag);
}

static List *
spans_of(DjQuery *query, ExprState *interpreter)
{
	DjMemory *memory = dj_run_memory(query);
	DjMemoKey key = {DJ_MEMO_SPANS, sizeof(void *), (void *) &interpreter};
	List **spans = (List **) dj_recall(memory, key);
	MemoryContext old;

	if (spans != NULL)
		return *spans;
	old = MemoryContextSwitchTo(memory->context);
	spans = (List **) palloc(sizeof(List *));
	*spans = dj_find_spans(interpreter);
	MemoryContextSwitchTo(old);
	key.head = dj_memory_copy(memory, key.head, key.head_length);
	dj_remember(memory, key, (void *) spans);
	return *spans;
}

/* Sets "*site", from 1. */
static const DjSpan *
find_span(DjLowering *lowering, const void *node, int *site)
{
	ListCell *cell;

	lowering->is_local = true;
	if (lowering->interpreter == NULL)
		return NULL;
	foreach (cell, spans_of(lowering->query, lowering->interpreter))
	{
		*site = foreach_current_index(cell) + 1;
		if (((const DjSpan *) lfirst(cell))->node == node)
			return lfirst(cell);
	}
	return NULL;
}

static void
note_column(Needs *needs, Var *var)
{
	ListCell *cell;

	needs->slots |= var->varattno <= 0 || dj_is_old_or_new(var);
	if (var->varattno <= 0)
		return;
	foreach (cell, needs->columns)
		if (dj_source_of(lfirst(cell)) == dj_source_of(var) &&
			lfirst_node(Var, cell)->varattno == var->varattno)
			return;
	needs->columns = lappend(needs->columns, var);
}

static bool
walk_needs(Node *node, void *context)
{
	Needs *needs = context;

	if (node == NULL)
		return false;

	/* Only once: the planner may have put the same node in a second place. */
	if (list_member_ptr(needs->operands, node))
	{
		needs->operands = list_delete_ptr(needs->operands, node);
		return false;
	}
	if (IsA(node, Var))
		note_column(needs, (Var *) node);
	needs->slots |= dj_reads_plan_node(node);
	if (IsA(node, Aggref) || IsA(node, WindowFunc) || IsA(node, GroupingFunc))
		return false;
	return stack_is_too_deep() ||
		   expression_tree_walker(node, DJ_WALKER(walk_needs), needs);
}

/* Returns false if there is too little stack. */
static bool
find_needs(const DjSpan *span, Needs *needs)
{
	ListCell *cell;

	*needs = (Needs) {NIL};
	foreach (cell, span->operands)
		needs->operands = lappend(
			needs->operands, (void *) ((const DjSpan *) lfirst(cell))->node);
	return !walk_needs((Node *) span->node, needs);
}

const DjTree *
dj_borrow(DjLowering *lowering, const Node *node, DjType type)
{
	DjTree call = {.op = DJ_OP_CALL, .type = type};
	Signature signature = {nodeTag(node)};
	const DjSpan *span = find_span(lowering, node, &call.site);
	Needs needs;
	ListCell *cell;

	if (span == NULL || !find_needs(span, &needs))
		return NULL;
	foreach (cell, span->operands)
		call.operands = dj_append(
			call.operands,
			dj_lower_part(lowering, ((const DjSpan *) lfirst(cell))->node));
	if (needs.slots)
		call.flags |= DJ_TREE_NEEDS_SLOTS;
	else
		call.operands = list_concat(call.operands,
									dj_lower_parts(lowering, needs.columns));

	if (!dj_span_is_immutable(lowering->interpreter, span))
		call.flags |= DJ_TREE_USER_CODE;

	/* Only a kernel restarts a subquery cheaply, so that is worth one. */
	if (IsA(node, SubPlan) &&
		dj_can_restart_subquery(dj_subquery_of(lowering->interpreter, span)))
		call.flags |= DJ_TREE_COMPUTES;

	/* Of other nodes the signature says too little to tell equal ones. */
	if (IsA(node, CoerceViaIO))
	{
		signature.from = exprType((Node *) ((const CoerceViaIO *) node)->arg);
		signature.to = exprType(node);
	}
	if (!dj_is_quiet_type(signature.from) || !dj_is_quiet_type(signature.to))
		call.flags |= DJ_TREE_MUST_RUN;
	signature.flags = call.flags;
	if (IsA(node, FuncExpr))
		signature.function = ((const FuncExpr *) node)->funcid;
	else if (IsA(node, OpExpr))
		signature.function = ((const OpExpr *) node)->opfuncid;
	call.signature =
		dj_constant(lowering, (DjType) {DJ_FIXED, sizeof(Signature)},
					PointerGetDatum(&signature));
	return dj_tree(lowering, call);
}

int
dj_window_result(DjLowering *lowering, const WindowFunc *function)
{
	int site;
	const DjSpan *span = find_span(lowering, function, &site);

	return span ? dj_window_number(lowering->interpreter, span) : -1;
}

/* An error leaves the restarter in place, but it also ends the plan. */
static inline void
run_own_steps(BorrowedCall *call)
{
	PlanState *plan = call->restarter ? call->subquery->planstate : NULL;

	if (plan != NULL)
		call->subquery->planstate = call->restarter;
	dj_run_steps(call->interpreter, call->span->own, call->span->end,
				 call->econtext);
	if (plan != NULL)
		call->subquery->planstate = plan;
}

static DJDatum
run_borrowed(void *info)
{
	BorrowedCall *call = info;
	const DjSpan *span = call->span;

	if (call->has_own_context)
		call->econtext->ecxt_per_tuple_memory = CurrentMemoryContext;
	else if (call->fetches > 0)
		dj_run_steps(call->interpreter, 0, call->fetches, call->econtext);
	for (int i = 0; i < call->count; i++)
	{
		*call->cells[i].value = call->arguments[i].value;
		*call->cells[i].isnull = call->arguments[i].isnull;
	}
	run_own_steps(call);

	if ((call->isnull = *span->result.isnull))
		return 0;

	/* A kernel may use the result twice. */
	return call->is_varlena
			   ? MakeExpandedObjectReadOnlyInternal(*span->result.value)
			   : *span->result.value;
}

/* It is only read, and only its columns' types are ever checked. */
static TupleTableSlot *
make_stand_in(List *columns, DjSource source, DjCell *cells)
{
	TupleTableSlot *slot;
	TupleDesc desc;
	int count = 0;
	ListCell *cell;

	foreach (cell, columns)
		if (dj_source_of(lfirst(cell)) == source)
			count = Max(count, lfirst_node(Var, cell)->varattno);
	if (count == 0)
		return NULL;
	desc = CreateTemplateTupleDesc(count);
	for (int i = 1; i <= count; i++)
		TupleDescInitBuiltinEntry(desc, (AttrNumber) i, "", INT8OID, -1, 0);
	slot = ExecStoreAllNullTuple(MakeTupleTableSlot(desc, &TTSOpsVirtual));
	foreach (cell, columns)
	{
		const Var *var = lfirst(cell);
		int index = var->varattno - 1;

		if (dj_source_of(var) != source)
			continue;
		TupleDescAttr(desc, index)->atttypid = var->vartype;
		cells[foreach_current_index(cell)] =
			(DjCell) {&slot->tts_values[index], &slot->tts_isnull[index]};
	}
	return slot;
}

DJCall *
dj_make_borrowed_call(DjQuery *query, const DjTree *tree,
					  const DjOrigin *origin)
{
	const DjSpan *span =
		list_nth(spans_of(query, origin->interpreter), tree->site - 1);
	int count = list_length(tree->operands);
	BorrowedCall *call = palloc0(offsetof(BorrowedCall, arguments) +
								 count * sizeof(NullableDatum));
	Needs needs;
	DjCell *cells = palloc(count * sizeof(DjCell));
	ExprContext *econtext;
	ListCell *cell;

	call->call = (DJCall) {run_borrowed, call, (DJArgument *) call->arguments,
						   &call->isnull};
	call->interpreter = origin->interpreter;
	call->span = span;
	call->econtext = origin->econtext;
	call->is_varlena = tree->type.kind == DJ_TEXT;
	call->count = count;
	call->cells = cells;
	if (IsA(span->node, SubPlan))
	{
		call->subquery = dj_subquery_of(origin->interpreter, span);
		call->restarter = dj_make_restarter(call->subquery);
	}
	foreach (cell, span->operands)
		*cells++ = ((const DjSpan *) lfirst(cell))->result;

	/* It has just been done with more on the stack. */
	if (!find_needs(span, &needs))
		check_stack_depth();
	if (needs.slots)
	{
		if (needs.columns != NIL)
			call->fetches = dj_count_fetches(origin->interpreter);
		return &call->call;
	}
	call->has_own_context = true;
	call->econtext = econtext = palloc(sizeof(ExprContext));
	*econtext = *origin->econtext;
	econtext->ecxt_scantuple =
		make_stand_in(needs.columns, DJ_SOURCE_SCAN, cells);
	econtext->ecxt_outertuple =
		make_stand_in(needs.columns, DJ_SOURCE_OUTER, cells);
	econtext->ecxt_innertuple =
		make_stand_in(needs.columns, DJ_SOURCE_INNER, cells);
	return &call->call;
}
