// Inline assembly passes through, and the accesses around it are still checked.
#if defined __NV_CL_C_VERSION
#define MOVE "mov.b32 %0, %1;"
#elif defined __x86_64__
#define MOVE "movl %1, %0"
#else
#error needs a known assembly language
#endif

kernel void k(int form, int slip, global int *out, global int *a)
{
    int i = get_global_id(0), moved;
    __asm__ volatile(MOVE : "=r"(moved) : "r"(i));

    if (!form--) out[i] = a[56 + moved + slip]; // BUG
    if (!form--) __asm__(MOVE : "=r"(out[i]) : "r"(a[i])); // LEGAL
}
