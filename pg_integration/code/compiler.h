/*
 * compiler.h
 *		Having descriptions compiled by deformjit-gen.
 *
 * deformjit/Job.h describes the protocol.  A failure is logged and returned,
 * never raised.
 */
#ifndef DJ_COMPILER_H
#define DJ_COMPILER_H

#include "lib/stringinfo.h"

#include "code/cache.h"
#include "session/stats.h"

typedef enum DjRequestResult
{
	DJ_REQUEST_STARTED,
	DJ_REQUEST_BUSY, /* someone else is at it, or no slot is free */
	DJ_REQUEST_FAILED
} DjRequestResult;

typedef enum DjPurpose
{
	DJ_FOR_QUICK_CODE,
	DJ_FOR_OPTIMIZED_CODE,
	DJ_FOR_UPGRADE /* optimised code, where quick code runs already */
} DjPurpose;

/* "reason" has DJ_MAX_REASON bytes, and is set on failure. */
extern DjRequestResult dj_compiler_request(uint64 key, DjKind kind,
										   DjPurpose purpose,
										   const char *description,
										   char *reason);
extern bool dj_compiler_is_running(uint64 key);
extern void dj_compiler_collect(void);
extern void dj_compiler_wait(void);
extern bool dj_compiler_render(const char *description, const char *form,
							   StringInfo result, char *reason);
extern void dj_compiler_report(const char *reason);

#endif /* DJ_COMPILER_H */
