/*
 * reasons.c
 *		What a reason for interpreting means to an administrator.
 */
#include "postgres.h"

#include "session/reasons.h"

/*
 * The first match counts.  A reason that names something of the user's needs a
 * row with a summary, or the name would be shown to the whole cluster.
 */
static const DjReason reasons[] = {
	{"which cannot run ahead",
	 "a function, subquery or other expression that must run one row at a time",
	 "Add a condition of plain comparisons that rejects most rows first, or store its result in a column."},
	{"its turn to wait for",
	 "a condition that an earlier row's function could affect"},
	{"set-returning function", "a set-returning function", .has_name = true},
	{"call of ", "a function that no kernel can call there", .has_name = true},

	{"handed back most rows", NULL,
	 "Most rows have a toasted value, a NaN or an overflow. ALTER COLUMN SET STORAGE MAIN keeps more values in the row."},
	{"after the node had spilled", NULL,
	 "Raise work_mem or hash_mem_multiplier."},
	{"several batches", NULL, "Raise work_mem or hash_mem_multiplier."},
	{"no memory to spare", NULL, "Raise work_mem or hash_mem_multiplier."},
	{"deformjit.compile_rows", NULL,
	 "Run it again, or lower deformjit.compile_rows."},
	{"deformjit-gen", NULL, "See deformjit_kernels and the server's log."},
	{" is off", NULL, "Turn that setting on."},

	{"fewer rows than deformjit.lookup_rows", .is_routine = true},
	{"so little work", .is_routine = true},
	{"a comparison of group keys", .is_routine = true},
	{"the executor built itself", .is_routine = true},
	{"a computed column in the scan", .is_routine = true},
	{"hashed, so that", .is_routine = true},
	{"the rows are sorted again", .is_routine = true},
	{"the order is a user's", .is_routine = true},
	{""}};

const DjReason *
dj_classify_reason(const char *reason)
{
	const DjReason *entry = reasons;

	while (strstr(reason, entry->fragment) == NULL &&
		   (entry->summary == NULL || strcmp(reason, entry->summary) != 0))
		entry++;
	return entry;
}

void
dj_make_ascii(char *text)
{
	for (char *c = text; *c != '\0'; c++)
		if (*c < ' ' || *c > '~')
			*c = '?';
}
