#include "base/settings.h"
#include "cli/commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int settings_command(int argc, char **argv)
{
    if (argc > 1) {
        bool asked = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
        fputs("usage: clferry settings\n\n"
              "Lists the environment variables that the library reads, as a Markdown table.\n",
              asked ? stdout : stderr);
        return asked ? EXIT_SUCCESS : EXIT_USAGE;
    }
    puts("| Variable | Default | Meaning |\n|---|---|---|");
    for (size_t i = 0; i < FY_SETTING_COUNT; i++)
        printf("| `%s` | `%s` | %s |\n", fy_settings[i].name, fy_settings[i].default_text,
               fy_settings[i].description);
    return EXIT_SUCCESS;
}
