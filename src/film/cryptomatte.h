// Names as Cryptomatte's specification, version 1.2, has them in a file.
#pragma once

#include <jansson.h>

#include "base/memory.h"

// The bits of the float that stands for a name.
uint32_t cryptomatte_hash(const char *name);

// One for each of an array's names, and a last one for the lights' own shapes. The caller frees
// them; NULL without memory.
uint32_t *cryptomatte_hashes(const json_t *names);

// The attributes of a matte of this name, with its manifest. NULL without memory.
json_t *cryptomatte_attributes(const char *matte, const json_t *names);
