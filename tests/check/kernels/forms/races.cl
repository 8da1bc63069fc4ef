// Races, and what only looks like one.
// GROUPS 2
typedef struct { int key; short low, high; } item;
#define SHARE(p, n) p[n] = g // BUG kernel-local-race

int neighbour(local const int *row, int i) { return row[i]; } // BUG kernel-local-race

kernel void k(int form, int slip, global int *out, global int *a, global uchar *bytes,
              global int4 *v, global item *items, global int *sub_buffer, local int *l)
{
    local int scalar;
    local float4 vectors[8];
    int i = get_local_id(0), g = get_global_id(0), next = (i + slip) % 8;
    volatile local int *unsynchronised = l;
    l[i] = l[8 + i] = g;
    vectors[i] = 1;
    if (!i) scalar = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (!form--) l[i] = 1, out[g] = l[next]; // BUG kernel-local-race
    if (!form--) out[g] = l[next], l[i] = 1; // BUG kernel-local-race
    if (!form--) l[i] += l[(i + 8 - slip) % 8]; // BUG kernel-local-race
    if (!form--) if (i <= slip) scalar = g; // BUG kernel-local-race
    if (!form--) if (i <= slip) scalar++; // BUG kernel-local-race
    if (!form--) SHARE(l, i >> slip);
    if (!form--) l[i] = 2, out[g] = neighbour(l, next); // BUG kernel-local-race
    if (!form--) vectors[i].x = g, out[g] = slip ? vectors[7 - i].wx.y : vectors[7 - i].yz.x; // BUG kernel-local-race
    if (!form--) vstore2((int2)g, 0, l + i * (2 - slip)); // BUG kernel-local-race
    if (!form--) { atomic_inc(&scalar); if (slip && i == 7) out[g] = scalar; } // BUG kernel-local-race
    if (!form--) { if (slip && i == 3) scalar = 5; atomic_inc(&scalar); } // BUG kernel-local-race
    if (!form--) { l[i] = 3; mem_fence(CLK_LOCAL_MEM_FENCE); out[g] = l[next]; } // BUG kernel-local-race
    if (!form--) unsynchronised[i] += unsynchronised[next]; // WARNING kernel-local-race
    if (!form--) if (i <= slip) scalar = 1; // NOTE kernel-local-race
    if (!form--) out[g] = l[0] + l[7 - i]; // LEGAL
    if (!form--) ((local uchar *)l)[i] = g; // LEGAL

    if (!form--) a[g >> slip] = g; // BUG kernel-global-race
    if (!form--) a[slip ? i : g] = g; // BUG kernel-global-race
    if (!form--) a[g] = a[g + slip] + 1; // BUG kernel-global-race
    if (!form--) if (!i) a[slip ? 0 : g] += 1; // BUG kernel-global-race
    if (!form--) bytes[g >> slip] = g; // BUG kernel-global-race
    if (!form--) if (g & 1) v[g / 2].lo = g; else if (slip) v[g / 2].yz = g; else v[g / 2].hi = g; // BUG kernel-global-race
    if (!form--) if (g & 1) items[g / 2].low = g; else (&items[g / 2].high)[-slip] = g; // BUG kernel-global-race
    if (!form--) { sub_buffer[g] = g; out[g] = sub_buffer[g ^ 8 * slip]; } // BUG kernel-global-race
    if (!form--) { atomic_add(a, g); if (slip && !g) out[g] = *a; } // BUG kernel-global-race
    if (!form--) a[slip ? 0 : g] = 7; // NOTE kernel-global-race
    if (!form--) atomic_max(a + g % 2, g); // LEGAL
    if (!form--) { int old; do old = *a; while (atomic_cmpxchg(a, old, old + g) != old); } // LEGAL
}
