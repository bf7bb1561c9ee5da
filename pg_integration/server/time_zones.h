/*
 * time_zones.h
 *		What the server takes the name of a time zone to mean.
 */
#ifndef DJ_SERVER_TIME_ZONES_H
#define DJ_SERVER_TIME_ZONES_H

#include "utils/datetime.h"

/*
 * Returns TZ or DTZ with the seconds east of Greenwich, DYNTZ, or
 * UNKNOWN_FIELD.  Since version 18 the session's time zone has a say too.
 */
static inline int
dj_decode_abbreviation(char *lowercase, int *offset)
{
	pg_tz *zone;
#if PG_VERSION_NUM >= 160000
	DateTimeErrorExtra extra;
	int type;

	return DecodeTimezoneAbbrev(0, lowercase, &type, offset, &zone, &extra) ==
				   0
			   ? type
			   : DYNTZ;
#else
	return DecodeTimezoneAbbrev(0, lowercase, offset, &zone);
#endif
}

#endif /* DJ_SERVER_TIME_ZONES_H */
