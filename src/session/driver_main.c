#include "session/driver_main.h"

#include <string.h>

#include "backend/opencl/background_build.h"
#include "backend/remote/remote_server.h"
#include "base/thread.h"
#include "device/driver_process.h"
#include "session/builder_main.h"

typedef struct {
    Channel channel;
    DeviceList devices;
    void (*end_process)(int status);
} DriverProcess;

static bool adapt(void *context, BackendParams *params, Error *error)
{
    const DriverProcess *process = context;
    params->device.is_isolated = false;
    params->build.fills_cache = true;
    return device_take_handles(&params->device, &process->devices, error);
}

static void *serve(void *argument)
{
    DriverProcess *process = argument;
    const Transport *parent = &process->channel.transport;
    if (driver_process_introduce(parent, &process->devices))
        remote_server_run(&(RemoteServer){.transport = parent, .adapt = adapt, .context = process});
    process->end_process(0);
    return NULL;
}

void driver_main(int argc, const char **argv, void (*end_process)(int status))
{
    process_reserve_standard_streams();
    driver_process_set_substitute(process_own_program());
    if (argc == 2 && strcmp(argv[1], BUILDER_COMMAND) == 0)
        end_process(builder_run());
    if (argc != 2 || strcmp(argv[1], DRIVER_COMMAND) != 0)
        return;
    process_survive_failed_writes();
    DriverProcess process = {.channel = channel_accept(), .end_process = end_process};
    pthread_t thread;
    if (!thread_start(&thread, serve, &process))
        end_process(1);
    channel_follow_parent(&process.channel);
}
