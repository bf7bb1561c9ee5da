/*
 * program.c
 *		Remembering programs, and making frames for them.
 */
#include "postgres.h"

#include "utils/expandeddatum.h"

#include "lower/borrow.h"
#include "lower/lowering.h"
#include "lower/program.h"
#include "server/compat.h"
#include "session/stats.h"

typedef struct RescueCall
{
	DJCall call;
	const DjRescue *rescue;
	DjFrame *frame;
	ExprContext *econtext;
	bool isnull;
	NullableDatum arguments[FLEXIBLE_ARRAY_MEMBER];
} RescueCall;

static void
add_bytes(DjProgramKey *key, const void *bytes, int length)
{
	appendBinaryStringInfo(&key->bytes, bytes, length);
}

void
dj_key_init(DjProgramKey *key, const char *purpose)
{
	initStringInfo(&key->bytes);
	key->is_transient = false;
	add_bytes(key, purpose, (int) strlen(purpose) + 1);
}

void
dj_key_add_int(DjProgramKey *key, int number)
{
	add_bytes(key, &number, sizeof(number));
}

void
dj_key_add_tree(DjProgramKey *key, const DjTree *tree)
{
	add_bytes(key, (const void *) &tree, sizeof(void *));
	key->is_transient |= tree != NULL && (tree->flags & DJ_TREE_TRANSIENT);
}

void
dj_key_add_trees(DjProgramKey *key, List *trees)
{
	ListCell *cell;

	dj_key_add_int(key, list_length(trees));
	foreach (cell, trees)
		dj_key_add_tree(key, lfirst(cell));
}

/* All that a description can say about the first columns. */
void
dj_key_add_layout(DjProgramKey *key, TupleDesc desc, int columns)
{
	const DJDefault *defaults = dj_column_defaults(desc);

	columns = Min(columns, desc->natts);
	dj_key_add_int(key, columns);
	for (int i = 0; i < columns; i++)
	{
		Form_pg_attribute column = TupleDescAttr(desc, i);
		int fields[] = {(int) column->atttypid, column->atttypmod,
						(uint16) column->attlen << 11 | column->attalign << 3 |
							column->attbyval << 2 |
							dj_expects_not_null(desc, i) << 1 |
							(defaults != NULL && defaults[i].present)};

		add_bytes(key, fields, sizeof(fields));
	}
}

static DjMemory *
memory_for(DjQuery *query, bool is_transient)
{
	return is_transient ? dj_run_memory(query) : dj_plan_memory(query);
}

const DjProgram *
dj_find_program(DjQuery *query, DjProgramKey *key)
{
	const DjProgram *program = dj_recall(
		memory_for(query, key->is_transient),
		(DjMemoKey) {DJ_MEMO_PROGRAM, key->bytes.len, key->bytes.data});

	if (program != NULL)
		pfree(key->bytes.data);
	return program;
}

static void
copy_recipes(DjProgram *program, const DjMemory *memory)
{
	int count = program->num_arguments;
	bool all_constant = true;

	program->recipes =
		dj_memory_copy(memory, program->recipes, count * sizeof(DjRecipe));
	for (int i = 0; i < count; i++)
	{
		DjRecipe *recipe = &program->recipes[i];

		all_constant &=
			recipe->tree != NULL && recipe->tree->op == DJ_OP_CONSTANT;
		if (recipe->rescue == NULL)
			continue;
		recipe->rescue =
			dj_memory_copy(memory, recipe->rescue, sizeof(DjRescue));
		recipe->rescue->given = list_copy(recipe->rescue->given);
		recipe->rescue->positions = list_copy(recipe->rescue->positions);
	}
	if (!all_constant)
		return;
	program->arguments = palloc(count * sizeof(DJArgument));
	for (int i = 0; i < count; i++)
		program->arguments[i] = (DJArgument) {program->recipes[i].tree->value};
}

const DjProgram *
dj_keep_program(DjQuery *query, DjProgramKey *key, const DjProgram *draft)
{
	DjMemory *memory = memory_for(
		query, key->is_transient || (draft->flags & DJ_TREE_TRANSIENT));
	MemoryContext old = MemoryContextSwitchTo(memory->context);
	DjProgram *program = dj_memory_copy(memory, draft, sizeof(DjProgram));

	if (draft->refusal != NULL)
		*program = (DjProgram) {pstrdup(draft->refusal)};
	else
	{
		program->description = pstrdup(draft->description);
		copy_recipes(program, memory);
	}
	MemoryContextSwitchTo(old);
	dj_remember(
		memory,
		(DjMemoKey) {DJ_MEMO_PROGRAM, key->bytes.len,
					 dj_memory_copy(memory, key->bytes.data, key->bytes.len)},
		program);
	pfree(key->bytes.data);
	return program;
}

