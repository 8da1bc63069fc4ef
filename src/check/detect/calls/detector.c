#include "check/detect/calls/calls.h"

CK_LOCKED static void judge_blocking(const struct ck_callback *callback)
{
    ck_find(CK_BLOCKING_IN_CALLBACK, CK_ERROR, "a callback called %s, which may block the driver",
            ck_here().call);
    ck_at("called", ck_here());
    ck_at("registered", callback->registered);
    ck_fix("use the non-blocking form at @0, or hand the work to a thread of the program");
}

CK_LOCKED static void report_blind_spot(enum ck_blind_spot spot, const char *cause)
{
    ck_find(CK_EXTENSION_NOT_MODELLED, CK_NOTE, "the checker cannot follow %s; from here on %s",
            cause,
            spot == CK_BLIND_TO_ORDER ? "findings about order are one step less severe, and the "
                                        "host's accesses are not watched"
                                      : "findings about kernels' arguments are less severe");
    ck_at("called", ck_here());
    ck_fix("for a full check, run the program with that extension switched off");
}

const struct ck_detector ck_calls_detector = {
    .finish = ck_judge_leaks,
    .blind_spot_found = report_blind_spot,
    .doubtful_handle_used = ck_judge_handle,
    .callback_blocks = judge_blocking,
    .call_failed = ck_judge_failure,
};
