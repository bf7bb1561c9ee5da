/*
 * provider.h
 *		Where the server enters deformjit.
 */
#ifndef DJ_PROVIDER_H
#define DJ_PROVIDER_H

extern bool dj_is_the_provider(void);

#endif /* DJ_PROVIDER_H */
