// Shared virtual memory. The object is the whole allocation, wherever the argument points.
kernel void k(int form, int slip, global int *out, global int *svm, global int *svm_middle)
{
    int i = get_global_id(0), at = i + slip;

    if (!form--) svm[56 + at] = i; // BUG
    if (!form--) out[i] = svm[i - slip]; // BUG
    if (!form--) svm_middle[24 + at] = i; // BUG
    if (!form--) out[i] = svm_middle[i - 32 - slip]; // BUG
    if (!form--) *(global int *)((size_t)svm_middle - 128 + 4 * (56 + at)) = i; // BUG
}
