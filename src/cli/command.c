#include "cli/command.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CODE = 256, WIDEST_FLAGS = 32 };

#define EACH_FLAG(row, command)                                                                    \
    for (const struct fy_setting_row *(row) = fy_settings; (row) < fy_settings + FY_ROW_COUNT;     \
         (row)++)                                                                                  \
        if ((row)->flag && (row)->reader == (command)->reader)

static bool turns_off(const struct fy_setting_row *row)
{
    return !row->argument && row->default_text && strcmp(row->default_text, "on") == 0;
}

static int code_of(const struct fy_setting_row *row)
{
    return row->letter ? row->letter : FIRST_CODE + (int)(row - fy_settings);
}

static const struct fy_setting_row *row_with_code(const struct command *command, int code)
{
    EACH_FLAG(row, command)
    {
        if (code_of(row) == code)
            return row;
    }
    return NULL;
}

int command_parse(const struct command *command, int argc, char **argv, take_option *take,
                  void *context)
{
    struct option known[FY_ROW_COUNT + 2] = {{"help", no_argument, NULL, 'h'}};
    char letters[2 * FY_ROW_COUNT + 3] = "";
    /* What follows a program is the program's. */
    char *letter = stpcpy(letters, command->operand == OPERAND_PROGRAM ? "+h" : "h");
    struct option *option = known + 1;
    EACH_FLAG(row, command)
    {
        int kind = row->argument ? required_argument : no_argument;
        *option++ = (struct option){row->flag, kind, NULL, code_of(row)};
        if (row->letter)
            letter += sprintf(letter, "%c%s", row->letter, row->argument ? ":" : "");
    }
    static char name[32]; /* for the messages of getopt_long */
    snprintf(name, sizeof name, "clferry %s", command->name);
    argv[0] = name;
    for (int code; (code = getopt_long(argc, argv, letters, known, NULL)) != -1;) {
        if (code == 'h') {
            command_print_help(stdout, command, NULL);
            return EXIT_SUCCESS;
        }
        const struct fy_setting_row *row = row_with_code(command, code);
        if (!row)
            return command_misused(command, NULL);
        const char *flipped = turns_off(row) ? "off" : "on";
        if (!take((enum fy_setting)(row - fy_settings), row->argument ? optarg : flipped, context))
            return EXIT_USAGE;
    }
    return CONTINUE;
}

static void print_lines(FILE *out, const char *first, const char *later, const char *text)
{
    for (const char *end; text && (end = strchr(text, '\n')); text = end + 1, first = later)
        fprintf(out, "%s%.*s\n", first, (int)(end - text), text);
}

int command_misused(const struct command *command, const char *problem)
{
    if (problem)
        fprintf(stderr, "clferry: %s\n", problem);
    print_lines(stderr, "usage: ", "       ", command->usage);
    fprintf(stderr, "`clferry %s --help` says more.\n", command->name);
    return EXIT_USAGE;
}

/* A list of words names its own default. */
static void print_meaning(FILE *out, const struct fy_setting_row *row)
{
    fprintf(out, "%s%s", row->description, turns_off(row) ? ": off" : "");
    if (row->default_text && row->argument && !strchr(row->argument, '|'))
        fprintf(out, " (default %s)", row->default_text);
    fputc('\n', out);
}

static int spell_flags(char *text, size_t room, const struct fy_setting_row *row, bool has_letters)
{
    const char letter[] = {'-', row->letter, ',', ' ', '\0'};
    const char *no_letter = has_letters ? "    " : "";
    return snprintf(text, room, "  %s--%s%s%s", row->letter ? letter : no_letter, row->flag,
                    row->argument ? " " : "", row->argument ? row->argument : "");
}

static void print_flags(FILE *out, const struct command *command)
{
    bool has_letters = false;
    int width = 0;
    EACH_FLAG(row, command)
    {
        has_letters |= row->letter != 0;
    }
    EACH_FLAG(row, command)
    {
        int own = spell_flags(NULL, 0, row, has_letters);
        width = own > width && own < WIDEST_FLAGS ? own : width;
    }
    fputs(width ? "\n" : "", out);
    EACH_FLAG(row, command)
    {
        char flags[128];
        if (spell_flags(flags, sizeof flags, row, has_letters) > width)
            fprintf(out, "%s\n%*s  ", flags, width, "");
        else
            fprintf(out, "%-*s  ", width, flags);
        print_meaning(out, row);
    }
}

void command_print_help(FILE *out, const struct command *command,
                        const struct command *const *commands)
{
    print_lines(out, "usage: ", "       ", command->usage);
    fprintf(out, "\n%s%s", command->description, commands ? "\ncommands:\n" : "");
    for (; commands && *commands; commands++)
        fprintf(out, "  %-10s%s\n", (*commands)->name, (*commands)->summary);
    print_flags(out, command);
    print_lines(out, "\n", "", command->closing);
    print_lines(out, "\nexamples:\n  ", "  ", command->examples);
}

void command_print_rows(const struct command *command, const struct command *const *commands)
{
    print_lines(stdout, "usage\t", "usage\t", command->usage);
    if (command->operand)
        printf("operand\t%s\n", command->operand == OPERAND_PROGRAM ? "PROGRAM" : "RULE");
    print_lines(stdout, "text\t", "text\t", command->description);
    print_lines(stdout, "text\t\ntext\t", "text\t", command->closing);
    for (const struct command *const *at = commands; at && *at; at++)
        printf("command\t%s\t%s\n", (*at)->name, (*at)->summary);
    EACH_FLAG(row, command)
    {
        printf("option\t%s\t%c\t%s\t", row->flag, row->letter ? row->letter : '-',
               row->argument ? row->argument : "-");
        print_meaning(stdout, row);
    }
    for (const struct fy_setting_row *row = fy_settings; row < fy_settings + FY_ROW_COUNT; row++) {
        /* The tool's own page has them all, and boost's are the library's. */
        if (row->name && (commands ? row->reader != FY_BOOST : row->reader == command->reader))
            printf("variable\t%s\t%s\t%s\n", row->name,
                   row->default_text ? row->default_text : "none", row->description);
    }
    print_lines(stdout, "example\t", "example\t", command->examples);
}
