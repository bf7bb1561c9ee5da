/*
 * query.c
 *		What the provider keeps for one run of the executor.
 *
 * All of it is in es_query_cxt, which goes away on success, error and cancel
 * alike.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"
#include "utils/fmgrprotos.h"
#include "utils/inval.h"
#include "utils/syscache.h"

#include "code/compiler.h"
#include "kernel/query.h"

bool dj_provider_initialized;
uint64 dj_catalog_version;

/* The library can also be loaded by LOAD, a preload list or the extension. */
bool
dj_is_the_provider(void)
{
	if (!dj_provider_initialized && strstr(jit_provider, "deformjit") != NULL)
		(void) DirectFunctionCall1(pg_jit_available, (Datum) 0);
	return dj_provider_initialized;
}

static void
note_change(Datum argument, int cache, uint32 hash)
{
	dj_catalog_version++;
}

void
dj_watch_catalog(void)
{
	static const int caches[] = {PROCOID, OPEROID, AMOPOPID, AMPROCNUM};

	for (size_t i = 0; i < lengthof(caches); i++)
		CacheRegisterSyscacheCallback(caches[i], note_change, (Datum) 0);
}

DjQuery *
dj_query_create(EState *estate)
{
	DjQuery *query =
		MemoryContextAllocZero(estate->es_query_cxt, sizeof(DjQuery));

	query->base.flags = estate->es_jit_flags | DJ_CONTEXT_FLAG;
	query->estate = estate;
	query->engine = dj_engine;
	query->eager = dj_compile_mode == DJ_COMPILE_EAGER;
	query->catalog_version = dj_catalog_version;
	query->owner = CurrentResourceOwner;
	estate->es_jit = &query->base;

	dj_compiler_collect();
	return query;
}

void *
dj_query_alloc(const DjQuery *query, Size size)
{
	return MemoryContextAllocZero(query->estate->es_query_cxt, size);
}

/*
 * For small things that each partition has, and that are never freed.  palloc
 * would round each up to a power of two.
 */
void *
dj_query_keep(DjQuery *query, Size size)
{
	size = MAXALIGN(size);
	if (size > query->spare_size)
	{
		query->spare_size =
			pg_nextpower2_size_t(Max(size, Min(query->kept / 2, 8192)));
		query->spare = dj_query_alloc(query, query->spare_size);
	}
	query->kept += size;
	query->spare_size -= size;
	return query->spare + query->spare_size;
}
