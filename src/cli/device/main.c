// tessera-device: the process of one OpenCL driver. It links no C++ runtime, since some drivers
// need their own.
#include <stdio.h>
#include <stdlib.h>

#include "session/driver_main.h"

int main(int argc, const char **argv)
{
    driver_main(argc, argv, _Exit);
    fputs("tessera-device is started by Tessera, and is of no use alone.\n", stderr);
    return 2;
}
