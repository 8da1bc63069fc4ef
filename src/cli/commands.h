/* The tool's commands. Each takes the arguments from its own name on, and returns an exit code. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

enum { EXIT_USAGE = 2 };

int boost_command(int argc, char **argv);
int check_command(int argc, char **argv);
int explain_command(int argc, char **argv);
int probe_command(int argc, char **argv);
int settings_command(int argc, char **argv);

#endif
