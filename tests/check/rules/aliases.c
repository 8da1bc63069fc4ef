/* Sub-buffers and images that share storage; migrations; contents that nothing defined. */
#include "scenario.h"

#define IMAGE_TO_BUFFER                                                                            \
    "kernel void k(read_only image1d_buffer_t in, global int *out)"                                \
    "{ int i = get_global_id(0); out[i] = 2 * read_imagei(in, i).x; }"
#define TWO_IMAGES(access, statement)                                                              \
    "kernel void k(read_only image2d_t a, " access " image2d_t b, global int *out) {"              \
    "  int i = get_global_id(0); int2 at = (int2)(i % 32, i / 32);"                                \
    "  out[i] = read_imagei(a, at).x; " statement " }"

SCENARIO(parent_and_child_race, "error subbuffer-alias-race", "parent_and_child_ordered")
{
    cl_command_queue other = second_queue();
    cl_mem mem = counting();
    SEVENS(part(mem, 0, HALF), .size = HALF, .on = other);
    OK(bug ? clFlush(other) : clFinish(other));
    VERIFY_BUFFER(mem, N / 2, 7); // BUG
}

static void CL_CALLBACK note_deletion(cl_mem mem, void *flag)
{
    (void)mem;
    *(atomic_bool *)flag = true;
}

SCENARIO(parent_used_before_child_is_deleted, "error subbuffer-alias-race",
         "parent_used_after_deletion")
{
    static atomic_bool is_deleted;
    cl_command_queue other = second_queue();
    cl_mem mem = counting();
    cl_mem child = NOT_NULL(clCreateSubBuffer(mem, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                              &(cl_buffer_region){0, HALF}, NULL));
    OK(clSetMemObjectDestructorCallback(child, note_deletion, &is_deleted));
    SEVENS(child, .size = HALF, .on = other);
    OK(clFlush(other));
    if (!bug) {
        OK(clReleaseMemObject(child));
        await(&is_deleted);
    }
    SEVENS(mem); // BUG
    FINISH(other);
    VERIFY_BUFFER(mem, N, 7);
}

SCENARIO(parent_and_child_on_disjoint_bytes, "error|warning subbuffer-alias-race")
{
    cl_mem mem = counting();
    SEVENS(part(mem, HALF, HALF), .size = HALF, .on = second_queue());
    VERIFY_BUFFER(mem, N / 2, i); // BUG
}

SCENARIO(overlapping_siblings_race, "error subbuffer-alias-race", "disjoint_siblings")
{
    cl_command_queue other = second_queue();
    cl_mem mem = counting_buffer(2 * N);
    LAUNCH(ADD_ONE, part(mem, 0, BYTES), .on = other);
    LAUNCH(ADD_ONE, part(mem, bug ? HALF : BYTES, BYTES)); // BUG
    FINISH(other);
    VERIFY_BUFFER(mem, 2 * N, i + 1);
}

SCENARIO(overlapping_arguments, "error|warning subbuffer-alias-race", "disjoint_arguments")
{
    cl_mem mem = counting_buffer(2 * N), out = part(mem, bug ? HALF : BYTES, BYTES);
    LAUNCH(TWICE, part(mem, 0, BYTES), out); // BUG
    VERIFY_BUFFER(out, N, 2 * i);
}

SCENARIO(one_buffer_as_both_arguments, "legal")
{
    cl_mem mem = counting();
    LAUNCH(TWICE, mem, mem);
    VERIFY_BUFFER(mem, N, 2 * i);
}

SCENARIO(aliases_only_read, "legal")
{
    cl_mem mem = counting_buffer(2 * N);
    LAUNCH(TWICE_NO_CONST, part(mem, 0, BYTES), blank(), .on = second_queue());
    COPY(part(mem, HALF, BYTES), blank(), .on = second_queue());
    VERIFY_BUFFER(mem, 2 * N, i);
}

SCENARIO(overlapping_siblings_merely_exist, "legal")
{
    cl_mem mem = counting_buffer(2 * N), used = part(mem, 0, BYTES);
    part(mem, HALF, BYTES);
    SEVENS(used);
    VERIFY_BUFFER(used, N, 7);
}

SCENARIO(buffer_written_while_image_read, "error image-buffer-alias", "both_views_only_read")
{
    cl_command_queue other = second_queue();
    cl_mem mem = counting(), image = image_on(mem), out = blank();
    COPY(bug ? counting() : mem, bug ? mem : blank(), .on = other);
    LAUNCH(IMAGE_TO_BUFFER, image, out); // BUG
    VERIFY_BUFFER(out, N, 2 * i);
}

