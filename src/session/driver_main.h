// The program that a driver runs in.
#pragma once

// Serves the parent process if these are the arguments of DRIVER_PROGRAM, and then never returns.
// Call it first in `main`. It also makes this program the substitute for that one.
void driver_main(int argc, const char **argv, void (*end_process)(int status));
