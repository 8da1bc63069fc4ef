/* What scenarios need to know of the stand-in layer. */
#ifndef STAND_IN_H
#define STAND_IN_H

enum { LINGERING_PATTERN = 0x11a6e4 };

#endif
