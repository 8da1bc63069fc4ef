/* The experiments: what each asks, what the specification promises, and the checker's rule. */
#ifndef PROBE_EXPERIMENTS_H
#define PROBE_EXPERIMENTS_H

#include "check/catalogue/ids.h"
#include "probe/behaviour/lab.h"

struct experiment {
    const char *name;
    void (*run)(struct lab *lab);
    const char *question;
    const char *promise;
    cl_device_svm_capabilities needs;
    enum ck_rule rule; /* that it breaks, or that it keeps to if it is within the specification */
    bool within_spec;
    bool on_pairs;
};

enum { EXPERIMENT_COUNT = 20 };

extern const struct experiment experiments[EXPERIMENT_COUNT];

/* NULL if there is none. */
const struct experiment *experiment_named(const char *name);

/* host_pointers.c */
void try_host_ptr_map(struct lab *lab);
void try_host_ptr_zero_copy(struct lab *lab);
void try_host_ptr_write_back(struct lab *lab);
/* aliases.c */
void try_two_contexts(struct lab *lab);
void try_live_map(struct lab *lab);
/* loops.c */
void try_loop_write(struct lab *lab);
void try_loop_map(struct lab *lab);
void try_loop_map_once(struct lab *lab);
void try_loop_staging(struct lab *lab);
/* non_blocking.c */
void try_non_blocking_idle(struct lab *lab);
void try_non_blocking_busy(struct lab *lab);
/* running_kernel.c */
void try_running_coarse(struct lab *lab);
void try_running_fine(struct lab *lab);
void try_running_atomics_flag(struct lab *lab);
void try_running_atomic_ops(struct lab *lab);
/* svm_pointers.c */
void try_stored_undeclared(struct lab *lab);
void try_integers_declared(struct lab *lab);
void try_integers_undeclared(struct lab *lab);
void try_struct_declared(struct lab *lab);
void try_struct_undeclared(struct lab *lab);

#endif
