// Ids and the default choice, on lists of devices that no one machine has.
#include <string.h>

#include <sys/wait.h>
#include <unistd.h>

#include "device/select.h"
#include "support/check.h"

static DeviceInfo machine[] = {
    {.platform_index = 0,
     .platform = "rusticl",
     .name = "Radeon",
     .id = "pci-0000:03:00.0",
     .hardware = "pci-0000:03:00.0"},
    {.platform_index = 0,
     .platform = "rusticl",
     .name = "llvmpipe",
     .hardware = "host",
     .type = DEVICE_CPU,
     .vector_width = 1},
    {.platform_index = 1,
     .platform = "AMD",
     .name = "gfx1100",
     .id = "pci-0000:03:00.0",
     .hardware = "pci-0000:03:00.0"},
    {.platform_index = 1,
     .platform = "AMD",
     .name = "gfx1100",
     .id = "pci-0000:04:00.0",
     .hardware = "pci-0000:04:00.0"},
    {.platform_index = 2,
     .platform = "PoCL",
     .name = "basic",
     .hardware = "host",
     .type = DEVICE_CPU,
     .vector_width = 8},
    {.platform_index = 2,
     .platform = "PoCL",
     .name = "basic",
     .hardware = "host",
     .type = DEVICE_CPU,
     .vector_width = 8},
    {.platform_index = 3,
     .platform = "Intel",
     .name = "Xeon",
     .hardware = "host",
     .type = DEVICE_CPU,
     .vector_width = 8},
    {.platform_index = 4, .platform = "Oclgrind", .name = "Simulator", .type = DEVICE_SIMULATOR},
};

static const DeviceList *all_devices(void)
{
    static DeviceList list;
    if (!list.count) {
        list = (DeviceList){machine, COUNT_OF(machine), 0};
        for (uint32_t i = 0; i < list.count; i++)
            machine[i].index = i;
        device_list_complete_ids(&list);
        setenv("TESSERA_CLAIM_DIR", scratch_path("claims").text, 1);
    }
    return &list;
}

// The chosen indices as digits, or the error.
static const char *choose(const char *request)
{
    static Error result;
    Selection selection;
    result = (Error){0};
    if (selection_make(&selection, all_devices(), request, NULL, &result))
        for (size_t i = 0; i < selection.devices.count; i++)
            result.message[i] = (char)('0' + selection.devices.items[i].index);
    selection_free(&selection);
    return result.message;
}

TEST(each_piece_of_hardware_is_used_once_by_default)
{
    assert_string_equal(choose("auto"), "2345");
    assert_string_equal(choose("gpu"), "23");
    assert_string_equal(choose("cpu"), "45");
    assert_string_equal(choose("free:3"), "234");
}

TEST(listed_devices_are_used_as_listed)
{
    assert_string_equal(choose("7,0,2,0"), "702");
    assert_string_equal(choose("pci-0000:04:00.0,cpu"), "345");
    for (size_t i = 0; i < COUNT_OF(machine); i++)
        REQUIRE(strlen(choose(machine[i].id)) == 1 && choose(machine[i].id)[0] == (char)('0' + i));
}

TEST(wrong_requests_are_explained)
{
    CHECK_CONTAINS(choose("8"), "no device \"8\"");
    CHECK_CONTAINS(choose("0,"), "no device \"\"");
    CHECK_CONTAINS(choose("free:0"), "1 or more");
    CHECK_CONTAINS(choose("free:5"), "only 4 of the 5");
}

// As another process sees it.
static bool is_claimed(const DeviceInfo *device)
{
    pid_t child = fork();
    if (child == 0) {
        Error error;
        int file = lock_file_open(getenv("TESSERA_CLAIM_DIR"), device->hardware, &error);
        _exit(lock_file_other_holder(file).pid == getppid());
    }
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

TEST(renderers_of_one_process_respect_each_others_claims)
{
    Selection first;
    Error error;
    REQUIRE(selection_make(&first, all_devices(), "free:1", NULL, &error));
    assert_string_equal(choose("free:1"), "3");
    CHECK_CONTAINS(choose("free:4"), "device 2 is held by another renderer of this process");
    assert_string_equal(choose("2"), "2");
    REQUIRE(is_claimed(&machine[2]) && !is_claimed(&machine[3]));
    selection_free(&first);
    REQUIRE(!is_claimed(&machine[2]));
}

RUN_TESTS(CASE(renderers_of_one_process_respect_each_others_claims),
          CASE(each_piece_of_hardware_is_used_once_by_default),
          CASE(listed_devices_are_used_as_listed), CASE(wrong_requests_are_explained))
