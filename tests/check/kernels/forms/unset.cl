// Values that nothing has set. A marked line is the one that reads the value.
typedef struct { char tag; int value; } padded;

int twice(int x) { return 2 * x; }
int maybe(int sets) { int result; if (sets) result = 4; return result; } // BUG kernel-uninitialised
void set(int *x) { *x = 1; }

kernel void k(int form, int slip, global int *out, global int *half_set,
              global int *fresh, local int *l)
{
    local int count;
    int i = get_local_id(0);
    if (!slip && !i) count = 0;
    l[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (!form--) { int x; if (!slip) x = 1; out[i] = x; } // BUG kernel-uninitialised
    if (!form--) { int x; if (!slip) x = 1; if (x > 0) out[i] = 1; } // BUG kernel-uninitialised
    if (!form--) { int x; if (!slip) x = i; out[x] = 1; } // BUG kernel-uninitialised
    if (!form--) { float x; if (!slip) x = 0; for (int n = 0; n < 3; n++) x += n; out[i] = x; } // BUG kernel-uninitialised
    if (!form--) { int x, y; if (!slip) x = 1; y = twice(x) + 1; out[i] = abs(y); } // BUG kernel-uninitialised
    if (!form--) out[i] = maybe(!slip);
    if (!form--) { for (int n = 0; n < 2; n++) { int x; if (!n || !slip) x = n; out[i] += x; } } // BUG kernel-uninitialised
    if (!form--) { int4 v; v.xyz = i; if (!slip) v.w = 1; out[i] = v.x + v.w; } // BUG kernel-uninitialised
    if (!form--) { int own[6]; for (int n = 0; n < 6 - slip; n++) own[n] = n; out[i] = own[i % 6]; } // BUG kernel-uninitialised
    if (!form--) { padded p; p.tag = 1; if (!slip) p.value = 2; out[i] = p.value; } // BUG kernel-uninitialised
    if (!form--) { global int *p; if (!slip) p = out; p[i] = 1; } // BUG kernel-uninitialised
    if (!form--) { int x; if (!slip) x = 1; switch (x) { case 1: out[i] = 1; } } // BUG kernel-uninitialised
    if (!form--) out[i] = l[i + slip]; // BUG kernel-uninitialised
    if (!form--) { int sums[2] = {0}, own[2]; own[0] = 0; own[0] += l[i + slip]; out[i] = own[0] + sums[1]; } // BUG kernel-uninitialised
    if (!form--) out[i] = vload2(i / 2 + slip, l).x; // BUG kernel-uninitialised
    if (!form--) out[i] = atomic_inc(&count) < 99; // BUG kernel-uninitialised
    if (!form--) out[i] = half_set[31 - i + slip] + 1; // BUG kernel-uninitialised
    if (!form--) atomic_add(out, l[i + slip]); // BUG kernel-uninitialised
    if (!form--) atomic_inc(half_set + 31 + slip); // BUG kernel-uninitialised
    if (!form--) { fresh[i] = half_set[24 + i + slip]; out[i] = fresh[i] * 2; } // BUG kernel-uninitialised
    if (!form--) { l[8 + i] = half_set[31 - i + slip]; l[8 + i] += 1; out[i] = l[8 + i]; } // BUG kernel-uninitialised

    if (!form--) { padded p, q; p.tag = 1; p.value = i; q = p; ((global padded *)fresh)[i] = q; out[i] = fresh[2 * i + 1] + 1; } // LEGAL
    if (!form--) { int x = l[2 * i] * 3; if (i < 4) out[i] = x; } // LEGAL
    if (!form--) { int x = l[2 * i]; out[i] = i < 4 ? x : 0; } // LEGAL
    if (!form--) { int x = l[2 * i]; if (i < 4 && x > 0) out[i] = 1; } // LEGAL
    if (!form--) out[i] = select(0, l[2 * i], i < 4); // LEGAL
    if (!form--) out[i] = vload2(0, l + i).x; // LEGAL
    if (!form--) { int x, own[2]; set(&x); set(own + 1); out[i] = x + own[1]; } // LEGAL
    if (!form--) { int x, *p = &x; x = l[8]; *p = 1; out[i] = x; } // LEGAL
    if (!form--) { l[16 + i] = l[8 + i] + 1; fresh[i] = half_set[32 + i]; } // LEGAL
    if (!form--) { local int *hidden[1] = {l}; hidden[0][8 + i] = 1; out[i] = l[8 + i]; } // LEGAL
    if (!form--) { atomic_xchg(l + 8 + i, 1); out[i] = l[8 + i]; } // LEGAL
}