SCENARIO(kernel_uses_both_views, "error|warning image-buffer-alias", "views_in_ordered_commands")
{
    cl_mem mem = counting(), image = image_on(mem), out = bug ? mem : blank();
    LAUNCH(IMAGE_TO_BUFFER, image, out); // BUG
    SEVENS(mem);
    VERIFY_BUFFER(out, N, 2 * i);
}

SCENARIO(image_under_two_qualifiers, "error image-arg-alias", "image_twice_read_only")
{
    cl_mem image = new_image(CL_MEM_COPY_HOST_PTR, numbers(N)), out = blank();
    cl_kernel k = build(bug ? TWO_IMAGES("write_only", "write_imagei(b, at, (int4)(7));")
                            : TWO_IMAGES("read_only", "out[i] += read_imagei(b, at).x;"));
    ARG(k, 0, image);
    ARG(k, 1, image); // BUG
    ARG(k, 2, out);
    RUN(k); // BUG
    VERIFY_BUFFER(out, N, 2 * i);
}

static void migrate(cl_command_queue queue, cl_mem mem, cl_mem_migration_flags flags)
{
    OK(clEnqueueMigrateMemObjects(queue, 1, &mem, flags, 0, NULL, NULL));
}

SCENARIO(migration_races_with_write, "error migrate-unordered", "migration_ordered")
{
    cl_mem mem = counting();
    migrate(bug ? second_queue() : q, mem, 0);
    SEVENS(mem); // BUG
    VERIFY_BUFFER(mem, N, 7);
}

SCENARIO(migration_races_with_read, "error|warning migrate-unordered", "never_migrated")
{
    cl_mem mem = counting();
    COPY(mem, blank(), .on = second_queue());
    if (bug)
        migrate(q, mem, CL_MIGRATE_MEM_OBJECT_HOST); // BUG
    VERIFY_BUFFER(mem, N, i);
}

SCENARIO(svm_migration_races_with_write, "error migrate-unordered")
{
    int *svm = counting_svm(0);
    SVM_SEVENS(svm, .on = second_queue());
    clEnqueueSVMMigrateMem(q, 1, (const void *[]){svm}, NULL, 0, 0, NULL, NULL); // BUG
}

SCENARIO(used_after_discarding_migration, "error|warning undefined-contents-used",
         "rewritten_after_discarding_migration")
{
    cl_mem mem = counting();
    migrate(q, mem, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
    if (!bug)
        SEVENS(mem);
    LAUNCH(ADD_ONE, mem); // BUG
    VERIFY_BUFFER(mem, N, 8);
}

SCENARIO(kernel_reads_new_buffer, "error|warning undefined-contents-used", "kernel_wrote_it_first")
{
    cl_mem mem = blank(), out = blank();
    if (!bug)
        LAUNCH(STORE_SEVEN, mem);
    LAUNCH(TWICE, mem, out); // BUG
    VERIFY_BUFFER(out, N, 14);
}

SCENARIO(kernel_reads_copy_of_new_buffer, "error|warning undefined-contents-used")
{
    cl_mem copy = counting();
    COPY(blank(), copy);   // BUG
    LAUNCH(ADD_ONE, copy); // BUG
}

SCENARIO(binary_kernel_may_have_written_it, "legal")
{
    cl_kernel k = from_binary(STORE_SEVEN);
    cl_mem mem = blank();
    ARG(k, 0, mem);
    RUN(k);
    LAUNCH(ADD_ONE, mem);
    VERIFY_BUFFER(mem, N, 8);
}

SCENARIO(kernel_writes_scratch_then_reads_it, "legal")
{
    cl_mem scratch = blank(), out = blank();
    LAUNCH("kernel void k(volatile global int *s, global int *out)"
           "{ size_t i = get_global_id(0); s[i] = 7; out[i] = s[i]; }",
           scratch, out);
    VERIFY_BUFFER(out, N, 7);
}

SCENARIO(padding_copied_and_read_back, "legal")
{
    cl_mem mem = blank(), copy = blank();
    int *result = zeros();
    SEVENS(mem, .size = HALF);
    COPY(mem, copy);
    READ(copy, result);
    VERIFY(result, N / 2, 7);
}

SCENARIO(kernel_reads_only_the_written_part, "legal")
{
    cl_mem mem = BUFFER(CL_MEM_READ_WRITE, 2 * BYTES, NULL);
    SEVENS(part(mem, 0, BYTES));
    LAUNCH(ADD_ONE, mem);
    VERIFY_BUFFER(mem, N, 8);
}
