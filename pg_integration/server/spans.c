/*
 * spans.c
 *		Which of the interpreter's steps belong to which node.
 *
 * The server keeps no record of that, so this walks the expression beside its
 * steps.  Each step must be of the kind that the node calls for, and none may
 * be left over.
 */
#include "postgres.h"

#include "executor/nodeAgg.h"
#include "miscadmin.h"

#include "server/steps.h"

typedef struct Walk
{
	ExprState *state;
	int at;
	bool failed;
	List *spans;
	List *subplans;
	const DjSpan *finished; /* most recently */
} Walk;

static DjSpan *walk_node(Walk *walk, const void *node);

static ExprEvalOp
op_at(const Walk *walk, int index)
{
	return index < walk->state->steps_len
			   ? ExecEvalStepOp(walk->state, &walk->state->steps[index])
			   : EEOP_LAST;
}

static bool
skip_range(Walk *walk, ExprEvalOp first, ExprEvalOp last)
{
	ExprEvalOp op = op_at(walk, walk->at);
	bool matches = op >= first && op <= last;

	walk->at += matches;
	return matches;
}

static void
take_range(Walk *walk, ExprEvalOp first, ExprEvalOp last)
{
	walk->failed |= !skip_range(walk, first, last);
}

#define skip(walk, op) skip_range(walk, op, op)
#define take(walk, op) take_range(walk, op, op)

/* It is an operand only if no step of the parent's own comes before it. */
static void
walk_operand(Walk *walk, DjSpan *parent, const void *node)
{
	bool leads = parent->own == walk->at;
	DjSpan *span = walk_node(walk, node);

	if (span == NULL || !leads)
		return;
	parent->operands = lappend(parent->operands, span);
	parent->own = span->end;
}

static void
walk_operands(Walk *walk, DjSpan *parent, List *nodes)
{
	ListCell *cell;

	foreach (cell, nodes)
		walk_operand(walk, parent, lfirst(cell));
}

/* A constant argument has no step: it is in its place from the start. */
static void
walk_arguments(Walk *walk, DjSpan *parent, List *nodes)
{
	ListCell *cell;

	foreach (cell, nodes)
		if (!IsA(lfirst(cell), Const))
			walk_operand(walk, parent, lfirst(cell));
}

static void
walk_call(Walk *walk, DjSpan *span, List *args, ExprEvalOp first,
		  ExprEvalOp last)
{
	walk_arguments(walk, span, args);
	take_range(walk, first, last);
	walk->failed =
		walk->failed ||
		walk->state->steps[walk->at - 1].d.func.finfo->fn_expr != span->node;
}

static void
walk_alternatives(Walk *walk, List *nodes, ExprEvalOp first, ExprEvalOp last)
{
	ListCell *cell;

	foreach (cell, nodes)
	{
		walk_node(walk, lfirst(cell));
		take_range(walk, first, last);
	}
}

static void
walk_case(Walk *walk, const CaseExpr *expr)
{
	ListCell *cell;

	walk_node(walk, expr->arg);
	skip(walk, EEOP_MAKE_READONLY);
	foreach (cell, expr->args)
	{
		walk_node(walk, lfirst_node(CaseWhen, cell)->expr);
		take(walk, EEOP_JUMP_IF_NOT_TRUE);
		walk_node(walk, lfirst_node(CaseWhen, cell)->result);
		take(walk, EEOP_JUMP);
	}
	walk_node(walk, expr->defresult);
}

static void
walk_subscripts(Walk *walk, DjSpan *span, const SubscriptingRef *ref)
{
	walk_operand(walk, span, ref->refexpr);
	skip(walk, EEOP_JUMP_IF_NULL);
	walk_operands(walk, span, ref->refupperindexpr);
	walk_operands(walk, span, ref->reflowerindexpr);
	skip(walk, EEOP_SBSREF_SUBSCRIPTS);
	skip(walk, EEOP_SBSREF_OLD);
	walk_operand(walk, span, ref->refassgnexpr);
	take_range(walk, EEOP_SBSREF_ASSIGN, EEOP_SBSREF_FETCH);
}

static void
walk_row_comparison(Walk *walk, DjSpan *span, const RowCompareExpr *expr)
{
	ListCell *left;
	ListCell *right;

	forboth (left, expr->largs, right, expr->rargs)
	{
		walk_operand(walk, span, lfirst(left));
		walk_operand(walk, span, lfirst(right));
		take(walk, EEOP_ROWCOMPARE_STEP);
	}
	take(walk, EEOP_ROWCOMPARE_FINAL);
}

