#include "support/probe.h"

#include "base/file.h"
#include "device/program.h"

static DeviceContext device;
static cl_program program;
static const char *program_file;

static void build(const char *file)
{
    Error error;
    if (!device.queue) {
        DeviceInfo info = test_device();
        CHECK_OK(device_open(&device, &info, &error), error);
    }
    if (program && strcmp(program_file, file) == 0)
        return;
    device_release_program(&program);
    Buffer text;
    CHECK_OK(file_read(test_path(file).text, &text, &error), error);
    program = program_build(&device, buffer_text(&text), scene_defines(FEATURE_ALL, 0).text,
                            &(BuildPolicy){0}, &error);
    program_file = file;
    buffer_free(&text);
    CHECK_OK(program, error);
}

static cl_mem create_buffer(cl_mem_flags flags, size_t bytes)
{
    Error error;
    cl_mem buffer = device_create_buffer(&device, flags, bytes, &error);
    CHECK_OK(buffer, error);
    return buffer;
}

void *run_probe(Probe probe)
{
    build(probe.file);
    Error error;
    DeviceScene scene;
    CHECK_OK(device_scene_plan(&scene, &device.info, probe.scene, probe.layout, 0, &error), error);
    CHECK_OK(
        device_scene_upload(&scene, &device, probe.scene, probe.layout, (SceneFetcher){0}, &error),
        error);
    size_t input_bytes = probe.count * probe.input_bytes;
    size_t output_bytes = probe.count * probe.output_bytes;
    cl_mem in = create_buffer(CL_MEM_READ_ONLY, input_bytes);
    cl_mem out = create_buffer(CL_MEM_WRITE_ONLY, output_bytes);
    cl_kernel kernel = device_create_kernel(program, probe.kernel, &error);
    CHECK_OK(kernel, error);
    CHECK_OK(device_scene_bind(&scene, kernel, &error), error);
    CHECK_OK(set_buffer_argument(kernel, SCENE_ARGUMENT_COUNT, in, &error), error);
    CHECK_OK(set_buffer_argument(kernel, SCENE_ARGUMENT_COUNT + 1, out, &error), error);

    void *output = memory_zeroed(output_bytes, 1);
    REQUIRE(output);
    const size_t group = 1;
    CHECK_OK(OPENCL_CALL(&error, clEnqueueWriteBuffer, device.queue, in, CL_TRUE, 0, input_bytes,
                         probe.input, 0, NULL, NULL),
             error);
    CHECK_OK(OPENCL_CALL(&error, clEnqueueNDRangeKernel, device.queue, kernel, 1, NULL,
                         &probe.count, &group, 0, NULL, NULL),
             error);
    CHECK_OK(OPENCL_CALL(&error, clEnqueueReadBuffer, device.queue, out, CL_TRUE, 0, output_bytes,
                         output, 0, NULL, NULL),
             error);
    device_scene_free(&scene);
    device_release_buffer(&in);
    device_release_buffer(&out);
    device_release_kernel(&kernel);
    return output;
}
