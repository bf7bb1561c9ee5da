/*
 * reasons.h
 *		What a reason for interpreting means to an administrator.
 */
#ifndef DJ_REASONS_H
#define DJ_REASONS_H

typedef struct DjReason
{
	const char *fragment; /* by which a site's reason is recognised */
	const char *summary;  /* in the user's terms, with no names; or NULL */
	const char *remedy;	  /* or NULL */
	bool has_name;		  /* the site's own words, which name it, say more */
	bool is_routine;	  /* most plans have it, and it costs little */
} DjReason;

/* Takes a site's reason or a summary.  Never returns NULL. */
extern const DjReason *dj_classify_reason(const char *reason);

/* For text that is shown in any database, whatever its encoding. */
extern void dj_make_ascii(char *text);

#endif /* DJ_REASONS_H */