/*
 * The checks come from the catalog as it was.  Those of one cast share a cell,
 * and follow any NOT NULL.
 */
static void
walk_domain(Walk *walk, DjSpan *span, const CoerceToDomain *cast)
{
	const ExprEvalStep *steps = walk->state->steps;
	const Datum *cell = NULL;

	walk_operand(walk, span, cast->arg);
	if (op_at(walk, walk->at) == EEOP_DOMAIN_NOTNULL &&
		steps[walk->at].d.domaincheck.resulttype == cast->resulttype)
		walk->at++;
	for (int i = walk->at; i < walk->state->steps_len; i++)
	{
		if (op_at(walk, i) != EEOP_DOMAIN_CHECK ||
			steps[i].d.domaincheck.resulttype != cast->resulttype)
			continue;
		if (cell != NULL && cell != steps[i].d.domaincheck.checkvalue)
			break;
		cell = steps[i].d.domaincheck.checkvalue;
		walk->at = i + 1;
	}
}

/* Its next run frees its result, so two places must not use one state. */
static void
walk_subplan(Walk *walk, const SubPlan *plan)
{
	walk->failed |= list_member_ptr(walk->subplans, plan);
	walk->subplans = lappend(walk->subplans, (void *) plan);
#if PG_VERSION_NUM >= 180000
	walk_alternatives(walk, plan->args, EEOP_PARAM_SET, EEOP_PARAM_SET);
#endif
	take(walk, EEOP_SUBPLAN);
	walk->failed =
		walk->failed ||
		walk->state->steps[walk->at - 1].d.subplan.sstate->subplan != plan;
}

#if PG_VERSION_NUM >= 160000
static void
walk_json_constructor(Walk *walk, DjSpan *span,
					  const JsonConstructorExpr *expr)
{
	if (expr->func != NULL)
		walk_operand(walk, span, expr->func);
#if PG_VERSION_NUM >= 170000
	else if (expr->type == JSCTOR_JSON_SERIALIZE ||
			 (expr->type == JSCTOR_JSON_PARSE && !expr->unique))
		walk_operand(walk, span, linitial(expr->args));
#endif
	else
	{
		walk_arguments(walk, span, expr->args);
		take(walk, EEOP_JSON_CONSTRUCTOR);
	}

	/* This reads the value so far from its cell, so it is no operand. */
	walk_node(walk, expr->coercion);
}
#endif

#if PG_VERSION_NUM >= 170000
static void
walk_json_path(Walk *walk, DjSpan *span, const JsonExpr *expr)
{
	walk_operand(walk, span, expr->formatted_expr);
	if (expr->op == JSON_TABLE_OP)
		return;
	for (; walk->at < walk->state->steps_len; walk->at++)
	{
		const ExprEvalStep *step = &walk->state->steps[walk->at];

		if (op_at(walk, walk->at) == EEOP_JSONEXPR_PATH &&
			step->d.jsonexpr.jsestate->jsexpr == expr)
		{
			span->result = (DjCell) {step->resvalue, step->resnull};
			walk->at = step->d.jsonexpr.jsestate->jump_end;
			return;
		}
	}
	walk->failed = true;
}
#endif

#define AS(type) ((const type *) span->node)

