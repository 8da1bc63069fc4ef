/* Mapped memory and coarse-grain SVM, in many shapes. */
#include "shapes.h"

#define SHAPED .offset = offset, .size = shape->size

static size_t offset;

/* A buffer that holds FROM_DEVICE. In the driver's memory it has room on both sides of the shape.
 */
static cl_mem shaped_buffer(void)
{
    if (shape->kind & DRIVER) {
        offset = shape->offset;
        return device_data(offset + shape->size + PAGE);
    }
    return BUFFER(CL_MEM_USE_HOST_PTR, shape->size,
                  memset(shaped_memory(), FROM_DEVICE, shape->size));
}

static void unmap_and_release(cl_mem mem, void *view, int expected)
{
    UNMAP(mem, view);
    expect_contents(mem, offset, expected);
    RELEASE(mem);
}

SCENARIO(map_loaded_early, "error map-used-early", .shapes = DRIVER | STACK | STATIC)
{
    cl_mem mem = shaped_buffer();
    void *view = MAP(CL_MAP_READ, mem, SHAPED, .async = true); // BUG
    OK(bug ? clFlush(q) : clFinish(q));
    load(view, FROM_DEVICE); // BUG
    unmap_and_release(mem, view, FROM_DEVICE);
}

SCENARIO(read_map_stored, "error write-through-read-map", .shapes = DRIVER | HEAP | STORES)
{
    cl_mem mem = shaped_buffer();
    void *view = MAP(bug ? CL_MAP_READ : CL_MAP_WRITE, mem, SHAPED); // BUG
    store(view);                                                     // BUG
    unmap_and_release(mem, view, STORED);
}

SCENARIO(map_loaded_after_unmap, "error use-after-unmap", .shapes = DRIVER)
{
    cl_mem mem = shaped_buffer();
    void *view = MAP(CL_MAP_READ, mem, SHAPED);
    if (bug)
        UNMAP(mem, view);    // BUG
    load(view, FROM_DEVICE); // BUG
}

SCENARIO(map_stored_after_unmap, "error use-after-unmap", .shapes = DRIVER)
{
    cl_mem mem = shaped_buffer();
    void *view = MAP(CL_MAP_WRITE, mem, SHAPED);
    UNMAP(mem, view); // BUG
    FINISH(q);
    if (!bug)
        view = MAP(CL_MAP_WRITE_INVALIDATE_REGION, mem, SHAPED);
    store(view); // BUG
    if (!bug)
        unmap_and_release(mem, view, STORED);
}

SCENARIO(map_overrun_by_a_word, "error map-out-of-range", .shapes = DRIVER)
{
    cl_mem mem = shaped_buffer();
    char *view = MAP(CL_MAP_WRITE, mem, SHAPED); // BUG
    store(view + (bug ? 4 : 0));                 // BUG
    unmap_and_release(mem, view, STORED);
}

static char *shaped_svm(void)
{
    need_svm(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
    size_t size = shape->offset + shape->size;
    char *svm = SVM(0, size);
    OK(clEnqueueSVMMemFill(q, svm, &(char){FROM_DEVICE}, 1, size, 0, NULL, NULL));
    FINISH(q);
    return svm + shape->offset;
}

SCENARIO(svm_loaded, "error svm-coarse-unmapped-access", .shapes = DRIVER)
{
    char *svm = shaped_svm(); // BUG
    if (!bug)
        SVM_MAP(CL_MAP_READ, svm, .size = shape->size);
    load(svm, FROM_DEVICE); // BUG
}

SCENARIO(svm_stored, "error svm-coarse-unmapped-access", .shapes = DRIVER)
{
    char *svm = shaped_svm(), *result = NOT_NULL(malloc(shape->size)); // BUG
    if (!bug)
        SVM_MAP(CL_MAP_WRITE, svm, .size = shape->size);
    store(svm); // BUG
    if (!bug)
        SVM_UNMAP(svm);
    SVM_COPY(svm, result, .size = shape->size); // BUG
    load(result, STORED);
}
