/* Touches every byte that the program may touch at this moment, by instructions and by system calls
 * that a library can and cannot see. */
#include "generator.h"
#include "raw-io.h"

#include <errno.h>
#include <sys/syscall.h>

void compare(const uint8_t *bytes, const uint8_t *expected, size_t size)
{
    if (memcmp(bytes, expected, size) == 0)
        return;
    size_t i = 0;
    while (i + 1 < size && bytes[i] == expected[i])
        i++;
    fail("byte %zu of the %zu at %p is %d, not %d", i, size, (const void *)bytes, bytes[i],
         expected[i]);
}

static void require_all(const char *call, long result, const void *bytes, size_t size)
{
    if (result != (long)size)
        fail("%s on the %zu bytes at %p gave %ld", call, size, bytes, result);
}

static long or_error(long result)
{
    return result < 0 ? -errno : result;
}

static void load(const uint8_t *bytes, const uint8_t *expected, size_t size)
{
    if (one_in(2)) {
        compare(bytes, expected, size);
        return;
    }
    if (one_in(3))
        require_all("pwrite", or_error(pwrite(me->file, bytes, size, 0)), bytes, size);
    else
        require_all("a raw pwrite", or_error(syscall(SYS_pwrite64, me->file, bytes, size, 0)),
                    bytes, size);
    REQUIRE(pread(me->file, me->scratch, size, 0) == (long)size);
    compare(me->scratch, expected, size);
}

void store_new_bytes(uint8_t *bytes, uint8_t *expected, size_t size)
{
    randomise(expected, size);
    if (one_in(2)) {
        memcpy(bytes, expected, size);
        return;
    }
    REQUIRE(pwrite(me->file, expected, size, 0) == (long)size);
    if (one_in(3)) {
        require_all("pread", or_error(pread(me->file, bytes, size, 0)), bytes, size);
        return;
    }
    /* All but the first are slow, and may need a descriptor or the heap. */
    bool any = one_in(16) && !me->has_no_descriptors && !me->is_in_handler;
    const struct raw_reader *reader =
        &raw_readers[any ? below(RAW_READERS - driver.forbids_libc_threads) : 0];
    long result = reader->read(me->file, bytes, size);
    if (result == RAW_FORBIDDEN)
        result = raw_readers[0].read(me->file, bytes, size);
    require_all(reader->name, result, bytes, size);
}

static void touch(const struct region *region, size_t start, size_t end, enum access access)
{
    if (start == end || access == NO_ACCESS)
        return;
    load(region->bytes + start, region->expected + start, end - start);
    if (access == LOADS_AND_STORES)
        store_new_bytes(region->bytes + start, region->expected + start, end - start);
}

static void touch_region(const struct region *region)
{
    const struct rows *lent = &region->lent;
    enum access lent_access =
        have_ended(region->borrowers) ? region->returned_access : region->lent_access;
    size_t start = 0;
    for (size_t row = 0; row < lent->count; row++) {
        size_t offset = lent->offset + row * lent->pitch;
        touch(region, start, offset, region->access);
        touch(region, offset, start = offset + lent->size, lent_access);
    }
    touch(region, start, region->size, region->access);
}

static void load_current_storage(const struct object *object)
{
    const bool *stale = object->stale, *end = stale + object->size;
    for (const bool *run; (run = memchr(stale, false, end - stale));) {
        stale = memchr(run, true, end - run);
        stale = stale ? stale : end;
        size_t offset = run - object->stale;
        load(object->host + offset, object->expected + offset, stale - run);
    }
}

void touch_object(struct object *object)
{
    if (object->view_is_undefined && have_ended(object->view.borrowers)) {
        store_new_bytes(object->view.bytes, object->view.expected, object->view.size);
        object->view_is_undefined = false;
    }
    if (object->view.bytes) {
        touch_region(&object->view);
    } else if (object->kind == WRAPPED && have_ended(object->users)) {
        load_current_storage(object);
    } else if (object->kind == FINE_SVM && have_ended(object->users)) {
        load(object->host, object->expected, object->size);
        store_new_bytes(object->host, object->expected, object->size);
    }
}

void touch_everything(void)
{
    for (int i = 0; i < NOW->block_count; i++) {
        if (NOW->blocks[i].region.bytes)
            touch_region(&NOW->blocks[i].region);
    }
    for (int i = 0; i < NOW->object_count; i++)
        touch_object(&NOW->objects[i]);
}
