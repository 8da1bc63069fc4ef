#include "check/source/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_BYTES = 64 << 20, MOST_PATHS = 1 << 14 };

/* Before the path of an embedded header, in the table of files. No #include can spell it. */
#define EMBEDDED "\n"

static void place(struct kf_inputs *inputs, struct kf_file *file, const char *text, size_t length)
{
    file->text = text;
    file->position = inputs->last_position + 1;
    inputs->last_position = file->position + (uint32_t)length;
}

static size_t count_lines(const char *text, size_t length)
{
    size_t count = 1;
    for (size_t i = 0; i < length; i++)
        count += text[i] == '\n' || text[i] == '\r';
    return count;
}

/* Gives `file` the text, after removing line splices, carriage returns, null bytes and a byte order
 * mark in place. */
static void adopt(struct kf_inputs *inputs, struct kf_file *file, char *text, size_t length)
{
    file->lines = kf_alloc(&inputs->pool, count_lines(text, length) * sizeof *file->lines);
    file->line_count = 1;
    char *to = text;
    for (size_t i = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0; i < length; i++) {
        size_t end = text[i] == '\\' ? i + 1 + strspn(text + i + 1, " \t") : i;
        if (text[end] != '\n' && text[end] != '\r') {
            *to++ = (char)(text[i] ? text[i] : ' ');
            continue;
        }
        bool is_splice = end > i;
        i = end + (text[end] == '\r' && text[end + 1] == '\n');
        if (!is_splice)
            *to++ = '\n';
        file->lines[file->line_count++] = (uint32_t)(to - text);
    }
    *to = '\0';
    place(inputs, file, text, (size_t)(to - text));
}

static void read_text(struct kf_inputs *inputs, struct kf_file *file)
{
    struct stat status;
    if (stat(file->path, &status) || !S_ISREG(status.st_mode) ||
        inputs->bytes + (size_t)status.st_size > MOST_BYTES)
        return;
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    size_t length = (size_t)status.st_size;
    inputs->bytes += length;
    char *text = kf_alloc(&inputs->pool, length + 1);
    ssize_t got = TEMP_FAILURE_RETRY(read(descriptor, text, length));
    close(descriptor);
    if (got == status.st_size)
        adopt(inputs, file, text, length);
}

static struct kf_file *new_file(struct kf_inputs *inputs, const char *key, size_t length)
{
    struct kf_file *file = KF_NEW(&inputs->pool, struct kf_file);
    const char *copy = kf_text(&inputs->pool, key, length);
    file->is_embedded = *copy == *EMBEDDED;
    file->path = copy + file->is_embedded;
    HASH_ADD_KEYPTR(hh, inputs->files, copy, length, file);
    return file;
}

static void find_same(const struct kf_inputs *inputs, struct kf_file *file)
{
    file->same = inputs->files;
    while (file->text && (!file->same->text || strcmp(file->same->text, file->text) != 0))
        file->same = file->same->hh.next;
}

static const struct kf_file *file_at(struct kf_inputs *inputs, const char *directory,
                                     size_t directory_length, const char *name)
{
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%.*s%s%s", (int)directory_length, directory,
                          directory_length ? "/" : "", name);
    if (length >= PATH_MAX || *path == *EMBEDDED)
        return NULL;
    struct kf_file *file = NULL;
    HASH_FIND_STR(inputs->files, path, file);
    if (!file && !inputs->sealed && HASH_COUNT(inputs->files) < MOST_PATHS) {
        file = new_file(inputs, path, (size_t)length);
        read_text(inputs, file);
        find_same(inputs, file);
    }
    return file && file->text ? file : NULL;
}

