/* From the positions of tokens back to the lines that the user wrote. */
#ifndef KF_POSITIONS_H
#define KF_POSITIONS_H

#include "check/source/inputs.h"

struct kf_line {
    const char *file; /* NULL for the program's own source */
    unsigned number;  /* 0 if there is no such position */
    /* Not terminated. Of a very long line, only the part around the position. */
    const char *text;
    size_t length;
};

struct kf_line kf_line_at(const struct kf_unit *unit, const struct kf_inputs *inputs,
                          uint32_t position);

/* The name of the macro in whose definition `position` lies, or NULL. */
const struct kf_name *kf_macro_at(struct kf_unit *unit, const struct kf_inputs *inputs,
                                  uint32_t position);

#endif
