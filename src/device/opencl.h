// The OpenCL 1.2 API, and checking its calls.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "base/error.h"

// Sets "<call> failed: <the code's name>".
void opencl_set_error(Error *error, const char *call, cl_int code);

static inline bool opencl_check(cl_int code, const char *call, Error *error)
{
    if (code != CL_SUCCESS)
        opencl_set_error(error, call, code);
    return code == CL_SUCCESS;
}

// Calls a function that returns its status, and tells whether it succeeded.
#define OPENCL_CALL(error, function, ...) opencl_check(function(__VA_ARGS__), #function, error)
