/* What a device's compiler predefines. A small program says it in the names of its kernels, so that
 * nothing has to run. The answers are kept for the process, and on disk. */
#include "check/detect/twin/twins.h"

#include <pthread.h>
#include <stdio.h>

enum { MOST_KNOWN_BYTES = 256 << 10, LINE_BYTES = 128 };

static const char kind[] = "macros1";

struct answers {
    struct ck_key key;
    char *directives;
    struct answers *next;
};

static pthread_mutex_t answering = PTHREAD_MUTEX_INITIALIZER;
static struct answers *all_answers;

/* With `answering`. */
static struct answers *answers_for(struct ck_key key, const char *options)
{
    ck_key_add(&key, options, strlen(options));
    struct answers *answers = all_answers;
    while (answers && memcmp(&answers->key, &key, sizeof key) != 0)
        answers = answers->next;
    if (answers)
        return answers;
    size_t size = 0;
    answers = CK_NEW(struct answers);
    *answers = (struct answers){key, ck_cache_load(kind, &key, &size), all_answers};
    if (!answers->directives || size > MOST_KNOWN_BYTES) {
        ck_free(answers->directives);
        answers->directives = ck_copy_text("");
    }
    return all_answers = answers;
}

char *ck_known_macros(struct ck_key compiler, const char *options)
{
    pthread_mutex_lock(&answering);
    char *directives = ck_copy_text(answers_for(compiler, options)->directives);
    pthread_mutex_unlock(&answering);
    return directives;
}

static size_t room_for(const struct ck_macro_question *questions)
{
    size_t bytes = 4 * (size_t)LINE_BYTES;
    for (; questions; questions = questions->next)
        bytes += LINE_BYTES + 2 * strlen(questions->name);
    return bytes;
}

static char *write_probe(const struct ck_macro_question *questions)
{
    char *text = ck_alloc(room_for(questions));
    char *end = stpcpy(text, "#define _CK_JOIN(a, b) a##b\n"
                             "#define _CK_ANSWER(a, b) __kernel void _CK_JOIN(a, b)(int x) {}\n"
                             "_CK_ANSWER(_ck_, probe)\n");
    for (unsigned i = 0; questions; questions = questions->next, i++)
        end += sprintf(end, "#ifdef %s\n_CK_ANSWER(_ck_%u_, %s)\n#endif\n", questions->name, i,
                       questions->wants_value ? questions->name : "");
    return text;
}

static char *kernel_names(cl_program program)
{
    size_t size = 0;
    if (ck_driver.clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size))
        return NULL;
    char *names = ck_alloc(size + 1);
    ck_driver.clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, size, names, NULL);
    return names;
}

static void add_answers(struct answers *answers, const struct ck_macro_question *questions,
                        const char *names)
{
    size_t known = strlen(answers->directives);
    answers->directives =
        ck_resize(answers->directives, known + room_for(questions) + strlen(names));
    char *end = answers->directives + known;
    for (unsigned i = 0; questions; questions = questions->next, i++) {
        char start[32];
        int length = sprintf(start, "_ck_%u_", i);
        const char *name = questions->name;
        const char *found = strstr(names, start);
        if (!found)
            end += sprintf(end, "#undef %s\n", name);
        else if (questions->wants_value)
            end += sprintf(end, "#define %s %.*s\n", name, (int)strcspn(found + length, ";"),
                           found + length);
        else
            end += sprintf(end, "#define %s %s\n", name, name);
    }
    ck_cache_store(kind, &answers->key, answers->directives, strlen(answers->directives));
}

bool ck_ask_about_macros(const struct ck_twin *twin, struct ck_key compiler, const char *options,
                         const struct ck_macro_question *questions)
{
    char *text = write_probe(questions);
    cl_program probe = ck_build_text(twin, text, options);
    ck_free(text);
    if (!probe)
        return false;
    char *names = kernel_names(probe);
    ck_driver.clReleaseProgram(probe);
    bool is_answered = names && strstr(names, "_ck_probe");
    pthread_mutex_lock(&answering);
    if (is_answered)
        add_answers(answers_for(compiler, options), questions, names);
    pthread_mutex_unlock(&answering);
    ck_free(names);
    return is_answered;
}
