/*
 * shape.c
 *		The kernels that this backend has loaded or would like to have.
 */
#include "postgres.h"

#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "code/cluster.h"
#include "code/compiler.h"
#include "code/heat.h"
#include "code/shape.h"
#include "server/instrument.h"
#include "session/settings.h"

/* Less than any compilation takes. */
#define LOOK_INTERVAL_MS 5

/* How often a process may ask for the cluster's count of a shape's rows. */
#define QUESTIONS_PER_PERIOD 8
#define QUESTION_PERIOD_MS 40

/* How long to leave a good kernel that this backend was unable to load. */
#define PREVENTED_MS 100

/* Compilations of one kernel in a row, each gone before it could be loaded. */
#define MAX_REQUESTS 4

/* For a shorter expression, starting the compiler is much of the time. */
#define MIN_QUICK_LENGTH 256

/* Optimising saves less on a row than a first kernel does. */
#define UPGRADE_FACTOR 10

static MemoryContext shape_context;
static HTAB *shapes;
static dlist_head unpinned_shapes = DLIST_STATIC_INIT(unpinned_shapes);
static size_t total_bytes;

static bool
is_loaded(const DjCode *code)
{
	return code->image.header != NULL;
}

static size_t
shape_bytes(const DjShape *shape)
{
	return sizeof(DjShape) + shape->length + shape->quick.image.mapped_bytes +
		   shape->optimized.image.mapped_bytes;
}

static void
clear_failure(DjCode *code)
{
	if (code->failure != NULL)
		pfree(code->failure);
	code->failure = NULL;
	code->requested = false;
	code->requests = 0;
}

static void
release_code(DjCode *code)
{
	dj_unload_image(&code->image);
	clear_failure(code);
}

/* Code that a query may still run is pinned, and stays above the limit. */
static void
evict_down_to(size_t limit)
{
	while (total_bytes > limit && !dlist_is_empty(&unpinned_shapes))
	{
		DjShape *shape = dlist_container(
			DjShape, unpinned, dlist_pop_head_node(&unpinned_shapes));

		total_bytes -= shape_bytes(shape);
		release_code(&shape->quick);
		release_code(&shape->optimized);
		pfree(shape->description);
		hash_search(shapes, &shape->key, HASH_REMOVE, NULL);
	}
}