/* Drivers treat embedded headers as files in a directory, so "a/../b.h" and "./b.h" are "b.h". */
static bool embedded_key(char key[PATH_MAX], const char *directory, size_t directory_length,
                         const char *name)
{
    const char *root = *name == '/' ? "/" : "";
    if (snprintf(key, PATH_MAX, EMBEDDED "%s%.*s/%s", root, (int)directory_length, directory,
                 name) >= PATH_MAX)
        return false;
    char *start = key + 1 + strlen(root);
    char *to = start;
    for (const char *from = start; *(from += strspn(from, "/"));) {
        size_t size = strcspn(from, "/");
        if (size == 2 && strncmp(from, "..", size) == 0 && to > start) {
            char *slash = memrchr(start, '/', (size_t)(to - start));
            to = slash ? slash : start;
        } else if (size != 1 || *from != '.') {
            if (to > start)
                *to++ = '/';
            to = (char *)memmove(to, from, size) + size;
        }
        from += size;
    }
    *to = '\0';
    return true;
}

static const struct kf_file *embedded_at(struct kf_inputs *inputs, const char *directory,
                                         size_t directory_length, const char *name)
{
    char key[PATH_MAX];
    struct kf_file *file = NULL;
    if (embedded_key(key, directory, directory_length, name))
        HASH_FIND_STR(inputs->files, key, file);
    return file;
}

void kf_inputs_embed(struct kf_inputs *inputs, const char *name, struct ck_field text)
{
    char key[PATH_MAX];
    if (embedded_at(inputs, "", 0, name))
        return;
    inputs->bytes += text.size;
    /* Left out, it could be mistaken for a file on disk. */
    inputs->other_language |= inputs->bytes > MOST_BYTES;
    if (inputs->bytes > MOST_BYTES || !embedded_key(key, "", 0, name))
        return;
    struct kf_file *file = new_file(inputs, key, strlen(key));
    adopt(inputs, file, kf_text(&inputs->pool, text.bytes, text.size), text.size);
    find_same(inputs, file);
}

const struct kf_file *kf_find_include(struct kf_inputs *inputs, const char *name,
                                      const struct kf_file *beside)
{
    const struct kf_file *file = NULL;
    if (name[0] != '/' && beside && beside->path) {
        const char *slash = strrchr(beside->path, '/');
        size_t length = slash ? (size_t)(slash - beside->path) : 0;
        file = (beside->is_embedded ? embedded_at : file_at)(inputs, beside->path, length, name);
    }
    file = file ? file : embedded_at(inputs, "", 0, name);
    for (const struct kf_directory *in = inputs->directories; in && !file && name[0] != '/';
         in = in->next)
        file = file_at(inputs, in->path, strlen(in->path), name);
    /* Drivers also look in the working directory. */
    return file ? file : file_at(inputs, "", 0, name);
}

/* Cuts the next word out of the options, in place. Quotes group, and are dropped. */
static char *next_word(char **options)
{
    static const char spaces[] = " \t\r\n";
    char *word = *options + strspn(*options, spaces);
    char *from = word;
    char *to = word;
    for (char quote = 0; *from && (quote || !strchr(spaces, *from)); from++) {
        if (*from == '\\' && from[1] && strchr("\" ", from[1]))
            *to++ = *++from;
        else if (*from == quote)
            quote = 0;
        else if (!quote && (*from == '"' || (*from == '\'' && from == word)))
            quote = *from;
        else
            *to++ = (char)(*from == '\n' ? ' ' : *from);
    }
    *options = from + (*from != '\0');
    *to = '\0';
    return word;
}

static char *write_definition(char *to, char *definition)
{
    char *equals = strchr(definition, '=');
    if (equals)
        *equals = ' ';
    return to + sprintf(to, "#define %s%s\n", definition, equals ? "" : " 1");
}

