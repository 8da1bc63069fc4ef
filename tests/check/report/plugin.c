/* Loaded after the first finding, and unloaded before its own site is reported. */
#include "reporter.h"

void plugin_call(const struct ck_stack **site);

void plugin_call(const struct ck_stack **site)
{
    *site = reporter_call(); /* line: plugin */
}
