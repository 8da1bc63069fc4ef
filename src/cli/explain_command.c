#include "check/catalogue/catalogue.h"
#include "check/report/text.h"
#include "cli/command.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { TERMINAL_COLUMNS = 80, MANUAL_COLUMNS = 100 };

static void print_paragraph(const char *label, const char *text, size_t columns)
{
    size_t column = (size_t)printf("\n%s", label) - 1;
    while (*text) {
        size_t size = strcspn(text, " ");
        if (column > 0) {
            bool fits = column + 1 + size <= columns;
            putchar(fits ? ' ' : '\n');
            column = fits ? column + 1 : 0;
        }
        column += fwrite(text, 1, size, stdout);
        text += size + (text[size] == ' ');
    }
    putchar('\n');
}

static void print_indented(const char *label, const char *code)
{
    printf("\n%s\n", label);
    for (const char *end; (end = strchr(code, '\n')); code = end + 1)
        printf("    %.*s\n", (int)(end - code), code);
}

static void print_rule(const struct ck_rule_entry *rule)
{
    printf("%s: %s\n", rule->id, rule->summary);
    print_paragraph("", rule->rule, TERMINAL_COLUMNS);
    print_paragraph("Why drivers differ:", rule->drivers, TERMINAL_COLUMNS);
    print_paragraph("Specification:", rule->section, TERMINAL_COLUMNS);
    print_indented("Wrong:", rule->wrong);
    print_indented("Right:", rule->right);
    if (ck_library_remedy(rule))
        print_paragraph("With libclferry:", ck_library_remedy(rule), TERMINAL_COLUMNS);
}

static void print_manual(void)
{
    puts("# Rules");
    print_paragraph("",
                    "What each finding of `clferry check` means. `clferry explain RULE` prints one "
                    "entry, and `clferry explain --markdown` prints this page. Sections are those "
                    "of the OpenCL API specification unless another is named. In the examples, "
                    "queues are in-order and `...` stands for arguments that do not matter.",
                    MANUAL_COLUMNS);
    puts("\n| Rule | Reported when |\n|---|---|");
    for (const struct ck_rule_entry *rule = ck_catalogue; rule < ck_catalogue + CK_RULE_COUNT;
         rule++)
        printf("| [%s](#%s) | %s |\n", rule->id, rule->id, rule->summary);
    for (const struct ck_rule_entry *rule = ck_catalogue; rule < ck_catalogue + CK_RULE_COUNT;
         rule++) {
        printf("\n## %s\n", rule->id);
        print_paragraph("", rule->rule, MANUAL_COLUMNS);
        print_paragraph("**Why drivers differ:**", rule->drivers, MANUAL_COLUMNS);
        print_paragraph("**Specification:**", rule->section, MANUAL_COLUMNS);
        printf("\n```c\n/* Wrong */\n%s\n/* Right */\n%s```\n", rule->wrong, rule->right);
        if (ck_library_remedy(rule))
            print_paragraph("**With libclferry:**", ck_library_remedy(rule), MANUAL_COLUMNS);
    }
}

static int list_rules(FILE *out, const char *part)
{
    int count = 0;
    for (const struct ck_rule_entry *rule = ck_catalogue; rule < ck_catalogue + CK_RULE_COUNT;
         rule++) {
        if (strcasestr(rule->id, part)) {
            fprintf(out, "%-32s %s\n", rule->id, rule->summary);
            count++;
        }
    }
    return count;
}

static int explain(const char *id)
{
    const struct ck_rule_entry *nearest = ck_catalogue_nearest(id);
    if (nearest && strcasecmp(nearest->id, id) == 0) {
        print_rule(nearest);
        return EXIT_SUCCESS;
    }
    fprintf(stderr, "clferry: there is no rule \"%s\"\n", CK_HARMLESS(id));
    if (list_rules(stderr, id) > 0)
        return EXIT_USAGE;
    if (nearest)
        fprintf(stderr, "Did you mean %s?\n", nearest->id);
    else
        fputs("`clferry explain` lists the rules.\n", stderr);
    return EXIT_USAGE;
}

static bool take_markdown(enum fy_setting option, const char *value, void *markdown)
{
    (void)option, (void)value;
    *(bool *)markdown = true;
    return true;
}

static int run(int argc, char **argv)
{
    bool markdown = false;
    int status = command_parse(&explain_command, argc, argv, take_markdown, &markdown);
    if (status != CONTINUE)
        return status;
    if (argc - optind + markdown > 1)
        return command_misused(&explain_command, NULL);
    if (optind < argc)
        return explain(argv[optind]);
    if (markdown)
        print_manual();
    else
        list_rules(stdout, "");
    return EXIT_SUCCESS;
}

const struct command explain_command = {
    .name = "explain",
    .run = run,
    .reader = FY_EXPLAIN,
    .operand = OPERAND_RULE,
    .summary = "explain a rule of the checker, or list them",
    .usage = "clferry explain [RULE | --markdown]\n",
    .description =
        "Explains a rule of `clferry check`: what it demands, why drivers differ, where the\n"
        "specification says so, and a wrong and a right example. With no argument, lists the "
        "rules.\n",
    .examples = "clferry explain read-dest-in-flight\n"
                "clferry explain | grep svm\n",
};
