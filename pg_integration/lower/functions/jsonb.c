/*
 * jsonb.c
 *		Emitters for functions of jsonb.
 *
 * Each helper takes a document and a path, so a function absorbs the "->" and
 * "#>" below it, and the document is walked once.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/string.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/jsonb.h"

#include "deformjit/Jsonb.h"
#include "lower/functions/text.h"
#include "server/compat.h"

/* What a helper may read before a key. */
#define KEY_PADDING 8

/* Each field is found from the top, which only pays for a small object. */
#define MAX_FLATTENED_BYTES 256

typedef struct Place
{
	const DjTree *document;
	const DJJsonbPath *path;
} Place;

static Place
whole(const DjTree *document)
{
	static const DJJsonbPath empty = {0};

	return (Place) {document, &empty};
}

static Place
place_of(const DjTree *tree, DjOp helper)
{
	if (!dj_inlined_as(tree, helper))
		return whole(tree);
	return (Place) {dj_operand(tree->inlined, 0),
					(const DJJsonbPath *) DatumGetPointer(
						dj_operand(tree->inlined, 1)->value)};
}

/* Applies a helper to a place, and to the operands that follow the path. */
static const DjTree *
apply_at(DjLowering *lowering, DjOp helper, DjTypeKind kind, Place place,
		 List *rest)
{
	return dj_operator(
		lowering, helper, (DjType) {kind},
		list_concat(dj_trees(place.document, dj_address(lowering, place.path)),
					rest));
}

static const DJJsonbPath *
extend(DjLowering *lowering, const DJJsonbPath *start, const DJJsonbStep *more,
	   int count)
{
	DJJsonbPath *path = dj_tree_alloc(lowering, sizeof(DJJsonbPath));
	DJJsonbStep *steps =
		dj_tree_alloc(lowering, (start->count + count) * sizeof(DJJsonbStep));

	path->steps = steps;
	for (uint32 i = 0; i < start->count; i++)
		steps[path->count++] = start->steps[i];
	for (int i = 0; i < count; i++)
		steps[path->count++] = more[i];
	return path;
}

/* The copy ends with a zero. */
static const char *
padded_copy(DjLowering *lowering, const void *bytes, uint32 length)
{
	char *copy = dj_tree_alloc(lowering, KEY_PADDING + length + 1);

	return memcpy(copy + KEY_PADDING, bytes, length);
}

static DJJsonbStep
key_step(DjLowering *lowering, Datum value)
{
	const text *key = DatumGetTextPP(value);
	uint32 length = VARSIZE_ANY_EXHDR(key);

	return (DJJsonbStep) {padded_copy(lowering, VARDATA_ANY(key), length),
						  length};
}

/* Returns how many elements of a text array are not NULL, and makes steps. */
static int
key_steps(DjLowering *lowering, ArrayType *array, DJJsonbStep **steps)
{
	Datum *items;
	bool *nulls;
	int count;
	int kept = 0;

	deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &items, &nulls,
					  &count);
	*steps = palloc(count * sizeof(DJJsonbStep));
	for (int i = 0; i < count; i++)
		if (!nulls[i])
			(*steps)[kept++] = key_step(lowering, items[i]);
	return kept;
}

static const DjTree *
descend(DjLowering *lowering, DjOp helper, const DjTree *from,
		const DJJsonbStep *steps, int count)
{
	Place place = place_of(from, DJ_OP_JsonbGet);

	place.path = extend(lowering, place.path, steps, count);
	return apply_at(lowering, helper, DJ_TEXT, place, NIL);
}

const DjTree *
dj_emit_jsonb_step(DjLowering *lowering, const DjFunction *function,
				   const DjTree *call)
{
	const DjTree *known = dj_operand(call, 1);
	DJJsonbStep step = {0};

	if (!dj_is_known(known))
		return NULL;
	if (known->type.kind == DJ_TEXT)
		step = key_step(lowering, known->value);
	else
	{
		step.index = DatumGetInt32(known->value);
		step.has_index = true;
		step.keeps_scalar = step.index == 0 || step.index == -1;
	}
	return descend(lowering, function->op, dj_operand(call, 0), &step, 1);
}

const DjTree *
dj_emit_jsonb_path(DjLowering *lowering, const DjFunction *function,
				   const DjTree *call)
{
	const DjTree *known = dj_operand(call, 1);
	ArrayType *array;
	DJJsonbStep *steps;
	int count;

	if (!dj_is_known(known))
		return NULL;
	array = DatumGetArrayTypeP(known->value);
	if (array_contains_nulls(array))
		return NULL;
	count = key_steps(lowering, array, &steps);
	for (int i = 0; i < count; i++)
	{
		char *end;

		errno = 0;
		steps[i].index = strtoint(steps[i].key, &end, 10);
		steps[i].has_index = end != steps[i].key && *end == '\0' && errno == 0;
	}
	return descend(lowering, function->op, dj_operand(call, 0), steps, count);
}

const DjTree *
dj_emit_jsonb_property(DjLowering *lowering, const DjFunction *function,
					   const DjTree *call)
{
	return apply_at(lowering, function->op, call->type.kind,
					place_of(dj_operand(call, 0), DJ_OP_JsonbGet), NIL);
}

