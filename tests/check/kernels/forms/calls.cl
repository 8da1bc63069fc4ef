// Accesses in helpers and macros, and the calls that lead to them.
#define AT(p, n) (p)[n] // BUG
#define STORE(p, n, value) do { *((p) + (n)) = (value); } while (0) // BUG
#define TWICE(x) ((x) + (x))
#define GETTER(type) type get_##type(global const type *p, int n) { return p[n]; } // BUG
#define OVERLOADED __attribute__((overloadable))

struct view { global int *data; int offset; };

int declared_first(global const int *, int);
GETTER(uint) // CALL

void put(global int *p, int n) { p[n] = n; } // BUG
void put_next(global int *p, int n) { put(p + 1, n - 1); } // CALL
inline void bump(int *p) { ++*p; } // BUG
int of_array(int values[8], int n) { return values[n]; } // BUG
int of_constant(constant int *p, int n) { return p[n]; } // BUG
int of_view(struct view v, int n) { return v.data[v.offset + n]; } // BUG
int of_view_pointer(const struct view *v, int n) { return v->data[v->offset + n]; } // BUG
int of_own_array(int n) { int own[8] = {1, 2, 3, 4, 5, 6, 7, 8}; return own[n]; } // BUG
OVERLOADED int get(global int *p, int n) { return p[n]; } // BUG
OVERLOADED int get(local int *p, int n) { return p[n] + 1; } // BUG
OVERLOADED int get(int n) { return n; }
global int *row(global int *p, int n) { return p + 8 * n; }
global int *either(global int *p, global int *r, bool first) { if (first) return p; return r; }
void advance(global int **p, int n) { *p += n; }
int nothing(void) { return 3; }

kernel void callee(global int *p, int n)
{
    p[n] = 5; // BUG
}

kernel void k(int form, int slip, global int *out, global int *a, global int *b, constant int *c)
{
    local int tile[8];
    int i = get_global_id(0), at = i + slip, high = 56 + at;
    int own[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    struct view v = {a, 56};
    tile[i] = i;

    if (!form--) put(a, high); // CALL
    if (!form--) put_next(b, high); // CALL
    if (!form--) bump(&own[at]); // CALL
    if (!form--) out[i] = of_array(own, at); // CALL
    if (!form--) out[i] = of_constant(c + 56, at); // CALL
    if (!form--) out[i] = of_view(v, at); // CALL
    if (!form--) out[i] = of_view_pointer(&v, at); // CALL
    if (!form--) out[i] = of_own_array(at); // CALL
    if (!form--) out[i] = get(a, get(high)); // CALL
    if (!form--) out[i] = get(tile, at); // CALL
    if (!form--) out[i] = declared_first(a, high); // CALL
    if (!form--) callee(a, high); // CALL
    if (!form--) row(a, 7)[at] = nothing(); // BUG
    if (!form--) { global int *p = either(a, row(b, 0), i & 1); p[high] = 1; } // BUG
    if (!form--) { global int *p = a; advance(&p, high); *p = 1; } // BUG
    if (!form--) out[i] = get(a[high]); // BUG

    if (!form--) AT(a, high) = 1; // CALL
    if (!form--) STORE(b, high, i); // CALL
    if (!form--) out[i] = get_uint((global uint *)a, high); // CALL
    if (!form--) out[i] = TWICE(a[high]); // BUG
    if (!form--) out[i] = get(row(a, 0), get(row(b, 1), i) & 63); // LEGAL
    out[8 + i] = own[i];
}

int declared_first(global const int *p, int n)
{
    return p[n]; // BUG
}
