// The devices of all drivers.
#pragma once

#include "device/catalog.h"

// Each driver is asked in a process of its own, and one that fails, crashes or
// is silent for `timeout_ns` gets a warning. If no such process can be had, it warns and calls
// device_list_here.
//
// Drivers take long to start, so their processes are kept: see driver_process_end_spares.
bool device_list_all(DeviceList *list, int64_t timeout_ns, const Notifier *notifier,
                     bool *left_thread, Error *error);
