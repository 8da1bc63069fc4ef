/* Text built in a fixed buffer, with no stream and no allocator. What does not fit is cut off. */
#ifndef CK_TEXT_H
#define CK_TEXT_H

#include <stdbool.h>
#include <stddef.h>

struct ck_text {
    char *bytes; /* always terminated */
    size_t capacity, size;
};

struct ck_text ck_text_in(char *buffer, size_t capacity);
#define CK_TEXT_IN(array) ck_text_in(array, sizeof(array))

void ck_text_add(struct ck_text *text, const char *bytes, size_t size);
void ck_text_print(struct ck_text *text, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds about `most` bytes at most. Those of control characters and of invalid UTF-8 become \xNN. */
void ck_text_add_harmless(struct ck_text *text, const char *foreign, size_t most);

/* For a message: `foreign` made harmless, in a buffer that lasts to the end of the block. */
const char *ck_harmless(struct ck_text text, const char *foreign);
#define CK_HARMLESS(foreign) ck_harmless(ck_text_in((char[1024]){0}, 1024), foreign)

/* Writes it all. A closed pipe raises no signal. */
bool ck_text_write(const struct ck_text *text, int descriptor);

#endif