static void
create_table(void)
{
	HASHCTL options = {.keysize = sizeof(uint64),
					   .entrysize = sizeof(DjShape)};

	shape_context = AllocSetContextCreate(TopMemoryContext, "deformjit shapes",
										  ALLOCSET_SMALL_SIZES);
	options.hcxt = shape_context;
	shapes = hash_create("deformjit shapes", 32, &options,
						 HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

/* Returns the shape pinned, or NULL if another description has its key. */
DjShape *
dj_shape_acquire(DjKind kind, const char *description, size_t length)
{
	uint64 key = dj_cache_key(description, length);
	DjShape *shape;
	char *copy;

	if (shapes == NULL)
		create_table();
	shape = hash_search(shapes, &key, HASH_FIND, NULL);
	if (shape != NULL)
	{
		if (strcmp(shape->description, description) != 0)
			return NULL;
		if (shape->pins++ == 0)
			dlist_delete(&shape->unpinned);
		return shape;
	}

	copy = MemoryContextStrdup(shape_context, description);
	shape = hash_search(shapes, &key, HASH_ENTER, NULL);
	*shape = (DjShape) {.key = key,
						.kind = kind,
						.description = copy,
						.length = length,
						.quick.key = dj_cache_key((char *) &key, sizeof(key)),
						.optimized.key = key,
						.pins = 1};
	total_bytes += shape_bytes(shape);
	return shape;
}

static void
share_rows(const DjShape *shape, DjCode *code)
{
	if (!is_loaded(code) && code->rows > code->shared_rows)
		dj_heat_add(code->key, shape->kind, code->rows - code->shared_rows);
	code->shared_rows = code->rows;
}

/* A session with many rare shapes must not spend its time on asking. */
static uint64
rows_in_cluster(const DjShape *shape, DjCode *code, TimestampTz now)
{
	static TimestampTz period_start;
	static int questions;
	uint64 rows;

	if (TimestampDifferenceExceeds(period_start, now, QUESTION_PERIOD_MS))
	{
		period_start = now;
		questions = 0;
	}
	if (questions == QUESTIONS_PER_PERIOD)
		return code->rows;
	questions++;
	share_rows(shape, code);
	rows = dj_heat_exchange(code->key);
	if (rows > code->rows)
		code->rows = code->shared_rows = rows;
	return code->rows;
}

void
dj_shape_unpin(DjShape *shape)
{
	if (--shape->pins > 0)
		return;
	share_rows(shape, &shape->quick);
	share_rows(shape, &shape->optimized);
	dlist_push_tail(&unpinned_shapes, &shape->unpinned);
	evict_down_to((size_t) dj_code_size_kb * 1024);
}

/* Drops all that is not in use, and lets what has failed be tried again. */
void
dj_shape_forget_all(void)
{
	evict_down_to(0);
	dj_heat_forget_all();
}

static void
fail(const DjShape *shape, DjCode *code, const char *reason)
{
	dj_cluster_record_failure(code->key, shape->kind, reason);
	code->failure = MemoryContextStrdup(shape_context, reason);
	code->retry_at = TimestampTzPlusMilliseconds(GetCurrentTimestamp(),
												 DJ_RETRY_SECONDS * 1000L);
}

static bool
is_slow_to_optimize(const DjShape *shape)
{
	switch (shape->kind)
	{
		case DJ_KIND_AGGREGATE:
		case DJ_KIND_JOIN:
		case DJ_KIND_SORT:
			return true;
		case DJ_KIND_DEFORM:
		case DJ_KIND_BTREE:
			return false;
		default:
			return shape->length >= MIN_QUICK_LENGTH;
	}
}

/* The code to load next, or the one that is loaded if none would be better. */
DjCode *
dj_shape_goal(DjShape *shape, bool wait)
{
	bool starts_quick =
		dj_tiers == DJ_TIERS_BOTH && !wait && !is_loaded(&shape->optimized) &&
		is_slow_to_optimize(shape) && !is_loaded(&shape->quick) &&
		shape->quick.failure == NULL;

	return starts_quick || dj_tiers == DJ_TIERS_QUICK ? &shape->quick
													  : &shape->optimized;
}

/* Whether quick code runs until the optimised one is there. */
static bool
has_stopgap(const DjShape *shape, bool wait)
{
	return dj_tiers == DJ_TIERS_BOTH && !wait && is_loaded(&shape->quick);
}

static void
load(const DjShape *shape, DjCode *code, TimestampTz now)
{
	char reason[DJ_MAX_REASON];

	code->looked_at = now;
	switch (dj_cache_load(code->key, shape->description, shape->length,
						  &code->image, reason))
	{
		case DJ_LOAD_DONE:
			total_bytes += code->image.mapped_bytes;
			break;
		case DJ_LOAD_ABSENT:
			break;
		case DJ_LOAD_DISCARDED:
			dj_compiler_report(reason);
			if (!code->requested)
				break;
			/* Compiling it yet again would do no better, in any session. */
			dj_cache_write_failure(code->key, reason);
			fail(shape, code, reason);
			break;
		case DJ_LOAD_PREVENTED:
			dj_compiler_report(reason);
			fail(shape, code, reason);
			code->retry_at = TimestampTzPlusMilliseconds(now, PREVENTED_MS);
			break;
	}
}

static void
request(const DjShape *shape, DjCode *code, DjPurpose purpose)
{
	char reason[DJ_MAX_REASON];

	if (code->requests == MAX_REQUESTS)
	{
		fail(shape, code,
			 "kernels leave " DJ_CACHE_DIRECTORY " before they can be loaded");
		dj_compiler_report(code->failure);
		return;
	}
	switch (dj_compiler_request(code->key, shape->kind, purpose,
								shape->description, reason))
	{
		case DJ_REQUEST_STARTED:
			code->shared_rows = code->rows;
			code->requested = true;
			code->requests++;
			break;
		case DJ_REQUEST_BUSY:
			break;
		case DJ_REQUEST_FAILED:
			fail(shape, code, reason);
			break;
	}
}

static bool
is_pending(const DjCode *code)
{
	return !is_loaded(code) && code->failure == NULL;
}

/* Takes one step towards having the code, without waiting. */
static void
advance(DjShape *shape, DjCode *code, bool wait, uint64 rows_ahead)
{
	TimestampTz now = GetCurrentTimestamp();
	DjPurpose purpose = code == &shape->quick	   ? DJ_FOR_QUICK_CODE
						: has_stopgap(shape, wait) ? DJ_FOR_UPGRADE
												   : DJ_FOR_OPTIMIZED_CODE;
	uint64 price = (uint64) dj_compile_rows *
				   (purpose == DJ_FOR_UPGRADE ? UPGRADE_FACTOR : 1);
	bool is_paid = wait || code->requested || code->rows + rows_ahead >= price;
	bool is_urgent = purpose == DJ_FOR_UPGRADE ? code->requested : is_paid;

	if (dj_compiler_is_running(code->key))
		return;

	/* Many small expressions of one shape must not each cost a system call. */
	if (!is_urgent &&
		!TimestampDifferenceExceeds(code->looked_at, now, LOOK_INTERVAL_MS))
		return;
	if (purpose == DJ_FOR_QUICK_CODE && dj_tiers == DJ_TIERS_BOTH &&
		is_pending(&shape->optimized))
	{
		load(shape, &shape->optimized, now);
		if (is_loaded(&shape->optimized))
			return;
	}
	load(shape, code, now);
	if (is_pending(code) &&
		(is_paid || rows_in_cluster(shape, code, now) + rows_ahead >= price))
		request(shape, code, purpose);
}

/* A failure holds for a while, or until any backend clears the cache. */
static void
forget_old_failure(DjCode *code, bool wait)
{
	static TimestampTz checked_at;
	static TimestampTz cleared_at;
	TimestampTz now;

	if (code->failure == NULL)
		return;
	now = GetCurrentTimestamp();
	if (wait || TimestampDifferenceExceeds(checked_at, now, LOOK_INTERVAL_MS))
	{
		checked_at = now;
		cleared_at = dj_cache_cleared_at();
	}
	if (now >= code->retry_at ||
		(cleared_at >= code->looked_at && cleared_at <= now))
		clear_failure(code);
}

static void
pursue(DjShape *shape, DjCode *code, bool wait, uint64 rows_ahead)
{
	TimestampTz patience = 0;

	while (is_pending(code))
	{
		advance(shape, code, wait, rows_ahead);
		if (!wait || !is_pending(code))
			break;

		/* Others' compilers may hold every slot, or this kernel's lock. */
		if (patience == 0)
			patience = TimestampTzPlusMilliseconds(
				GetCurrentTimestamp(), 2L * dj_compile_timeout_ms + 2000);
		else if (GetCurrentTimestamp() > patience)
		{
			fail(shape, code, "no compiler became free in time");
			dj_compiler_report(code->failure);
		}
		dj_compiler_wait();
	}
}

/*
 * Returns the best code that is loaded.  If there is none, the goal's
 * "failure" tells whether to ask again.  With "wait", compiles it now and
 * returns only once that is settled.  Rows that are sure to come count as if
 * they had.
 */
DjCode *
dj_shape_poll(DjShape *shape, bool wait, uint64 rows_ahead)
{
	DjCode *goal = dj_shape_goal(shape, wait);
	instr_time start;

	if (is_loaded(goal))
		return goal;
	INSTR_TIME_SET_CURRENT(start);
	forget_old_failure(&shape->quick, wait);
	forget_old_failure(&shape->optimized, wait);
	goal = dj_shape_goal(shape, wait);
	pursue(shape, goal, wait, rows_ahead);

	/* The session may not last until its next look. */
	if (goal == &shape->quick && has_stopgap(shape, wait) &&
		is_pending(&shape->optimized))
	{
		shape->optimized.looked_at = 0;
		pursue(shape, &shape->optimized, wait, rows_ahead);
	}
	dj_discount_wait(start);

	goal = dj_shape_goal(shape, wait);
	if (is_loaded(goal))
		return goal;
	return has_stopgap(shape, wait) ? &shape->quick : NULL;
}

/* Why a site has had to wait for the kernel. */
const char *
dj_shape_why_absent(DjShape *shape)
{
	const DjCode *goal = dj_shape_goal(shape, false);

	return !is_loaded(goal) && !has_stopgap(shape, false) &&
				   !goal->requested && goal->rows < (uint64) dj_compile_rows
			   ? "not in the cache, and fewer rows than deformjit.compile_rows"
			   : "not compiled yet";
}
