/* The `bool` of old boxes. It is an int, and they store it as CTYPE_int. */
#ifndef SNET_BOOL_H
#define SNET_BOOL_H

#if !defined(__cplusplus) && !defined(bool)
#if defined(__STDC_VERSION__) && __STDC_VERSION__ > 201710L
/* C23 has a keyword of one byte, which only a macro can hide. */
#define bool int
#else
typedef int bool;
#endif
#ifndef true
#define true 1
#endif
#ifndef false
#define false 0
#endif
#endif

#endif
