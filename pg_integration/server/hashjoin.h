/*
 * hashjoin.h
 *		What we read of a hash join's table.
 */
#ifndef DJ_SERVER_HASHJOIN_H
#define DJ_SERVER_HASHJOIN_H

#include "executor/hashjoin.h"

StaticAssertDecl(sizeof(((HashJoinTuple) 0)->hashvalue) == sizeof(uint32),
				 "a hash join's hashes have changed");

/* Sets the bit that each stored hash's low bits name.  Not for a shared table.
 */
static inline void
dj_mark_hashes(const HashJoinTableData *table, uint64 *words, uint64 mask)
{
	for (HashMemoryChunk chunk = table->chunks; chunk;
		 chunk = chunk->next.unshared)
	{
		for (size_t offset = 0; offset < chunk->used;)
		{
			HashJoinTuple tuple =
				(HashJoinTuple) (HASH_CHUNK_DATA(chunk) + offset);
			uint64 bit = tuple->hashvalue & mask;

			words[bit / 64] |= UINT64CONST(1) << bit % 64;
			offset +=
				MAXALIGN(HJTUPLE_OVERHEAD + HJTUPLE_MINTUPLE(tuple)->t_len);
		}
	}
}

#endif /* DJ_SERVER_HASHJOIN_H */