/* A kernel may use a result twice, so no callee may change it in place. */
static Datum
call_for_read_only_result(FunctionCallInfo fcinfo)
{
	Datum result = FunctionCallInvoke(fcinfo);

	return MakeExpandedObjectReadOnly(result, fcinfo->isnull, -1);
}

static DJCall *
make_call(const DjTree *tree, const DjOrigin *origin)
{
	int count = list_length(tree->operands);
	FunctionCallInfo fcinfo = palloc0(SizeForFunctionCallInfo(count));
	FmgrInfo *flinfo = dj_interpreters_call(origin->interpreter, tree);
	DJCall *call = palloc(sizeof(DJCall));

	if (flinfo == NULL)
	{
		flinfo = palloc(sizeof(FmgrInfo));
		fmgr_info(tree->oid, flinfo);
		fmgr_info_set_expr(tree->expr, flinfo);
	}
	InitFunctionCallInfoData(*fcinfo, flinfo, count, tree->collation, NULL,
							 NULL);
	call->function =
		(DJDatum(*)(void *))(tree->type.kind == DJ_TEXT && tree->number >= 0
								 ? call_for_read_only_result
								 : flinfo->fn_addr);
	call->info = fcinfo;
	call->arguments = (DJArgument *) fcinfo->args;
	call->isnull = &fcinfo->isnull;
	return call;
}

static DJDatum
run_rescue(void *info)
{
	RescueCall *call = info;
	NullableDatum result =
		dj_evaluate(call->rescue, call->arguments, call->econtext);

	dj_rare_cases++;

	/* That may have run an init plan, and so anything. */
	dj_frame_follow_time_zone(call->frame);
	call->isnull = result.isnull;
	return result.value;
}

static DJCall *
make_rescue(const DjRescue *rescue, DjFrame *frame, const DjOrigin *origin)
{
	RescueCall *call = palloc(offsetof(RescueCall, arguments) +
							  rescue->count * sizeof(NullableDatum));

	call->call = (DJCall) {run_rescue, call, (DJArgument *) call->arguments,
						   &call->isnull};
	call->rescue = rescue;
	call->frame = frame;
	call->econtext = origin->econtext;
	return &call->call;
}

static int
count_recipes(const DjProgram *program, DjOp op)
{
	int count = 0;

	for (int i = 0; i < program->num_arguments; i++)
		count += program->recipes[i].tree != NULL &&
				 program->recipes[i].tree->op == op;
	return count;
}

static void
make_arguments(DjQuery *query, DjFrame *frame, const DjProgram *program,
			   const DjOrigin *origins, void *const *addresses)
{
	DJArgument *arguments =
		palloc0(program->num_arguments * sizeof(DJArgument));

	frame->base.arguments = arguments;
	frame->parameters =
		palloc(count_recipes(program, DJ_OP_PARAMETER) * sizeof(DjParameter));
	frame->constants =
		palloc(count_recipes(program, DJ_OP_ONCE) * sizeof(DjConstant));
	for (int i = 0; i < program->num_arguments; i++)
	{
		const DjTree *tree = program->recipes[i].tree;
		const DjOrigin *origin = &origins[program->recipes[i].origin];

		if (tree == NULL && program->recipes[i].rescue == NULL)
			arguments[i].value =
				PointerGetDatum(addresses[program->recipes[i].address]);
		else if (tree == NULL)
			arguments[i].value = PointerGetDatum(
				make_rescue(program->recipes[i].rescue, frame, origin));
		else if (dj_is_borrowed(tree))
			arguments[i].value =
				PointerGetDatum(dj_make_borrowed_call(query, tree, origin));
		else if (tree->op == DJ_OP_CALL)
			arguments[i].value = PointerGetDatum(make_call(tree, origin));
		else if (tree->op == DJ_OP_ADDRESS)
			arguments[i].value = PointerGetDatum(addresses[tree->number]);
		else if (tree->op == DJ_OP_PARAMETER)
			frame->parameters[frame->num_parameters++] = (DjParameter) {
				&origin->econtext->ecxt_param_exec_vals[tree->number],
				&arguments[i], origin->econtext};
		else if (tree->op == DJ_OP_ONCE)
			frame->constants[frame->num_constants++] =
				(DjConstant) {&arguments[i], tree, dj_compute_constant,
							  (tree->flags & DJ_TREE_USES_TIME_ZONE) != 0};
		else
			arguments[i].value = tree->value;
	}
}

DjFrame *
dj_instantiate(DjQuery *query, const DjProgram *program,
			   const DjOrigin *origins, void *const *addresses)
{
	MemoryContext old = MemoryContextSwitchTo(query->estate->es_query_cxt);
	DjFrame *frame = dj_frame_create();

	frame->may_change_time_zone = (program->flags & DJ_TREE_USER_CODE) != 0;
	frame->base.arguments = program->arguments;
	if (program->arguments == NULL)
		make_arguments(query, frame, program, origins, addresses);
	dj_frame_renew_constants(frame);
	MemoryContextSwitchTo(old);
	return frame;
}
