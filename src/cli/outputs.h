// Finding what could not be written before any time is spent on it.
#pragma once

#include "cli/settings.h"

// Checks the pictures, the report and the trace.
bool outputs_check(const Settings *settings, Error *error);

// Checks that each picture's format can hold this size.
bool outputs_check_formats(const Settings *settings, uint32_t width, uint32_t height, Error *error);
