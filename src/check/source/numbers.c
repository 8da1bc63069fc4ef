#include "check/source/numbers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool character(const char *text, struct kf_number *number)
{
    static const char escapes[] = "0\0n\nt\tr\r\\\\''\"\"";
    size_t length = strlen(text);
    *number = (struct kf_number){(signed char)text[1]};
    for (size_t i = 0; length == 4 && text[1] == '\\' && escapes[i]; i += 2) {
        if (escapes[i] == text[2]) {
            number->value = (unsigned char)escapes[i + 1];
            return true;
        }
    }
    return length == 3;
}

bool kf_literal(const struct kf_name *name, struct kf_number *number)
{
    if (name->code != KF_NUMBER)
        return name->code == KF_CHARACTER && character(name->text, number);
    const char *text = name->text;
    bool binary = text[0] == '0' && (text[1] == 'b' || text[1] == 'B');
    char *suffix = NULL;
    errno = 0;
    uint64_t value = binary ? strtoull(text + 2, &suffix, 2) : strtoull(text, &suffix, 0);
    if (errno || suffix[strspn(suffix, "uUlL")])
        return false;
    bool is_unsigned = strpbrk(suffix, "uU");
    uint64_t largest_int = is_unsigned || text[0] == '0' ? UINT32_MAX : INT32_MAX;
    bool is_long = strpbrk(suffix, "lL") || value > largest_int;
    is_unsigned |= value > (uint64_t)(is_long ? INT64_MAX : INT32_MAX);
    *number = (struct kf_number){(int64_t)value, is_unsigned, is_long};
    return true;
}

struct kf_number kf_narrow(int64_t value, size_t bytes, bool is_unsigned)
{
    if (bytes < 8) {
        int64_t range = (int64_t)1 << (8 * bytes);
        value &= range - 1;
        if (!is_unsigned && value >= range / 2)
            value -= range;
    }
    return (struct kf_number){value, is_unsigned && bytes >= 4, bytes >= 8};
}

struct kf_number kf_fold_unary(int code, struct kf_number operand)
{
    uint64_t bits = (uint64_t)operand.value;
    if (code == '!')
        return (struct kf_number){!bits};
    if (code != '+')
        bits = ~bits + (code == '-');
    return kf_narrow((int64_t)bits, operand.is_long ? 8 : 4, operand.is_unsigned);
}

static bool compare(int code, struct kf_number left, struct kf_number right)
{
    bool same = left.value == right.value;
    bool less =
        left.is_unsigned ? (uint64_t)left.value < (uint64_t)right.value : left.value < right.value;
    switch (code) {
    case '<':
        return less;
    case '>':
        return !less && !same;
    case KF_AT_MOST:
        return less || same;
    case KF_AT_LEAST:
        return !less;
    default:
        return same == (code == KF_EQUAL);
    }
}

static uint64_t calculate(int code, uint64_t a, uint64_t b, bool is_unsigned)
{
    switch (code) {
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/':
        return is_unsigned ? a / b : (uint64_t)((int64_t)a / (int64_t)b);
    case '%':
        return is_unsigned ? a % b : (uint64_t)((int64_t)a % (int64_t)b);
    case '&':
        return a & b;
    case '|':
        return a | b;
    case KF_SHIFT_LEFT:
        return a << b;
    case KF_SHIFT_RIGHT:
        return is_unsigned ? a >> b : (uint64_t)((int64_t)a >> b);
    default:
        return a ^ b;
    }
}

bool kf_fold(int code, struct kf_number left, struct kf_number right, struct kf_number *result)
{
    if (code == KF_AND || code == KF_OR) {
        bool value = code == KF_AND ? left.value && right.value : left.value || right.value;
        *result = (struct kf_number){value};
        return true;
    }
    if (code == KF_SHIFT_LEFT || code == KF_SHIFT_RIGHT) {
        if (right.value < 0 || right.value >= (left.is_long ? 64 : 32))
            return false;
    } else {
        bool is_long = left.is_long || right.is_long;
        bool is_unsigned = (left.is_unsigned && left.is_long == is_long) ||
                           (right.is_unsigned && right.is_long == is_long);
        left = kf_narrow(left.value, is_long ? 8 : 4, is_unsigned);
        right = kf_narrow(right.value, is_long ? 8 : 4, is_unsigned);
    }
    if (kf_is_comparison(code)) {
        *result = (struct kf_number){compare(code, left, right)};
        return true;
    }
    if ((code == '/' || code == '%') &&
        (!right.value || (left.value == INT64_MIN && right.value == -1)))
        return false;
    uint64_t bits = calculate(code, (uint64_t)left.value, (uint64_t)right.value, left.is_unsigned);
    *result = kf_narrow((int64_t)bits, left.is_long ? 8 : 4, left.is_unsigned);
    return true;
}

int kf_precedence(int code)
{
    static const unsigned char levels[KF_WORD] = {
        [KF_OR] = 1,
        [KF_AND] = 2,
        ['|'] = 3,
        ['^'] = 4,
        ['&'] = 5,
        [KF_EQUAL] = 6,
        [KF_UNEQUAL] = 6,
        ['<'] = 7,
        ['>'] = 7,
        [KF_AT_MOST] = 7,
        [KF_AT_LEAST] = 7,
        [KF_SHIFT_LEFT] = 8,
        [KF_SHIFT_RIGHT] = 8,
        ['+'] = 9,
        ['-'] = 9,
        ['*'] = 10,
        ['/'] = 10,
        ['%'] = 10,
    };
    return code < KF_WORD ? levels[code] : 0;
}

bool kf_is_comparison(int code)
{
    return kf_precedence(code) == kf_precedence(KF_EQUAL) ||
           kf_precedence(code) == kf_precedence('<');
}
