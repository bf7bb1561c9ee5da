/*
 * governor.c
 *		Keeping what we spend below what we gain.
 *
 * A trial times a sample of rows with the kernel, and the next one without.
 * The time is all that passes between two looks at the site, so it includes
 * what the kernel saves or costs other nodes.  Pairs of samples vote until the
 * answer is clear, and the shape remembers it until the next trial.
 *
 * Looks that find no kernel are paid from an account, which earns a small
 * share of the rows that are interpreted.
 */
#include "postgres.h"

#include "kernel/governor.h"
#include "session/settings.h"

/* It takes more to drop a kernel than to keep it, as noise is common. */
#define VOTES_TO_KEEP 2
#define VOTES_TO_DROP 6
#define LOSS_BEYOND_NOISE 1.03
#define CLEAR_RATIO 1.5

/* In samples: the kernel's warm-up, and the bounds of a trial's spacing. */
#define WARM_UP 4
#define MIN_SPACING 200
#define MAX_SPACING 8000

/* The account is kept in rows, and holds at most some thirty looks. */
#define EARNED_SHARE 64
#define ALLOWANCE 10000

static int64 balance = ALLOWANCE * EARNED_SHARE;
static int64 unseen_rows;

/* Trials are spaced so that they cost about 1/MIN_SPACING of the time. */
static void
decide(DjVerdict *verdict, double ratio)
{
	verdict->loses = verdict->votes < 0;
	verdict->votes = 0;
	verdict->rows_until_trial =
		(int64) (dj_sample_rows *
				 Min(MIN_SPACING * (verdict->loses ? VOTES_TO_DROP * ratio / 2
												   : Max(1 / ratio, 1)),
					 MAX_SPACING));
}

/* "ratio" is the kernel's time over the interpreter's. */
static void
vote(DjVerdict *verdict, double ratio)
{
	int weight = ratio > CLEAR_RATIO || ratio < 1 / CLEAR_RATIO ? 2 : 1;

	verdict->votes += ratio > LOSS_BEYOND_NOISE ? -weight : weight;
	if (verdict->votes >= VOTES_TO_KEEP || verdict->votes <= -VOTES_TO_DROP)
		decide(verdict, ratio);
}

/*
 * Takes the rows since the site's last look.  Returns whether the kernel is to
 * have the next ones, and sets how many those are.
 */
bool
dj_govern(DjTrial *trial, DjVerdict *verdict, int64 rows, int64 *next_rows)
{
	instr_time now;
	instr_time elapsed;
	double cost;

	if (trial->timing == DJ_TRIAL_NONE)
	{
		/* A site's first rows wait for fresh memory and cold caches. */
		verdict->rows_until_trial -= rows;
		*next_rows = rows > 0 ? verdict->rows_until_trial
							  : Max(verdict->rows_until_trial,
									(int64) WARM_UP * dj_sample_rows);
		if (*next_rows > 0)
			return !verdict->loses;
	}

	INSTR_TIME_SET_CURRENT(now);
	elapsed = now;
	INSTR_TIME_SUBTRACT(elapsed, trial->start);
	cost = Max(INSTR_TIME_GET_DOUBLE(elapsed), 1e-9) / (double) Max(rows, 1);
	trial->start = now;
	*next_rows = dj_sample_rows;

	if (trial->timing == DJ_TRIAL_KERNEL)
	{
		trial->kernel_cost = (float) cost;
		trial->timing = DJ_TRIAL_INTERPRETER;
		return false;
	}
	if (trial->timing == DJ_TRIAL_INTERPRETER)
		vote(verdict, trial->kernel_cost / cost);
	trial->timing = DJ_TRIAL_KERNEL;
	if (verdict->rows_until_trial <= 0)
		return true;
	trial->timing = DJ_TRIAL_NONE;
	*next_rows = verdict->rows_until_trial;
	return !verdict->loses;
}

/* A query has ended.  Short ones must not all be spent on half a trial. */
void
dj_abandon_trial(const DjTrial *trial, DjVerdict *verdict, int64 rows)
{
	if (trial->timing == DJ_TRIAL_INTERPRETER)
		verdict->rows_until_trial = (int64) MIN_SPACING / 10 * dj_sample_rows;
	else
		verdict->rows_until_trial -= rows;
}

/* Counts rows that were interpreted without a look for their kernel. */
void
dj_earn(int64 rows)
{
	balance = Min(balance + rows, ALLOWANCE * EARNED_SHARE);
}

/* If not, the rows that a look is due for count towards the next one. */
bool
dj_can_afford_look(void)
{
	if (balance <= 0)
		unseen_rows += dj_lookup_rows;
	return balance > 0;
}

/*
 * For a look that has found nothing.  Returns the rows of those that were left
 * out before it, for which it stands as a sample.
 */
int64
dj_pay_for_look(size_t description_length)
{
	int64 rows = unseen_rows;

	balance -=
		(dj_lookup_rows / 2 + (int64) description_length / 8) * EARNED_SHARE;
	unseen_rows = 0;
	return rows;
}
