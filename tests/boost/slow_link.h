#ifndef TEST_SLOW_LINK_H
#define TEST_SLOW_LINK_H

/* The delay must dwarf a copy, which ThreadSanitizer makes many times slower. */
#ifdef __SANITIZE_THREAD__
enum { SLOW_NS_PER_BYTE = 24 };
#else
enum { SLOW_NS_PER_BYTE = 3 };
#endif

#endif
