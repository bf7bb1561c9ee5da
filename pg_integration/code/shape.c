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

static MemoryContext shape_context;
static HTAB *shapes;
static dlist_head unpinned_shapes = DLIST_STATIC_INIT(unpinned_shapes);
static size_t total_bytes;

static size_t
shape_bytes(const DjShape *shape)
{
	return sizeof(DjShape) + shape->length + shape->image.mapped_bytes;
}

static void
clear_failure(DjShape *shape)
{
	if (shape->failure != NULL)
		pfree(shape->failure);
	shape->failure = NULL;
	shape->requested = false;
	shape->requests = 0;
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
		dj_unload_image(&shape->image);
		clear_failure(shape);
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
						.pins = 1};
	total_bytes += shape_bytes(shape);
	return shape;
}

static void
share_rows(DjShape *shape)
{
	if (shape->image.header == NULL &&
		shape->interpreted_rows > shape->shared_rows)
		dj_heat_add(shape->key, shape->kind,
					shape->interpreted_rows - shape->shared_rows);
	shape->shared_rows = shape->interpreted_rows;
}

/* A session with many rare shapes must not spend its time on asking. */
static bool
is_hot_in_cluster(DjShape *shape, TimestampTz now)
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
		return false;
	questions++;
	share_rows(shape);
	rows = dj_heat_exchange(shape->key);
	if (rows > shape->interpreted_rows)
		shape->interpreted_rows = shape->shared_rows = rows;
	return rows >= (uint64) dj_compile_rows;
}

void
dj_shape_unpin(DjShape *shape)
{
	if (--shape->pins > 0)
		return;
	share_rows(shape);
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
fail(DjShape *shape, const char *reason)
{
	dj_cluster_record_failure(shape->key, shape->kind, reason);
	shape->failure = MemoryContextStrdup(shape_context, reason);
	shape->retry_at = TimestampTzPlusMilliseconds(GetCurrentTimestamp(),
												  DJ_RETRY_SECONDS * 1000L);
}

/* Takes one step towards having the kernel, without waiting. */
static void
advance(DjShape *shape, bool wanted_now)
{
	char reason[DJ_MAX_REASON];
	TimestampTz now = GetCurrentTimestamp();

	if (dj_compiler_is_running(shape->key))
		return;

	/* Many small expressions of one shape must not each cost a system call. */
	wanted_now |= shape->interpreted_rows >= (uint64) dj_compile_rows;
	if (!wanted_now &&
		!TimestampDifferenceExceeds(shape->looked_at, now, LOOK_INTERVAL_MS))
		return;
	shape->looked_at = now;
	switch (dj_cache_load(shape->key, shape->description, shape->length,
						  &shape->image, reason))
	{
		case DJ_LOAD_DONE:
			total_bytes += shape->image.mapped_bytes;
			return;
		case DJ_LOAD_ABSENT:
			break;
		case DJ_LOAD_DISCARDED:
			dj_compiler_report(reason);
			if (!shape->requested)
				break;
			/* Compiling it yet again would do no better, in any session. */
			dj_cache_write_failure(shape->key, reason);
			fail(shape, reason);
			return;
		case DJ_LOAD_PREVENTED:
			dj_compiler_report(reason);
			fail(shape, reason);
			shape->retry_at = TimestampTzPlusMilliseconds(now, PREVENTED_MS);
			return;
	}

	if (!wanted_now && !is_hot_in_cluster(shape, now))
		return;
	if (shape->requests == MAX_REQUESTS)
	{
		fail(shape,
			 "kernels leave " DJ_CACHE_DIRECTORY " before they can be loaded");
		dj_compiler_report(shape->failure);
		return;
	}
	switch (dj_compiler_request(shape->key, shape->kind, shape->description,
								reason))
	{
		case DJ_REQUEST_STARTED:
			shape->shared_rows = shape->interpreted_rows;
			shape->requested = true;
			shape->requests++;
			break;
		case DJ_REQUEST_BUSY:
			break;
		case DJ_REQUEST_FAILED:
			fail(shape, reason);
			break;
	}
}

/* A failure holds for a while, or until any backend clears the cache. */
static bool
may_retry(const DjShape *shape, bool wait)
{
	static TimestampTz checked_at;
	static TimestampTz cleared_at;
	TimestampTz now = GetCurrentTimestamp();

	if (wait || TimestampDifferenceExceeds(checked_at, now, LOOK_INTERVAL_MS))
	{
		checked_at = now;
		cleared_at = dj_cache_cleared_at();
	}
	return now >= shape->retry_at ||
		   (cleared_at >= shape->looked_at && cleared_at <= now);
}

/*
 * Returns whether the kernel is loaded; if not, "failure" tells whether to ask
 * again.  With "wait", compiles it now and returns only once that is settled.
 */
bool
dj_shape_poll(DjShape *shape, bool wait)
{
	TimestampTz patience = 0;
	instr_time start;

	if (shape->image.header != NULL)
		return true;
	INSTR_TIME_SET_CURRENT(start);
	if (shape->failure != NULL && may_retry(shape, wait))
		clear_failure(shape);

	while (shape->image.header == NULL && shape->failure == NULL)
	{
		advance(shape, wait || shape->requested);
		if (!wait || shape->image.header != NULL || shape->failure != NULL)
			break;

		/* Others' compilers may hold every slot, or this kernel's lock. */
		if (patience == 0)
			patience = TimestampTzPlusMilliseconds(
				GetCurrentTimestamp(), 2L * dj_compile_timeout_ms + 2000);
		else if (GetCurrentTimestamp() > patience)
		{
			fail(shape, "no compiler became free in time");
			dj_compiler_report(shape->failure);
		}
		dj_compiler_wait();
	}
	dj_discount_wait(start);
	return shape->image.header != NULL;
}

/* Why a site has had to wait for the kernel. */
const char *
dj_shape_why_absent(const DjShape *shape)
{
	return shape->image.header == NULL &&
				   shape->interpreted_rows < (uint64) dj_compile_rows
			   ? "not in the cache, and fewer rows than deformjit.compile_rows"
			   : "not compiled yet";
}
