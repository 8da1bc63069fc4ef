/* The conditions of #if, in a logic with a third value: only the driver knows. */
#include "check/source/numbers.h"
#include "check/source/preprocess.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static const char always_defined[] = "__OPENCL_VERSION__ __OPENCL_C_VERSION__ __FILE__ __LINE__";

/* The marks of other languages and of host compilers, in source that is shared with them. */
static const char never_defined[] =
    "__cplusplus __OPENCL_CPP_VERSION__ __CUDACC__ __CUDACC_RTC__ __HIPCC__ __HIPCC_RTC__ "
    "__METAL_VERSION__ __METAL__ __METAL_MACOS__ __METAL_IOS__ _OPENMP";

/* Names reserved to the implementation, those of the specification, and vendors' own. */
static const char maybe_defined[] =
    "__* _LP64 _ILP32 _WIN* _MSC_* _M_* _ARCH_* _BIG_ENDIAN _LITTLE_ENDIAN _OPENCL_* _CL_* "
    "cl_* CL_* CLK_* cles_* FP_* FLT_* DBL_* HALF_MAX* HALF_MIN* HALF_EPSILON HALF_DIG "
    "HALF_MANT_DIG HALF_RADIX M_E* M_LOG* M_LN* M_PI* M_1_PI* M_2_* M_SQRT* MAXFLOAT HUGE_VAL* "
    "INFINITY NAN NULL CHAR_BIT CHAR_MAX CHAR_MIN SCHAR_MAX SCHAR_MIN UCHAR_MAX SHRT_MAX SHRT_MIN "
    "USHRT_MAX INT_MAX INT_MIN UINT_MAX LONG_MAX LONG_MIN ULONG_MAX ATOMIC_VAR_INIT "
    "ATOMIC_FLAG_INIT MAX_WORK_DIM POCL_* LLVM_* CLANG_MAJOR ATI_OS_* kernel_exec as_* true false";

struct operand {
    struct kf_number number;
    bool unknown;
    kf_doubt doubt; /* a question that would help, if there is one */
};

struct condition {
    struct kf_unit *unit;
    const struct kf_token *at;
};

static uint64_t hash(const struct kf_name *name, uint64_t seed)
{
    return XXH64(name->text, strlen(name->text), seed);
}

static struct kf_truth ask(struct kf_unit *unit, uint64_t question)
{
    for (const struct kf_answer *answer = unit->answers; answer; answer = answer->next)
        if (answer->question == question)
            return (struct kf_truth){answer->yes};
    for (kf_doubt doubt = unit->last_question; doubt; doubt--)
        if (unit->questions[doubt] == question)
            return (struct kf_truth){.doubt = doubt};
    if (unit->last_question + 1 == KF_LOST)
        return (struct kf_truth){.doubt = KF_LOST};
    unit->questions[++unit->last_question] = question;
    return (struct kf_truth){.doubt = unit->last_question};
}

bool kf_may_be_drivers(const struct kf_name *name)
{
    return !kf_listed(name->text, never_defined) && kf_listed(name->text, maybe_defined);
}

struct kf_truth kf_is_defined(struct kf_unit *unit, struct kf_name *name)
{
    if (name->macro_settled || name->macro_doubt)
        return (struct kf_truth){name->macro != NULL, name->macro_doubt};
    if (kf_listed(name->text, always_defined))
        return (struct kf_truth){true};
    if (unit->driver_macros && !name->asked && name->code >= KF_WORD)
        name->asked = KF_ASKED_IF_DEFINED;
    if (unit->driver_macros || !kf_may_be_drivers(name))
        return (struct kf_truth){false};
    return ask(unit, hash(name, 0));
}

static struct operand known(int64_t value)
{
    return (struct operand){{value, .is_long = true}};
}

static bool take(struct condition *c, int code)
{
    bool found = kf_code(*c->at) == code;
    c->at += found;
    return found;
}

static struct operand read_defined(struct condition *c)
{
    bool bracketed = take(c, '(');
    if (!c->at->name)
        return (struct operand){.unknown = true};
    struct kf_truth truth = kf_is_defined(c->unit, c->at++->name);
    if (bracketed)
        take(c, ')');
    return truth.doubt ? (struct operand){.unknown = true, truth.doubt} : known(truth.is_true);
}

