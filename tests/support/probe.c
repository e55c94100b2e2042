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

void *run_probe(Probe probe)
{
    build(probe.file);
    Error error;
    DeviceScene scene;
    size_t input_bytes = probe.count * probe.input_bytes,
           output_bytes = probe.count * probe.output_bytes, group = 1;
    void *output = memory_zeroed(output_bytes, 1);
    cl_kernel kernel = device_create_kernel(program, probe.kernel, &error);
    cl_mem in = device_create_buffer(&device, CL_MEM_READ_ONLY, input_bytes, &error);
    cl_mem out = device_create_buffer(&device, CL_MEM_WRITE_ONLY, output_bytes, &error);
    CHECK_OK(output && kernel && in && out &&
                 device_scene_plan(&scene, &device.info, probe.scene, probe.layout, 0, &error) &&
                 device_scene_upload(&scene, &device, probe.scene, probe.layout, &error) &&
                 device_scene_bind(&scene, kernel, &error) &&
                 set_buffer_argument(kernel, SCENE_ARGUMENT_COUNT, in, &error) &&
                 set_buffer_argument(kernel, SCENE_ARGUMENT_COUNT + 1, out, &error) &&
                 OPENCL_CALL(&error, clEnqueueWriteBuffer, device.queue, in, CL_TRUE, 0,
                             input_bytes, probe.input, 0, NULL, NULL) &&
                 OPENCL_CALL(&error, clEnqueueNDRangeKernel, device.queue, kernel, 1, NULL,
                             &probe.count, &group, 0, NULL, NULL) &&
                 OPENCL_CALL(&error, clEnqueueReadBuffer, device.queue, out, CL_TRUE, 0,
                             output_bytes, output, 0, NULL, NULL),
             error);
    device_scene_free(&scene);
    device_release_buffer(&in);
    device_release_buffer(&out);
    device_release_kernel(&kernel);
    return output;
}
