/*
 * settings.h
 *		Defining a setting after the session has begun.
 */
#ifndef DJ_SERVER_SETTINGS_H
#define DJ_SERVER_SETTINGS_H

#include "utils/guc.h"

/*
 * A function's query can have the library loaded during a parallel operation.
 * Without this flag, values that were set beforehand would be lost then.
 */
#ifdef GUC_ALLOW_IN_PARALLEL
#define DJ_SETTING_FLAGS GUC_ALLOW_IN_PARALLEL
#else
#define DJ_SETTING_FLAGS 0
#endif

/* Where the value comes from that RESET would give. */
extern GucSource dj_reset_source(const char *name);

/* If the value from that source has been refused, applies those that it hid.
 */
extern void dj_recover_setting(const char *name, GucSource source);

/*
 * DefineCustomIntVariable and its kin, except that a refused value does not
 * take the administrator's with it.  The last arguments are theirs, from the
 * description to the context.
 */
#define DJ_DEFINE_SETTING(type, name, flags, check_hook, ...)                 \
	do                                                                        \
	{                                                                         \
		GucSource source_before = dj_reset_source(name);                      \
                                                                              \
		DefineCustom##type##Variable(name, __VA_ARGS__,                       \
									 (flags) | DJ_SETTING_FLAGS, check_hook,  \
									 NULL, NULL);                             \
		dj_recover_setting(name, source_before);                              \
	} while (0)

#endif /* DJ_SERVER_SETTINGS_H */
