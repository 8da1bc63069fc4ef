// Each way in which a read can come to share an epoch with a write that seems to lie beyond a
// barrier. A form starts with a barrier of its own, so that no other form's write hides a miss.
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

int sync_unless(int skips) { if (skips) return 1; SYNC; return 0; }
int fetch(local int *l, int i) { return l[i]; } // BUG kernel-local-race
void put(local int *l, int i) { l[i] = i; } // BUG kernel-local-race

kernel void k(int form, int slip, global int *out, local int *l)
{
    int i = get_local_id(0), next = (i + slip) % 8, sum = 0;
    l[i] = i;
    if (!form--) {
        SYNC;
        for (int n = 0; n < 2; n++) { l[i] = n; SYNC; sum += l[next]; } // BUG kernel-local-race
    } else if (!form--) {
        SYNC;
        int n = 0;
        do { l[i] = n; SYNC; sum += l[next]; } while (++n < 2); // BUG kernel-local-race
    } else if (!form--) {
        SYNC;
        for (int n = 0; n < 2; n++) { l[i] = n; SYNC; sum += l[next]; if (n < 1 + slip) continue; SYNC; } // BUG kernel-local-race
    } else if (!form--) {
        for (int n = 0; n < 2; n++) { SYNC; sum += l[next]; if (n <= slip) break; SYNC; } l[i] = 1; // BUG kernel-local-race
    } else if (!form--) {
        SYNC; l[i] = 1; barrier(CLK_GLOBAL_MEM_FENCE); sum = l[next]; // BUG kernel-local-race
    } else if (!form--) {
        SYNC; l[i] = 1; if (!slip) SYNC; sum = l[7 - i]; // BUG kernel-local-race
    } else if (!form--) {
        SYNC; l[i] = 1; sync_unless(slip); sum = l[7 - i]; // BUG kernel-local-race
    } else if (!form--) {
        SYNC; l[i] = 1; sum = slip || sync_unless(0); sum += l[7 - i]; // BUG kernel-local-race
    } else if (!form--) {
        SYNC; l[i] = 1; switch (slip) { case 0: SYNC; case 1: sum = l[7 - i]; } // BUG kernel-local-race
    } else if (!form--) {
        SYNC; l[i] = 1; sum = fetch(l, next); // BUG kernel-local-race
    } else if (!form--) {
        SYNC; sum = l[next]; put(l, i); // BUG kernel-local-race
    }
    out[get_global_id(0)] = sum;
}
