#include "cli/command.h"

#include <getopt.h>
#include <stdlib.h>

static void print_table(enum fy_reader reader)
{
    for (const struct fy_setting_row *row = fy_settings; row < fy_settings + FY_ROW_COUNT; row++) {
        if (row->reader != reader || !row->name)
            continue;
        printf("| `%s` | ", row->name);
        if (row->flag)
            printf("`--%s` | ", row->flag);
        const char *quote = row->default_text ? "`" : "";
        printf("%s%s%s | %s |\n", quote, row->default_text ? row->default_text : "none", quote,
               row->description);
    }
}

static int run(int argc, char **argv)
{
    int status = command_parse(&settings_command, argc, argv, NULL, NULL);
    if (status != CONTINUE)
        return status;
    if (optind < argc)
        return command_misused(&settings_command, NULL);
    puts("| Variable | Default | Meaning |\n|---|---|---|");
    print_table(FY_LIBRARY);
    puts("\n| Variable | Flag of `clferry check` | Default | Meaning |\n|---|---|---|---|");
    print_table(FY_CHECK);
    return EXIT_SUCCESS;
}

const struct command settings_command = {
    .name = "settings",
    .run = run,
    .reader = FY_NO_READER,
    .summary = "list the environment variables that clferry reads",
    .usage = "clferry settings\n",
    .description = "Lists the environment variables of the library and the checker, as Markdown.\n",
    .examples = "clferry settings | grep BUDGET\n",
};