static struct operand read_word(struct condition *c, struct kf_name *name)
{
    if (strcmp(name->text, "defined") == 0)
        return read_defined(c);
    if (take(c, '(')) { /* __has_builtin(x) and its like */
        while (c->at->name && !take(c, ')'))
            c->at++;
        return (struct operand){.unknown = true};
    }
    if (kf_listed(name->text, "true false"))
        return known(name->text[0] == 't');
    /* A macro of the driver's whose value is not known yet is defined as itself. */
    if (c->unit->driver_macros && (name->macro ? name->is_drivers : !name->macro_settled))
        name->asked = KF_ASKED_FOR_VALUE;
    if (name->macro || c->unit->driver_macros)
        return known(0);
    struct kf_truth defined = kf_is_defined(c->unit, name);
    return defined.is_true || defined.doubt ? (struct operand){.unknown = true} : known(0);
}

static struct operand read_choice(struct condition *c);

static struct operand read_unary(struct condition *c)
{
    struct kf_name *name = c->at->name;
    struct operand operand = {.unknown = true};
    if (!name)
        return operand;
    c->at++;
    kf_descend(&c->unit->pool);
    if (name->code == '(') {
        operand = read_choice(c);
        operand.unknown |= !take(c, ')');
    } else if (name->code >= KF_WORD) {
        operand = read_word(c, name);
    } else if (name->code < KF_NUMBER && strchr("+-~!", name->code)) {
        operand = read_unary(c);
        operand.number = kf_fold_unary(name->code, operand.number);
    } else if (kf_literal(name, &operand.number)) {
        operand.unknown = false;
        operand.number.is_unsigned =
            name->code == KF_NUMBER && (strpbrk(name->text, "uU") || operand.number.value < 0);
    }
    kf_ascend(&c->unit->pool);
    operand.number.is_long = true;
    return operand;
}

static bool decides(int code, struct operand operand)
{
    return !operand.unknown && code == (operand.number.value ? KF_OR : KF_AND);
}

static struct operand read_binary(struct condition *c, int lowest)
{
    struct operand left = read_unary(c);
    while (kf_precedence(kf_code(*c->at)) >= lowest) {
        int code = kf_code(*c->at++);
        struct operand right = read_binary(c, kf_precedence(code) + 1);
        if (decides(code, left) || decides(code, right)) {
            left = known(code == KF_OR);
            continue;
        }
        left.unknown |= right.unknown || !kf_fold(code, left.number, right.number, &left.number);
        left.number.is_long = true;
        kf_add_doubt(&left.doubt, right.doubt);
    }
    return left;
}

static struct operand read_choice(struct condition *c)
{
    struct operand test = read_binary(c, 1);
    if (!take(c, '?'))
        return test;
    kf_descend(&c->unit->pool);
    struct operand yes = read_choice(c);
    take(c, ':');
    struct operand no = read_choice(c);
    kf_ascend(&c->unit->pool);
    if (test.unknown)
        return test;
    struct operand chosen = test.number.value ? yes : no;
    chosen.number.is_unsigned = yes.number.is_unsigned || no.number.is_unsigned;
    return chosen;
}

struct kf_truth kf_read_condition(struct kf_preprocessor *pp)
{
    size_t start = pp->scratch.count;
    pp->in_condition = true;
    kf_expand_line(pp);
    pp->in_condition = false;
    kf_doubt doubt = 0;
    uint64_t question = 1;
    for (size_t i = start; i < pp->scratch.count; i++) {
        kf_add_doubt(&doubt, pp->scratch.at[i].doubt);
        const struct kf_name *name = pp->scratch.at[i].name;
        if (name) {
            kf_spend(&pp->unit->pool, 8 + strlen(name->text) / 8);
            question = hash(name, question);
        }
    }
    struct condition condition = {pp->unit, &pp->scratch.at[start]};
    struct operand result = read_choice(&condition);
    pp->scratch.count = start;
    kf_add_doubt(&doubt, result.doubt);
    bool is_open = !doubt && (result.unknown || condition.at->name);
    pp->unit->is_inexact |= is_open;
    if (is_open)
        return ask(pp->unit, question);
    return (struct kf_truth){result.number.value != 0, doubt};
}
