// Casts of variables whose declaration does not promise the alignment that the cast needs.
kernel void k(int form, int slip, global int *out)
{
    int i = get_global_id(0);
    uchar promised[16] __attribute__((aligned(16))) = {1, 2, 3, 4, 5, 6, 7, 8};
    uchar bytes[16] = {1, 2, 3, 4, 5, 6, 7, 8};
    int4 vector = i;

    if (!form--) out[i] = ((uint *)promised)[i & 3]; // LEGAL
    if (!form--) out[i] = ((int2 *)&vector)[i & 1].y; // LEGAL
    if (!form--) if (slip) out[i] = ((uint *)bytes)[i & 3]; // WARNING kernel-misaligned
}
