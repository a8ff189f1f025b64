/* The subcommands. Each gets its own name as argv[0], and exits the program if it fails. */
#ifndef CENN_TOOLS_COMMANDS_H
#define CENN_TOOLS_COMMANDS_H

void command_info(int argc, char **argv);
void command_templates(int argc, char **argv);
void command_run(int argc, char **argv);
void command_learn(int argc, char **argv);
void command_train(int argc, char **argv);
void command_eval(int argc, char **argv);
void command_predict(int argc, char **argv);
void command_sweep(int argc, char **argv);
void command_merge(int argc, char **argv);
void command_draw(int argc, char **argv);
void command_digits(int argc, char **argv);
void command_committee(int argc, char **argv);
void command_capacity(int argc, char **argv);
void command_profile(int argc, char **argv);

/* The whole program's argv[0]. */
extern const char *program_path;

#endif
