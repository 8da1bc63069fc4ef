/* The one list. Each name is a folder here, which defines ck_NAME_detector. */
#include "check/detect/detectors.h"

/* The host's comes before those that read the program's memory, since it lifts the guards.
 * That of SVM does not guess at what a twin will see. */
#define EACH_DETECTOR(each)                                                                        \
    each(calls) each(order) each(host) each(kernel) each(twin) each(svm) each(advice) each(dump)

#define DECLARE(name) extern const struct ck_detector ck_##name##_detector;
#define ADDRESS(name) &ck_##name##_detector,

EACH_DETECTOR(DECLARE)

const struct ck_detector *const ck_detectors[] = {EACH_DETECTOR(ADDRESS) NULL};
