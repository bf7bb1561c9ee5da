/*
 * governor.h
 *		Keeping what we spend below what we gain.
 */
#ifndef DJ_KERNEL_GOVERNOR_H
#define DJ_KERNEL_GOVERNOR_H

#include "portability/instr_time.h"

#include "code/shape.h"

/* A site's part in comparing its kernel with the interpreter. */
typedef struct DjTrial
{
	enum
	{
		DJ_TRIAL_NONE,
		DJ_TRIAL_KERNEL,
		DJ_TRIAL_INTERPRETER
	} timing;
	float kernel_cost; /* in seconds a row */
	instr_time start;
} DjTrial;

extern bool dj_govern(DjTrial *trial, DjVerdict *verdict, int64 rows,
					  int64 *next_rows);
extern void dj_abandon_trial(const DjTrial *trial, DjVerdict *verdict,
							 int64 rows);

extern void dj_earn(int64 rows);
extern bool dj_can_afford_look(void);
extern int64 dj_pay_for_look(size_t description_length);

#endif /* DJ_KERNEL_GOVERNOR_H */
