// Subscripts and pointer arithmetic in each address space, and where a pointer's bounds come from.
constant int table[8] = {2, 3, 5, 7, 11, 13, 17, 19};
constant char word[] = "letters";
typedef global int *cursor;

kernel void k(int form, int slip, global int *out, global int *a, global int *b,
              global int *sub_buffer, global uchar *a_byte_short, constant int *c, local int *l)
{
    local int tile[8], next_tile[8], grid[2][8];
    int i = get_global_id(0), at = i + slip, high = 56 + at, low = i - slip;
    int own[8] = {1, 2, 3, 4, 5, 6, 7, 8}, rows[2][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}}, one = 9;
    tile[i] = next_tile[i] = grid[1][i] = l[56 + i] = i + 1;

    if (!form--) out[i] = a[high]; // BUG
    if (!form--) a[high] = i; // BUG
    if (!form--) out[i] = a[low]; // BUG
    if (!form--) high[a] += 2; // BUG
    if (!form--) out[i] = a[high]++; // BUG
    if (!form--) out[i] = --*(a + high); // BUG
    if (!form--) out[i] = *(a + 63 - (7 - at)); // BUG
    if (!form--) out[i] = (&a[60])[high - 60]; // BUG
    if (!form--) out[i] = b[a[high] & 63]; // BUG
    if (!form--) out[i] = a[i + slip * 0x40000000L]; // BUG
    if (!form--) out[i] = a[(uint)low]; // BUG
    if (!form--) out[i] = slip ? a[64] : a[63]; // BUG
    if (!form--) sub_buffer[high] = i; // BUG
    if (!form--) sub_buffer[low] = i; // BUG
    if (!form--) out[i] = a_byte_short[247 + at]; // BUG
    if (!form--) out[i] = ((global int *)a_byte_short)[55 + at]; // BUG

    if (!form--) out[i] = c[high]; // BUG
    if (!form--) out[i] = table[at]; // BUG
    if (!form--) out[i] = word[at]; // BUG
    if (!form--) out[i] = l[high]; // BUG
    if (!form--) tile[at] = 0; // BUG
    if (!form--) out[i] = next_tile[low]; // BUG
    if (!form--) out[i] = grid[1][at]; // BUG
    if (!form--) own[at] = 0; // BUG
    if (!form--) out[i] = slip ? own[8] : own[7]; // BUG
    if (!form--) out[i] = rows[at / 4][at % 4]; // BUG
    if (!form--) out[i] = (&one)[slip]; // BUG
    if (!form--) out[i] = ((char *)&one)[3 + slip]; // BUG

    if (!form--) { cursor p = a + high; out[i] = *p++; } // BUG
    if (!form--) { global int *p = b, *r = p; p = a; r += high; *r = p[i]; } // BUG
    if (!form--) { global int (*row)[8] = (global int (*)[8])a; row[7][at] = 1; } // BUG
    if (!form--) for (global int *p = a + i; p < a + 64 + slip; p += 8) *p = 1; // BUG
    if (!form--) { int *p = own; while (p != own + 8 + slip) one += *p++; } // BUG
    if (!form--) { global int *a = b + 8; out[i] = a[high - 8]; } // BUG
    if (!form--) out[i] = (i & 1 ? a : b)[high]; // BUG
    if (!form--) { local int *p = l + 56; if (i == 7) p = tile; out[i] = p[at]; } // BUG
    if (!form--) { global int *p = a, *r = b, *t = p; p = r; r = t; p[high] = r[i]; } // BUG
    if (!form--) out[i] = *(one++, a + high); // BUG
    if (!form--) { global int *p; out[i] = (p = a + 56)[at]; } // BUG
    // The address is valid, but belongs to another buffer.
    if (!form--) out[i] = a[i + slip * (b - a)]; // BUG

    if (!form--) out[i] = *(global int *)((size_t)a + 4 * high); // BUG
    if (!form--) { ulong n = (ulong)(a + high); *(global int *)n = 1; } // BUG
    if (!form--) { global int *both[2] = {a, b}; out[i] = both[i & 1][high]; } // BUG
    if (!form--) { global int *p = a, **to = &p; *to = b; p[high] = 1; } // BUG
    if (!form--) { struct { int n; global int *p; } s = {high, a}; s.p[s.n] = 1; } // BUG

    // Addresses outside an object, and operands that are not evaluated, are no accesses.
    if (!form--) { global int *far = a - 1000; out[i] = far[1000 + i]; } // LEGAL
    if (!form--) out[i] = &a[64] - &*(a + i) + sizeof a[1000] + sizeof(own); // LEGAL
    if (!form--) out[i] = (i < 4 && a[60 + i]) + (i > 3 || b[60 + i]); // LEGAL
    if (!form--) out[i] = i ? a[i - 1] : 0; // LEGAL
    if (!form--) { int n = i; a[n++] += 1; own[--n]++; out[i] = n; } // LEGAL
    if (!form--) out[i] = ((int *)rows)[i]; // LEGAL
    if (!form--) { global int *p = a, **to = &p; *to = b; out[i] = p[i]; } // LEGAL
    if (!form--) { global int *p = a + i; again: *p = 1; if ((p += 8) < a + 64) goto again; } // LEGAL
    if (!form--) switch (i & 1) { case 0:; global int *p = a; p[i] = 1; break; default: p = b; p[i] = 2; } // LEGAL
    out[8 + i] = own[i] + one + tile[i];
}
