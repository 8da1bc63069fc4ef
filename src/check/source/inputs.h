/* The text that a build reads: its source, its options and the files that it includes. */
#ifndef KF_INPUTS_H
#define KF_INPUTS_H

#include "check/core/support/fields.h"
#include "check/source/tokens.h"

struct kf_file {
    const char *path;
    const char *text;           /* NULL if it cannot be read */
    const struct kf_file *same; /* the first file with this text, which #pragma once goes by */
    uint32_t position;          /* of its first byte; 0 for text that the user did not write */
    uint32_t *lines;            /* where each line begins in `text`, spliced ones too */
    size_t line_count;
    bool is_embedded; /* given to clCompileProgram; a file on disk may have the same path */
    UT_hash_handle hh;
};

struct kf_directory {
    const char *path;
    struct kf_directory *next;
};

struct kf_inputs {
    struct kf_pool pool;
    struct kf_file source;
    struct kf_file options; /* as directives */
    struct kf_directory *directories;
    struct kf_file *files;
    const char *all_options;
    const char *option_text; /* as the driver got them, less those for the preprocessor */
    uint32_t last_position;
    size_t bytes;
    bool other_language; /* C++ for OpenCL, or SPIR */
    bool sealed;         /* the build is over, so the disk is no longer asked */
};

void kf_inputs_init(struct kf_inputs *inputs, const char *source, size_t length,
                    const char *options);
/* Before anything is read. Of headers with one name, the first counts. */
void kf_inputs_embed(struct kf_inputs *inputs, const char *name, struct ck_field text);
void kf_inputs_save(const struct kf_inputs *inputs, struct ck_row *row);
/* In place of kf_inputs_init; they are sealed. False if the bytes are damaged. */
bool kf_inputs_restore(struct kf_inputs *inputs, struct ck_field saved);
void kf_inputs_free(struct kf_inputs *inputs);

/* `beside` is the including file, or NULL for <name>. NULL if there is no such file. */
const struct kf_file *kf_find_include(struct kf_inputs *inputs, const char *name,
                                      const struct kf_file *beside);

#endif
