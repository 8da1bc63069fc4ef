// Structs, unions and vectors, their alignment, and null pointers.
typedef struct { int key; float weights[3]; } item;
struct __attribute__((packed)) record { char tag; int value; };
struct nest { item inner[2]; };
struct tail { int count, values[1]; };
union bits { int whole; uchar bytes[4]; };
struct flags { uchar set[3]; };
typedef int4 __attribute__((aligned(4))) loose_int4;

kernel void k(int form, int slip, global int *out, global int *a, global item *items,
              global struct record *records, global int4 *v, global float3 *v3, global int *none,
              local int4 *l)
{
    int i = get_global_id(0), at = i + slip;
    global char *bytes = (global char *)a;
    item mine = {i, {1, 2, 3}};
    int4 vectors[2] = {(int4)(1, 2, 3, 4), (int4)(5)};
    l[8 + i] = i;

    if (!form--) out[i] = items[8 + at].key; // BUG
    if (!form--) (items + 8 + at)->weights[2] = 1; // BUG
    if (!form--) items[8 + at] = mine; // BUG
    if (!form--) mine = items[8 + at]; // BUG
    if (!form--) out[i] = as_int(items[15].weights[2 + slip]); // BUG
    if (!form--) ((global struct nest *)a)[at].inner[1].key = 1; // BUG
    if (!form--) mine.weights[2 + slip] = 7; // BUG
    if (!form--) { global float *w = items[8 + i].weights; w[2 + slip] = 1; } // BUG
    if (!form--) ((global union bits *)a)[56 + at].bytes[3] = 1; // BUG
    if (!form--) records[43 + at].value += 1; // BUG
    if (!form--) ((global struct flags *)a)[77 + at] = (struct flags){{1, 2, 3}}; // BUG
    if (!form--) out[i] = ((global struct tail *)a)->values[55 + at]; // BUG
    if (!form--) out[i] = records[51].tag; // LEGAL

    if (!form--) v[8 + at] *= 2; // BUG
    if (!form--) v[8 + at].w = i; // BUG
    if (!form--) v[8 + at].xz = (int2)(1, 2); // BUG
    if (!form--) out[i] = v[8 + at].hi.s1; // BUG
    if (!form--) (*(v + 8 + at)).odd += 1; // BUG
    if (!form--) v3[8 + at] = (float3)(1, 2, 3).zyx, ((global int *)v3)[35 + 4 * i] = 0; // BUG
    if (!form--) out[i] = l[8 + at].y; // BUG
    if (!form--) vectors[1 + slip].s23 = i; // BUG
    if (!form--) out[i] = ((int *)&vectors)[at]; // BUG

    if (!form--) out[i] = *(global int *)(bytes + 8 * i + slip); // BUG kernel-misaligned
    if (!form--) *(global int4 *)(a + 8 * i + 2 * slip) = i; // BUG kernel-misaligned
    if (!form--) ((global short *)(bytes + slip))[i] = 1; // BUG kernel-misaligned
    if (!form--) ((global item *)(bytes + 2 * slip))[i] = mine; // BUG kernel-misaligned
    if (!form--) out[i] = ((local int2 *)((local int *)(l + 8 + i) + slip))->x; // BUG kernel-misaligned
    if (!form--) out[i] = *(int *)((char *)vectors + 4 + slip); // BUG kernel-misaligned
    if (!form--) *(global loose_int4 *)(a + 4 * i + 1) = i; // LEGAL
    if (!form--) out[i] = *(global char *)(global int4 *)(bytes + i); // LEGAL

    if (!form--) if (slip) out[i] = none[i]; // BUG kernel-null
    if (!form--) (slip ? none : a)[i] = 1; // BUG kernel-null
    if (!form--) { global item *p = 0; if (!slip) p = items + i; p->key = 1; } // BUG kernel-null
    if (!form--) out[i] = none ? none[i] : none == 0; // LEGAL
    out[8 + i] = mine.key + mine.weights[2] + vectors[1].w;
}
