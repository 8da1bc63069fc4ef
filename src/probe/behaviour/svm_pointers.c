/* Whether a kernel can follow addresses of coarse-grain SVM that are not its arguments. */
#include "probe/behaviour/experiments.h"
#include "probe/pattern.h"

enum route { IN_ALLOCATION, AS_INTEGERS, IN_STRUCT };

static const char *const sources[] = {
    [IN_ALLOCATION] = "struct pair { global const uchar *from; global uchar *to; };\n"
                      "kernel void k(global const struct pair *pair)\n"
                      "{ pair->to[get_global_id(0)] = pair->from[get_global_id(0)]; }\n",
    [AS_INTEGERS] = "struct pair { ulong from, to; };\n"
                    "kernel void k(struct pair pair)\n"
                    "{\n"
                    "    size_t i = get_global_id(0);\n"
                    "    ((global uchar *)pair.to)[i] = ((global const uchar *)pair.from)[i];\n"
                    "}\n",
    [IN_STRUCT] = "struct pair { global const uchar *from; global uchar *to; };\n"
                  "kernel void k(struct pair pair)\n"
                  "{ pair.to[get_global_id(0)] = pair.from[get_global_id(0)]; }\n",
};

struct pair {
    void *from, *to;
};

static void map(struct lab *lab, void *memory, cl_map_flags flags, size_t size)
{
    MUST(clEnqueueSVMMap, lab->queue, CL_TRUE, flags, memory, size, 0, NULL, NULL);
}

static void unmap(struct lab *lab, void *memory)
{
    MUST(clEnqueueSVMUnmap, lab->queue, memory, 0, NULL, NULL);
}

static void *filled_svm(struct lab *lab, uint64_t seed)
{
    void *memory = lab_svm(lab, 0, SAMPLE_BYTES);
    map(lab, memory, CL_MAP_WRITE, SAMPLE_BYTES);
    pattern_fill(memory, SAMPLE_BYTES, seed);
    unmap(lab, memory);
    return memory;
}

static void hand_over(struct lab *lab, cl_kernel kernel, enum route route, struct pair pair)
{
    if (route == IN_ALLOCATION) {
        struct pair *container = lab_svm(lab, 0, sizeof pair);
        map(lab, container, CL_MAP_WRITE, sizeof pair);
        *container = pair;
        unmap(lab, container);
        MUST(clSetKernelArgSVMPointer, kernel, 0, container);
    } else if (route == AS_INTEGERS) {
        cl_ulong integers[] = {(uintptr_t)pair.from, (uintptr_t)pair.to};
        MUST(clSetKernelArg, kernel, 0, sizeof integers, integers);
    } else {
        MUST(clSetKernelArg, kernel, 0, sizeof pair, &pair);
    }
}

static void follow(struct lab *lab, enum route route, bool declared)
{
    /* The default, OpenCL C 1.x, forbids pointers in a struct argument. */
    static const char *const modern[] = {"-cl-std=CL3.0", "-cl-std=CL2.0", NULL};
    static const char *const any[] = {"", "-cl-std=CL3.0", "-cl-std=CL2.0", NULL};
    cl_kernel kernel = lab_kernel(lab, sources[route], route == IN_STRUCT ? modern : any);
    uint64_t copied = new_seed();
    uint64_t first = new_seed();
    struct pair pair = {filled_svm(lab, copied), filled_svm(lab, first)};
    hand_over(lab, kernel, route, pair);
    void *both[] = {pair.from, pair.to};
    if (declared)
        MUST(clSetKernelExecInfo, kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof both, both);
    lab_launch(lab, kernel, SAMPLE_BYTES);
    lab_finish(lab);

    map(lab, pair.to, CL_MAP_READ, SAMPLE_BYTES);
    enum sight sight = sight_of(pair.to, SAMPLE_BYTES, copied, first);
    unmap(lab, pair.to);
    result_case("destination", sight_name(sight));
    if (sight == SIGHT_NEW)
        result_answer("correct", "The kernel read one allocation and wrote the other.");
    else
        result_answer("wrong", "No call failed, but the destination %s.",
                      sight == SIGHT_OLD ? "was unchanged" : "held other data than the source");
}

void try_stored_undeclared(struct lab *lab)
{
    follow(lab, IN_ALLOCATION, false);
}

void try_integers_declared(struct lab *lab)
{
    follow(lab, AS_INTEGERS, true);
}

void try_integers_undeclared(struct lab *lab)
{
    follow(lab, AS_INTEGERS, false);
}

void try_struct_declared(struct lab *lab)
{
    follow(lab, IN_STRUCT, true);
}

void try_struct_undeclared(struct lab *lab)
{
    follow(lab, IN_STRUCT, false);
}
