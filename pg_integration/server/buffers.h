/*
 * buffers.h
 *		Finding a block's buffer without the server's hash table.
 *
 * The session remembers where it last saw each block.  That is only a guess,
 * which the server checks when it pins the buffer.  But a guess takes no lock,
 * so pages can be on their way from memory before they are wanted.
 */
#ifndef DJ_SERVER_BUFFERS_H
#define DJ_SERVER_BUFFERS_H

#include "storage/buf_internals.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#define DJ_CACHE_LINE 64

/* One scan's view of what the session remembers about a relation. */
typedef struct DjBuffers
{
	Relation relation;
	BufferTag tag;	 /* but for the block */
	Buffer *guesses; /* by "first" plus the block, masked */
	uint32 first;
	uint32 mask;
	bool is_shared;

	uint64 reads;
	uint64 right_guesses;
} DjBuffers;

extern void dj_buffers_init(DjBuffers *buffers, Relation relation);

extern void dj_note_read(DjBuffers *buffers, BlockNumber block, Buffer buffer);
extern void dj_report_reads(DjBuffers *buffers);

/* ReadBufferExtended for the main fork.  The guess may be InvalidBuffer. */
extern Buffer dj_read_buffer(DjBuffers *buffers, BlockNumber block,
							 Buffer guess, BufferAccessStrategy strategy);

static inline Buffer *
dj_guess_of(const DjBuffers *buffers, BlockNumber block)
{
	return &buffers->guesses[(buffers->first + block) & buffers->mask];
}

/* Without a lock, so it may be out of date.  "guess" is a shared buffer. */
static inline bool
dj_seems_to_hold(const DjBuffers *buffers, Buffer guess, BlockNumber block)
{
	BufferTag tag = buffers->tag;

	tag.blockNum = block;
	return memcmp(&GetBufferDescriptor(guess - 1)->tag, &tag, sizeof(tag)) ==
		   0;
}

extern Buffer dj_guess_near(const DjBuffers *buffers, Buffer previous,
							BlockNumber block);

/* For a scan in order, which finds its pages as the last one left them. */
static inline Buffer
dj_guess_after(const DjBuffers *buffers, Buffer previous, BlockNumber block)
{
	if (buffers->is_shared && previous < NBuffers &&
		dj_seems_to_hold(buffers, previous + 1, block))
		return previous + 1;
	return dj_guess_near(buffers, previous, block);
}

static inline const char *
dj_shared_page(Buffer buffer)
{
	return BufferBlocks + (Size) (buffer - 1) * BLCKSZ;
}

/*
 * Asks the processor for what pinning a block will touch.  Returns its likely
 * page, which may hold anything, or NULL.  A page lies in two of the system's,
 * and both addresses are best translated at once.
 */
static inline const char *
dj_prefetch_block(const DjBuffers *buffers, BlockNumber block)
{
	Buffer guess = *dj_guess_of(buffers, block);

	if (guess == InvalidBuffer)
		return NULL;
	__builtin_prefetch(GetBufferDescriptor(guess - 1), 1);
	__builtin_prefetch(dj_shared_page(guess));
	__builtin_prefetch(dj_shared_page(guess) + BLCKSZ - 1);
	return dj_shared_page(guess);
}

static inline void
dj_prefetch_bytes(const char *start, Size length)
{
	for (Size offset = 0; offset < length; offset += DJ_CACHE_LINE)
		__builtin_prefetch(start + offset);
}

#endif /* DJ_SERVER_BUFFERS_H */