const DjTree *
dj_emit_jsonb_has_keys(DjLowering *lowering, const DjFunction *function,
					   const DjTree *call)
{
	const DjTree *known = dj_operand(call, 1);
	DJJsonbStep single;
	DJJsonbStep *keys = &single;
	int count = 1;

	if (!dj_is_known(known))
		return NULL;
	if (function->oid == F_JSONB_EXISTS)
		single = key_step(lowering, known->value);
	else
		count = key_steps(lowering, DatumGetArrayTypeP(known->value), &keys);
	return apply_at(
		lowering, function->op, DJ_BOOL,
		place_of(dj_operand(call, 0), DJ_OP_JsonbGet),
		dj_trees(dj_address(lowering,
							extend(lowering, whole(NULL).path, keys, count)),
				 dj_flag(lowering, function->oid == F_JSONB_EXISTS_ALL)));
}

static DJJsonbField
as_stored(const JsonbValue *value)
{
	switch (value->type)
	{
		case jbvString:
			return (DJJsonbField) {NULL, value->val.string.val,
								   value->val.string.len, DJ_JSONB_STRING};
		case jbvNumeric:
			return (DJJsonbField) {NULL, (char *) value->val.numeric,
								   VARSIZE_ANY(value->val.numeric),
								   DJ_JSONB_NUMBER};
		case jbvBinary:
			return (DJJsonbField) {NULL, (char *) value->val.binary.data,
								   value->val.binary.len, DJ_JSONB_CONTAINER};
		case jbvBool:
			return (DJJsonbField) {NULL, "", 0,
								   value->val.boolean ? DJ_JSONB_TRUE
													  : DJ_JSONB_FALSE};
		default:
			return (DJJsonbField) {NULL, "", 0, DJ_JSONB_NULL};
	}
}

static bool
has_members(const JsonbContainer *container)
{
	return JsonContainerIsObject(container) &&
		   JsonContainerSize(container) > 0;
}

/* Puts an object's fields before "list".  The shallow ones come first. */
static const DJJsonbField *
flatten(DjLowering *lowering, JsonbContainer *object, const DJJsonbPath *start,
		const DJJsonbField *list)
{
	for (int pass = 0; pass < 2; pass++)
	{
		JsonbIterator *members = JsonbIteratorInit(object);
		JsonbValue key;
		JsonbValue value;

		JsonbIteratorNext(&members, &key, true);
		while (JsonbIteratorNext(&members, &key, true) == WJB_KEY)
		{
			DJJsonbStep step = {.length = key.val.string.len};
			DJJsonbField *field;
			bool is_nested;

			JsonbIteratorNext(&members, &value, true);
			is_nested =
				value.type == jbvBinary && has_members(value.val.binary.data);
			if (is_nested != (pass == 0))
				continue;
			step.key = padded_copy(lowering, key.val.string.val, step.length);
			if (is_nested)
			{
				list = flatten(lowering, value.val.binary.data,
							   extend(lowering, start, &step, 1), list);
				continue;
			}
			field = dj_tree_alloc(lowering, sizeof(DJJsonbField));
			*field = as_stored(&value);
			field->bytes = padded_copy(lowering, field->bytes, field->length);
			field->path = extend(lowering, start, &step, 1);
			field->next = list;
			list = field;
		}
	}
	return list;
}

const DjTree *
dj_emit_jsonb_contains(DjLowering *lowering, const DjFunction *function,
					   const DjTree *call)
{
	bool is_reversed = function->oid == F_JSONB_CONTAINED;
	const DjTree *outer = dj_operand(call, is_reversed);
	const DjTree *inner = dj_operand(call, !is_reversed);
	Place place = place_of(outer, DJ_OP_JsonbGet);
	Jsonb *known;

	/* Only a constant can change places, or let the other side be absorbed. */
	if (!dj_is_known(inner))
		return is_reversed && !dj_is_known(outer)
				   ? NULL
				   : apply_at(lowering, function->op, DJ_BOOL, whole(outer),
							  dj_trees(inner));
	known = DatumGetJsonbP(inner->value);
	if (!has_members(&known->root) || VARSIZE(known) > MAX_FLATTENED_BYTES)
		return apply_at(lowering, function->op, DJ_BOOL, place,
						dj_trees(inner));
	return apply_at(
		lowering, DJ_OP_JsonbHasFields, DJ_BOOL, place,
		dj_trees(dj_address(lowering, flatten(lowering, &known->root,
											  whole(NULL).path, NULL))));
}

static const DjTree *
cast_at(DjLowering *lowering, DjOp helper, DjTypeKind to, Place place,
		bool via_text)
{
	return dj_convert_with(lowering, helper, to,
						   dj_trees(place.document,
									dj_address(lowering, place.path),
									dj_flag(lowering, via_text)));
}

const DjTree *
dj_emit_jsonb_cast(DjLowering *lowering, const DjFunction *function,
				   const DjTree *call)
{
	return cast_at(lowering, function->op, call->type.kind,
				   place_of(dj_operand(call, 0), DJ_OP_JsonbGet), false);
}

/* Returns NULL unless the text is that of a "->>" or a "#>>". */
const DjTree *
dj_parse_jsonb_text(DjLowering *lowering, DjOp helper, DjTypeKind to,
					const DjTree *operand)
{
	if (!dj_inlined_as(operand, DJ_OP_JsonbText))
		return NULL;
	return cast_at(lowering, helper, to, place_of(operand, DJ_OP_JsonbText),
				   true);
}
