#include "mutation.h"

#include <stdio.h>

enum edit { FLIP_BIT, SET_BYTE, ERASE, REPEAT, CUT_OFF, INSERT_ODDITY, INSERT_WORD, EDITS };

static const char *const oddities[] = {"\n",
                                       "\r\n",
                                       " ",
                                       "\t",
                                       "%n%s",
                                       "\033[2J",
                                       "\xff\xfe",
                                       "\xe2\x80\xa8",
                                       "\\",
                                       "[",
                                       "*",
                                       "/",
                                       "#",
                                       "-1",
                                       "0",
                                       "4294967296",
                                       "18446744073709551615",
                                       "18446744073709551616",
                                       NULL};

size_t case_count(size_t usual)
{
    const char *times = getenv("CLFERRY_FUZZ_TIMES");
    return times ? usual * fy_max(strtoul(times, NULL, 10), 1) : usual;
}

static const char *pick(struct random *random, const char *const *words)
{
    size_t count = 1;
    while (words[count])
        count++;
    return words[random_below(random, count)];
}

static void insert(struct input *input, size_t at, const char *bytes, size_t size)
{
    size = fy_min(size, MOST_INPUT_BYTES - input->size);
    memmove(input->bytes + at + size, input->bytes + at, input->size - at);
    memmove(input->bytes + at, bytes, size);
    input->size += size;
}

static void edit(struct random *random, const char *const *words, struct input *input)
{
    size_t at = random_below(random, input->size + 1);
    size_t span = fy_min(random_size(random, 32), input->size - at);
    enum edit kind = (enum edit)random_below(random, EDITS);
    if (kind == FLIP_BIT) {
        input->bytes[at] = (char)(input->bytes[at] ^ 1 << random_below(random, 8));
    } else if (kind == SET_BYTE) {
        input->bytes[at] = (char)random_below(random, 256);
    } else if (kind == ERASE) {
        memmove(input->bytes + at, input->bytes + at + span, input->size - at - span);
        input->size -= span;
    } else if (kind == REPEAT) {
        for (size_t times = random_size(random, 256); times > 0; times--)
            insert(input, at, input->bytes + at, span);
    } else if (kind == CUT_OFF) {
        input->size = at;
    } else {
        const char *word = pick(random, kind == INSERT_WORD ? words : oddities);
        insert(input, at, word, strlen(word));
    }
    input->bytes[input->size] = '\0';
}

void mutate(struct random *random, const void *original, size_t size, const char *const *words,
            struct input *out)
{
    assert_true(size <= MOST_INPUT_BYTES);
    memcpy(out->bytes, original, size);
    out->bytes[size] = '\0';
    out->size = size;
    for (size_t edits = random_size(random, 4); edits > 0; edits--)
        edit(random, words, out);
}

void save(const char *path, const struct input *input)
{
    /* Truncating a file instead would make ext4 write it out each time. */
    remove(path);
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    assert_int_equal(fwrite(input->bytes, 1, input->size, file), input->size);
    assert_int_equal(fclose(file), 0);
}
