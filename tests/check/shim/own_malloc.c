/* An executable whose free goes around the shim, so that no block can be trusted. */
#include "plain.h"

void __libc_free(void *pointer);

void free(void *pointer)
{
    __libc_free(pointer);
}

int main(void)
{
    const struct ck_shim *shim = require_shim();
    REQUIRE(!shim->sees_heap());
    struct ck_block block;
    REQUIRE(!shim->find_block((uintptr_t)malloc(100), &block));
    return 0;
}
