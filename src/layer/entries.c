/* The exported entry points, and what stands in for those that a loader lacks. */
#include "layer/attach.h"

#include <stdatomic.h>
#include <string.h>

#define ROUTE(name)                                                                                \
    __extension__({                                                                                \
        void *known = atomic_load_explicit(&fy_routes[FY_SLOT(name)], memory_order_acquire);       \
        (__typeof__(&(name)))(known ? known : fy_route_find(FY_SLOT(name), FY_CALLER));            \
    })

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists
#define STATUS(result, name, parameters, arguments)                                                \
    FY_EXPORT result name parameters                                                               \
    {                                                                                              \
        return ROUTE(name) arguments;                                                              \
    }
#define MAKES STATUS
#define OTHER STATUS
#define VOID(result, name, parameters, arguments)                                                  \
    FY_EXPORT result name parameters                                                               \
    {                                                                                              \
        ROUTE(name) arguments;                                                                     \
    }
#include "layer/calls.def"
#undef STATUS
#undef MAKES
#undef OTHER
#undef VOID

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define STATUS(result, name, parameters, arguments)                                                \
    static result absent_##name parameters                                                         \
    {                                                                                              \
        return CL_INVALID_OPERATION;                                                               \
    }
#define MAKES(result, name, parameters, arguments)                                                 \
    static result absent_##name parameters                                                         \
    {                                                                                              \
        if (status_out)                                                                            \
            *status_out = CL_INVALID_OPERATION;                                                    \
        return NULL;                                                                               \
    }
#define OTHER(result, name, parameters, arguments)                                                 \
    static result absent_##name parameters                                                         \
    {                                                                                              \
        return NULL;                                                                               \
    }
#define VOID(result, name, parameters, arguments)                                                  \
    static result absent_##name parameters                                                         \
    {                                                                                              \
    }
#include "layer/calls.def"
#undef STATUS
#undef MAKES
#undef OTHER
#undef VOID
// NOLINTEND(bugprone-macro-parentheses)

#define STATUS(result, name, parameters, arguments)                                                \
    [FY_SLOT(name)] = {#name, (void (*)(void))(name), (void (*)(void))absent_##name},
#define MAKES STATUS
#define OTHER STATUS
#define VOID STATUS
const struct fy_entry fy_entries[FY_SLOTS] = {
#include "layer/calls.def"
};

const struct fy_entry *fy_entry_named(const char *name)
{
    if (name[0] != 'c' || name[1] != 'l')
        return NULL;
    for (size_t slot = 0; slot < FY_SLOTS; slot++)
        if (fy_entries[slot].name && strcmp(fy_entries[slot].name, name) == 0)
            return &fy_entries[slot];
    return NULL;
}
