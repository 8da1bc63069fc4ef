// Unset values in private variables, also through pointers.
// GROUPS 2
typedef struct { float x, y, z; } P;
typedef union { uint u; float f; } U;
void add_float(volatile global float *p, float v) { U a, b; do { a.f = *p; b.f = a.f + v; } while (atomic_cmpxchg((volatile global uint *)p, a.u, b.u) != a.u); }
void fill(int *t, int n) { for (int i = 0; i < n; i++) t[i] = i; }
int sum(const int *t, int n) { int s = 0; for (int i = 0; i < n; i++) s += t[i]; return s; } // BUG kernel-uninitialised
void pick(int *r, int c) { if (c) *r = 1; }
kernel void k(int form, int slip, global int *out, global float *f, global int *zeros)
{
    int i = get_local_id(0), g = get_global_id(0);
    if (!form--) add_float((global float *)zeros, 1.0f); // LEGAL
    if (!form--) { int t[4]; fill(t, 4 - slip); out[g] = sum(t, 4); }
    if (!form--) { int r; pick(&r, !slip); out[g] = r; } // BUG kernel-uninitialised
    if (!form--) { P p; p.x = 1; p.y = 2; if (!slip) p.z = 3; f[g] = p.x + p.y + p.z; } // BUG kernel-uninitialised
    if (!form--) { float best; int at; if (!slip) best = 0; at = 0; for (int n = 0; n < 4; n++) if (f[16 + n] > best) { best = f[16 + n]; at = n; } out[g] = at; } // BUG kernel-uninitialised
    if (!form--) { float m; if (!slip) m = 0; for (int n = 0; n < 4; n++) m = max(m, f[16 + n]); f[g] = m; } // BUG kernel-uninitialised
    if (!form--) { uint h; if (!slip) h = 0; for (int n = 0; n < 4; n++) h = (h << 5) + h + n; out[g] = h & 255; } // BUG kernel-uninitialised
    if (!form--) { uint flags; if (!slip) flags = 0; flags |= 4; if (flags & 1) out[g] = 1; } // BUG kernel-uninitialised
    if (!form--) { int hist[8]; if (!slip) for (int n = 0; n < 8; n++) hist[n] = 0; hist[i]++; out[g] = hist[i]; } // BUG kernel-uninitialised
    if (!form--) { float acc[2][2]; acc[0][0] = acc[0][1] = acc[1][0] = 0; if (!slip) acc[1][1] = 0; for (int a = 0; a < 2; a++) for (int b = 0; b < 2; b++) acc[a][b] += 1; f[g] = acc[1][1]; } // BUG kernel-uninitialised
    if (!form--) { int big[300]; for (int n = 0; n < 150 + 150 * !slip; n++) big[n] = n; out[g] = big[200 + i]; } // BUG kernel-uninitialised
    if (!form--) { float t[4]; if (!slip) vstore4((float4)1, 0, t); f[g] = vload2(1, t).x; } // BUG kernel-uninitialised
    if (!form--) { float c; f[g] = sincos(1.0f, &c) + c; } // LEGAL
    if (!form--) { int x, y, *both[2] = {&x, &y}; *both[i & 1] = 1; out[g] = i & 1 ? y : x; } // LEGAL
    if (!form--) { uint w; w = (w & 0xffff0000) | 1; w = (w & 0xffff) | 0x20000; out[g] = w; } // LEGAL
    if (!form--) { uint w; for (int n = 0; n < 4; n++) w = w << 8 | n; out[g] = w; } // LEGAL
    if (!form--) { U both; both.f = 1; out[g] = both.u; } // LEGAL
}
