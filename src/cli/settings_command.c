#include "base/settings.h"
#include "check/report/options.h"
#include "cli/commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int settings_command(int argc, char **argv)
{
    if (argc > 1) {
        bool asked = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
        fputs("usage: clferry settings\n\n"
              "Lists the environment variables of the library and the checker, as Markdown.\n"
              "\nexamples:\n"
              "  clferry settings | grep BUDGET\n",
              asked ? stdout : stderr);
        return asked ? EXIT_SUCCESS : EXIT_USAGE;
    }
    puts("| Variable | Default | Meaning |\n|---|---|---|");
    for (size_t i = 0; i < FY_SETTING_COUNT; i++)
        printf("| `%s` | `%s` | %s |\n", fy_settings[i].name, fy_settings[i].default_text,
               fy_settings[i].description);
    puts("\n| Variable | Flag of `clferry check` | Default | Meaning |\n|---|---|---|---|");
    for (size_t i = 0; i < CK_OPTION_COUNT; i++) {
        const struct ck_option_row *row = &ck_option_rows[i];
        const char *quote = row->default_text ? "`" : "";
        if (row->variable)
            printf("| `%s` | `--%s` | %s%s%s | %s |\n", row->variable, row->flag, quote,
                   row->default_text ? row->default_text : "none", quote, row->description);
    }
    return EXIT_SUCCESS;
}