/* A node that is its operand, or its operands, and then one step. */
#define ONE(type, field, first, last)                                         \
	case T_##type:                                                            \
		walk_operand(walk, span, AS(type)->field);                            \
		take_range(walk, EEOP_##first, EEOP_##last);                          \
		break
#define MANY(type, field, first, last)                                        \
	case T_##type:                                                            \
		walk_operands(walk, span, AS(type)->field);                           \
		take_range(walk, EEOP_##first, EEOP_##last);                          \
		break
#define LEAF(type, first, last)                                               \
	case T_##type:                                                            \
		take_range(walk, EEOP_##first, EEOP_##last);                          \
		break

static void
walk_steps(Walk *walk, DjSpan *span)
{
	switch (nodeTag(span->node))
	{
		LEAF(Var, INNER_VAR, WHOLEROW);
		LEAF(Const, CONST, CONST);
		LEAF(Param, PARAM_EXEC, PARAM_CALLBACK);
		LEAF(Aggref, AGGREF, AGGREF);
		LEAF(GroupingFunc, GROUPING_FUNC, GROUPING_FUNC);
		LEAF(WindowFunc, WINDOW_FUNC, WINDOW_FUNC);
		LEAF(SQLValueFunction, SQLVALUEFUNCTION, SQLVALUEFUNCTION);
		LEAF(CurrentOfExpr, CURRENTOFEXPR, CURRENTOFEXPR);
		LEAF(NextValueExpr, NEXTVALUEEXPR, NEXTVALUEEXPR);
		LEAF(CaseTestExpr, CASE_TESTVAL, MAKE_READONLY - 1);
		ONE(FieldSelect, arg, FIELDSELECT, FIELDSELECT);
		ONE(CoerceViaIO, arg, IOCOERCE, DISTINCT - 1);
		ONE(ArrayCoerceExpr, arg, ARRAYCOERCE, ARRAYCOERCE);
		ONE(ConvertRowtypeExpr, arg, CONVERT_ROWTYPE, CONVERT_ROWTYPE);
		ONE(NullTest, arg, NULLTEST_ISNULL, NULLTEST_ROWISNOTNULL);
		ONE(BooleanTest, arg, NULLTEST_ISNULL, BOOLTEST_IS_NOT_FALSE);
		MANY(ArrayExpr, elements, ARRAYEXPR, ARRAYEXPR);
		MANY(RowExpr, args, ROW, ROW);
		MANY(MinMaxExpr, args, MINMAX, MINMAX);
		MANY(ScalarArrayOpExpr, args, SCALARARRAYOP, HASHED_SCALARARRAYOP);
		case T_FuncExpr:
			walk_call(walk, span, AS(FuncExpr)->args, EEOP_FUNCEXPR,
					  EEOP_FUNCEXPR_STRICT_FUSAGE);
			break;
		case T_OpExpr:
			walk_call(walk, span, AS(OpExpr)->args, EEOP_FUNCEXPR,
					  EEOP_FUNCEXPR_STRICT_FUSAGE);
			break;
		case T_DistinctExpr:
		case T_NullIfExpr:
			walk_call(walk, span, AS(OpExpr)->args, EEOP_DISTINCT,
					  EEOP_NULLIF);
			break;
		case T_RelabelType:
			walk_operand(walk, span, AS(RelabelType)->arg);
			break;
		case T_BoolExpr:
			walk_alternatives(walk, AS(BoolExpr)->args,
							  EEOP_BOOL_AND_STEP_FIRST, EEOP_BOOL_NOT_STEP);
			break;
		case T_CoalesceExpr:
			walk_alternatives(walk, AS(CoalesceExpr)->args,
							  EEOP_JUMP_IF_NOT_NULL, EEOP_JUMP_IF_NOT_NULL);
			break;
		case T_CaseExpr:
			walk_case(walk, AS(CaseExpr));
			break;
		case T_SubscriptingRef:
			walk_subscripts(walk, span, AS(SubscriptingRef));
			break;
		case T_RowCompareExpr:
			walk_row_comparison(walk, span, AS(RowCompareExpr));
			break;
		case T_CoerceToDomain:
			walk_domain(walk, span, AS(CoerceToDomain));
			break;
		case T_SubPlan:
			walk_subplan(walk, AS(SubPlan));
			break;
		case T_FieldStore:
			walk_operand(walk, span, AS(FieldStore)->arg);
			take(walk, EEOP_FIELDSTORE_DEFORM);
			walk_operands(walk, span, AS(FieldStore)->newvals);
			take(walk, EEOP_FIELDSTORE_FORM);
			break;
		case T_XmlExpr:
			walk_operands(walk, span, AS(XmlExpr)->named_args);
			walk_operands(walk, span, AS(XmlExpr)->args);
			take(walk, EEOP_XMLEXPR);
			break;
#if PG_VERSION_NUM >= 160000
		case T_JsonValueExpr:
			walk_operand(walk, span, AS(JsonValueExpr)->raw_expr);
			walk_operand(walk, span, AS(JsonValueExpr)->formatted_expr);
			break;
		case T_JsonConstructorExpr:
			walk_json_constructor(walk, span, AS(JsonConstructorExpr));
			break;
		case T_JsonIsPredicate:
			walk_operand(walk, span, AS(JsonIsPredicate)->expr);
			take(walk, EEOP_IS_JSON);
			break;
#endif
#if PG_VERSION_NUM >= 170000
		case T_JsonExpr:
			walk_json_path(walk, span, AS(JsonExpr));
			break;
		case T_MergeSupportFunc:
			take(walk, EEOP_MERGE_SUPPORT_FUNC);
			break;
#endif
#if PG_VERSION_NUM >= 180000
		case T_ReturningExpr:
			take(walk, EEOP_RETURNINGEXPR);
			walk_node(walk, AS(ReturningExpr)->retexpr);
			break;
#endif
		default:
			walk->failed = true;
			break;
	}
}

static DjSpan *
add_span(Walk *walk, const void *node)
{
	DjSpan *span = palloc(sizeof(DjSpan));

	*span = (DjSpan) {node, .own = walk->at};
	walk->spans = lappend(walk->spans, span);
	return span;
}

/* Returns NULL if there is no node, or the walk has failed. */
static DjSpan *
walk_node(Walk *walk, const void *node)
{
	const ExprEvalStep *last;
	DjSpan *span;

	walk->failed = walk->failed || stack_is_too_deep();
	if (node == NULL || walk->failed)
		return NULL;
	span = add_span(walk, node);
	walk_steps(walk, span);
	if (walk->failed)
		return NULL;
	span->end = walk->at;

	/* The last step gives the result.  It may be that of a node inside. */
	last = &walk->state->steps[span->end - 1];
	if (span->result.value == NULL)
		span->result = walk->finished && walk->finished->end == span->end
						   ? walk->finished->result
						   : (DjCell) {last->resvalue, last->resnull};
	walk->finished = span;
	return span;
}

/* Steps that do something with a result.  None can start an expression. */
static void
skip_framework(Walk *walk)
{
	while (skip_range(walk, 0, EEOP_INNER_VAR - 1) ||
		   skip_range(walk, EEOP_ASSIGN_TMP, EEOP_ASSIGN_TMP_MAKE_RO) ||
		   skip(walk, EEOP_QUAL) || skip(walk, EEOP_JUMP_IF_NOT_TRUE) ||
#if PG_VERSION_NUM >= 180000
		   skip_range(walk, EEOP_HASHDATUM_SET_INITVAL,
					  EEOP_HASHDATUM_NEXT32_STRICT) ||
#endif
		   skip_range(walk, EEOP_AGG_STRICT_DESERIALIZE, EEOP_LAST - 1))
		;
}

static void
walk_root(Walk *walk, const Node *node)
{
	const TupleTableSlot *slot = walk->state->resultslot;
	DjSpan *span;
	int position;

	skip_framework(walk);
	if (IsA(node, TargetEntry))
		node = (const Node *) ((const TargetEntry *) node)->expr;
	if (!IsA(node, Var) ||
		!skip_range(walk, EEOP_ASSIGN_INNER_VAR, EEOP_ASSIGN_TMP - 1))
	{
		walk_node(walk, node);
		return;
	}
	span = add_span(walk, node);
	span->end = span->own--;
	position = walk->state->steps[span->own].d.assign_var.resultnum;
	span->result =
		(DjCell) {&slot->tts_values[position], &slot->tts_isnull[position]};
}

static List *
transition_inputs(const AggState *node)
{
	List *inputs = NIL;

	for (int i = 0; i < node->numtrans; i++)
	{
		const AggStatePerTransData *state = &node->pertrans[i];
		List *args = list_copy(state->aggref->args);

		if (state->aggref->aggfilter != NULL &&
			!DO_AGGSPLIT_COMBINE(node->aggsplit))
			inputs = lappend(inputs, state->aggref->aggfilter);
#if PG_VERSION_NUM >= 160000
		if (!state->aggsortrequired)
			args = list_truncate(args, state->numTransInputs);
#endif
		inputs = list_concat(inputs, args);
	}
	return inputs;
}

List *
dj_find_spans(ExprState *state)
{
	Walk walk = {state};
	List *roots = dj_hashed_keys(state);
	ListCell *cell;

	if (roots == NIL && state->expr != NULL)
		roots = IsA(state->expr, AggState)
					? transition_inputs((const AggState *) state->expr)
				: IsA(state->expr, List) ? (List *) state->expr
										 : list_make1(state->expr);
	foreach (cell, roots)
		walk_root(&walk, lfirst(cell));

	/* An update also copies the columns that it does not set. */
	do
		skip_framework(&walk);
	while (state->resultslot != NULL &&
		   skip_range(&walk, EEOP_ASSIGN_INNER_VAR, EEOP_CONST));
	return walk.failed || walk.at != state->steps_len ||
				   !dj_can_run_steps(state)
			   ? NIL
			   : walk.spans;
}
