#include "icsim/cli/cli.hpp"

int main(int argc, char** argv) { return icsim::run_command_line(argc, argv); }