static void read_options(struct kf_inputs *inputs, const char *options)
{
    size_t length = strlen(options);
    inputs->all_options = kf_text(&inputs->pool, options, length);
    char *rest = kf_text(&inputs->pool, options, length);
    char *to = kf_alloc(&inputs->pool, 8 * length + 1); /* "-D" grows most, to "#define  1\n" */
    inputs->options.text = to;
    struct kf_directory **last = &inputs->directories;
    const char *first = rest;
    char *kept = kf_alloc(&inputs->pool, length + 1);
    inputs->option_text = kept;
    while (*rest) {
        const char *written = options + (rest - first);
        char *word = next_word(&rest);
        inputs->other_language |= kf_listed(word, "-cl-std=CLC++* -cl-std=clc++* -cl-std=c++* -x");
        if (strcmp(word, "-include") == 0) {
            to += sprintf(to, "#include \"%s\"\n", next_word(&rest));
            continue;
        }
        bool has_value = kf_listed(word, "-D* -U* -I*");
        char *value = !has_value ? NULL : word[2] ? word + 2 : next_word(&rest);
        /* The driver's own headers may read such macros. */
        if (!has_value || (word[1] != 'I' && kf_listed(value, "__opencl_* __OPENCL_* cl_*")))
            kept = mempcpy(kept, written, (size_t)(options + (rest - first) - written));
        if (!has_value)
            continue;
        if (word[1] == 'D') {
            to = write_definition(to, value);
        } else if (word[1] == 'U') {
            to += sprintf(to, "#undef %s\n", value);
        } else {
            *last = KF_NEW(&inputs->pool, struct kf_directory);
            (*last)->path = value;
            last = &(*last)->next;
        }
    }
}

void kf_inputs_init(struct kf_inputs *inputs, const char *source, size_t length,
                    const char *options)
{
    bool usable = source && length <= MOST_BYTES;
    length = usable ? length : 0;
    adopt(inputs, &inputs->source, kf_text(&inputs->pool, usable ? source : "", length), length);
    read_options(inputs, options ? options : "");
}

static void save_text(const struct kf_file *file, struct ck_row *row)
{
    ck_row_add(row, file->text, strlen(file->text));
    ck_row_add(row, file->lines, file->line_count * sizeof *file->lines);
}

/* A file that could not be read is the same as one that is missing from sealed inputs. */
void kf_inputs_save(const struct kf_inputs *inputs, struct ck_row *row)
{
    ck_row_add(row, inputs->all_options, strlen(inputs->all_options));
    ck_row_add(row, "", inputs->other_language);
    save_text(&inputs->source, row);
    for (const struct kf_file *file = inputs->files; file; file = file->hh.next) {
        if (!file->text)
            continue;
        ck_row_add(row, file->hh.key, file->hh.keylen);
        save_text(file, row);
    }
}

static bool restore_text(struct kf_inputs *inputs, struct kf_file *file, struct ck_field *saved)
{
    struct ck_field text = ck_field_take(saved);
    struct ck_field lines = ck_field_take(saved);
    if (!text.bytes || !lines.size || lines.size % sizeof *file->lines ||
        memchr(text.bytes, '\0', text.size))
        return false;
    file->lines = memcpy(kf_alloc(&inputs->pool, lines.size), lines.bytes, lines.size);
    file->line_count = lines.size / sizeof *file->lines;
    for (size_t i = 0; i < file->line_count; i++) {
        if (file->lines[i] > text.size || (i ? file->lines[i] < file->lines[i - 1] : *file->lines))
            return false;
    }
    place(inputs, file, kf_text(&inputs->pool, text.bytes, text.size), text.size);
    return true;
}

bool kf_inputs_restore(struct kf_inputs *inputs, struct ck_field saved)
{
    inputs->sealed = true;
    struct ck_field options = ck_field_take(&saved);
    inputs->other_language = ck_field_take(&saved).size;
    if (!options.bytes || !restore_text(inputs, &inputs->source, &saved))
        return false;
    read_options(inputs, kf_text(&inputs->pool, options.bytes, options.size));
    while (saved.size > 0) {
        struct ck_field key = ck_field_take(&saved);
        struct kf_file *file = key.size ? new_file(inputs, key.bytes, key.size) : NULL;
        if (!file || !restore_text(inputs, file, &saved))
            return false;
        find_same(inputs, file);
    }
    return true;
}

void kf_inputs_free(struct kf_inputs *inputs)
{
    HASH_CLEAR(hh, inputs->files);
    kf_pool_free(&inputs->pool);
}
