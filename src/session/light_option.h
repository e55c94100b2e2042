// The lights that --light describes, such as "spot,position=0,3,0,cone=40".
#pragma once

#include "import/import.h"

// On failure the message says what was expected.
bool light_option_check(const char *text, Error *error);

// What the text leaves out is chosen to light something of these bounds.
bool light_option_add(const char *text, Bounds bounds, const ImportOptions *options, Scene *scene,
                      Error *error);
