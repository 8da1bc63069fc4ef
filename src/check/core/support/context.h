/* The registers of the code that a signal interrupted. Elsewhere than on x86-64 they are not read,
 * and the detectors that need them are off. */
#ifndef CK_CONTEXT_H
#define CK_CONTEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

struct ck_registers {
    uintptr_t instruction, stack, arguments[2];
    bool fault_was_store;
};

#ifdef __x86_64__
enum { CK_READS_REGISTERS = true };

static inline struct ck_registers ck_registers_of(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    return (struct ck_registers){(uintptr_t)registers[REG_RIP],
                                 (uintptr_t)registers[REG_RSP],
                                 {(uintptr_t)registers[REG_RDI], (uintptr_t)registers[REG_RSI]},
                                 registers[REG_ERR] & 2};
}

/* On the handler's return the thread calls `function`, which does not return. */
static inline bool ck_divert(ucontext_t *context, void (*function)(void))
{
    enum { RED_ZONE = 128 };
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RSP] = (registers[REG_RSP] - RED_ZONE) / 16 * 16 - 8;
    registers[REG_RIP] = (greg_t)function;
    return true;
}
#else
enum { CK_READS_REGISTERS = false };
#define ck_registers_of(context) ((void)(context), (struct ck_registers){0})
#define ck_divert(context, function) ((void)(context), (void)(function), false)
#endif

#endif
