/* The executable and the libraries of this process, as a preloaded library needs to know them. */
#ifndef FY_LAYER_OBJECTS_H
#define FY_LAYER_OBJECTS_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FY_EXPORT __attribute__((visibility("default")))
#define FY_CALLER ((uintptr_t)__builtin_return_address(0))

/* POSIX allows these conversions, which ISO C lacks. */
#define FY_AS_FUNCTION(type, address) (__extension__(type)(address))
#define FY_AS_ADDRESS(function) (__extension__(void *)(function))

struct fy_object {
    const char *path; /* empty for the executable */
    uintptr_t base, begin, end;
    const ElfW(Phdr) * segments;
    size_t segment_count;
};

static inline bool fy_object_contains(const struct fy_object *object, uintptr_t address)
{
    return address - object->begin < object->end - object->begin;
}

/* Neither allocates. Objects are numbered from 0 in the order of loading. */
bool fy_object_number(size_t number, struct fy_object *object);
bool fy_object_at(uintptr_t address, struct fy_object *object);

typedef void *(*fy_dlsym)(void *handle, const char *name);

/* Searches the object and its dependencies, even if they were loaded with RTLD_LOCAL. */
void *fy_object_symbol(const struct fy_object *object, const char *name, fy_dlsym look_up);

/* The first definition in any library but this one. */
void *fy_symbol_elsewhere(const char *name, fy_dlsym look_up);

#endif
