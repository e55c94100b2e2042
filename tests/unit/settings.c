// What must hold for every row of the table of settings, including those still to be added.
#include <string.h>

#include "base/text.h"
#include "session/frame_plan.h"
#include "session/identity.h"
#include "session/setting_table.h"
#include "support/rendering.h"

// A valid value that is not the default.
static const char *other_value(const Setting *setting, char text[64])
{
    static const struct {
        const SettingType *type;
        const char *value;
    } examples[] = {{&type_flag, NULL},
                    {&type_text, "it's \"1\""},
                    {&type_text_list, "a b.png"},
                    {&type_size, "31x17"},
                    {&type_point, "0.1,-2,3e5"},
                    {&type_direction, "0.1,1,0"},
                    {&type_range, "3:9"},
                    {&type_crop, "1,2,3,4"},
                    {&type_layers, "albedo,depth"},
                    {&type_device_pair, "0,1"},
                    {&type_lighting, "0.1,0.2,0.3"},
                    {&type_exposure, "-1.1"},
                    {&type_limit, "triangles=77"},
                    {&type_pair, "0.5,2"},
                    {&type_color, "0.1,0.2,0.3"},
                    {&type_light_list, "spot,position=1,2,3,ies=a, b.ies"},
                    {&type_material_list, "it's=gold,color=#ff8000"},
                    {&type_model_list, "a, b.stl,turn=30"},
                    {&type_frames, "1-9x2,12"},
                    {&type_background, "0.1,0.2,0.3"},
                    {&type_whole, "7"},
                    {&type_real, "0.7"}};
    if (setting->type == &type_real && setting->least > 0.7)
        return setting->least > 7 ? "7000" : "7";
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        if (examples[i].type == setting->type)
            return examples[i].value;
    CHECK(strchr(setting->value_name, '|'), "--%s needs an example here", setting->name);
    text_copy(text, 64, strrchr(setting->value_name, '|') + 1);
    return text;
}

static Settings with_other_value(const Setting *setting)
{
    Settings settings;
    Error error;
    char text[64];
    settings_init(&settings);
    CHECK_OK(settings_set(&settings, setting->name, other_value(setting, text), &error), error);
    return settings;
}

TEST(rows_are_complete_and_their_defaults_are_valid)
{
    FOR_EACH_SETTING (setting) {
        REQUIRE(setting_find(setting->name) == setting && setting->help && setting->users);
        REQUIRE(!setting->needs || setting_find(setting->needs));
        // To ask for 12 bounces is not the default: it counts those in glass too.
        if (!setting->fallback || setting->present)
            continue;
        Settings settings;
        Error error;
        settings_init(&settings);
        CHECK_OK(settings_set(&settings, setting->name, setting->fallback, &error), error);
        CHECK(setting_has_default(setting, &settings), "--%s", setting->name);
        settings_free(&settings);
    }
}

TEST(each_row_changes_its_own_value_alone)
{
    FOR_EACH_SETTING (setting) {
        Settings settings = with_other_value(setting);
        FOR_EACH_SETTING (other)
            CHECK(setting_has_default(other, &settings) == (other != setting), "--%s and --%s",
                  setting->name, other->name);
        Error error;
        CHECK_OK(settings_unset(&settings, setting->name, &error), error);
        CHECK(setting_has_default(setting, &settings), "--%s stays set", setting->name);
        settings_free(&settings);
    }
}

TEST(values_survive_copying_and_being_written_out)
{
    FOR_EACH_SETTING (setting) {
        Settings original = with_other_value(setting), copy, parsed;
        Error error;
        Buffer expected = setting_describe(setting, &original), text = {0};
        CHECK_OK(settings_copy(&copy, &original, &error), error);
        settings_free(&original);
        REQUIRE(setting->type->format(setting, &copy, 0, &text));
        settings_init(&parsed);
        const char *value = setting->value_name ? buffer_text(&text) : NULL;
        CHECK_OK(settings_set(&parsed, setting->name, value, &error), error);
        Buffer got = setting_describe(setting, &parsed);
        assert_string_equal(buffer_text(&got), buffer_text(&expected));
        buffer_free(&got);
        buffer_free(&text);
        buffer_free(&expected);
        settings_free(&copy);
        settings_free(&parsed);
    }
}

static json_t *identity(const Settings *settings)
{
    Scene *scene = new_scene();
    json_t *of_scene = identity_of_scene(scene, false, settings);
    json_t *whole = identity_of_image(of_scene, &(View){0}, settings);
    REQUIRE(whole);
    json_decref(of_scene);
    scene_destroy(scene);
    return whole;
}

TEST(a_film_records_just_the_settings_that_change_it)
{
    Settings defaults;
    settings_init(&defaults);
    json_t *usual = identity(&defaults);
    FOR_EACH_SETTING (setting) {
        if (setting->film == FILM_RECORDS_RESULT)
            continue;
        Settings settings = with_other_value(setting);
        json_t *changed = identity(&settings);
        CHECK(json_equal(changed, usual) == (setting->film == FILM_UNAFFECTED), "--%s",
              setting->name);
        json_decref(changed);
        settings_free(&settings);
    }
    json_decref(usual);
}

TEST(the_printed_command_has_what_shapes_the_picture)
{
    Settings settings;
    Error error;
    const char *given[][2] = {{"env", "my sky.hdr"}, {"tile", "8"},           {"seed", "0"},
                              {"eye", "1,2,0.1"},    {"eye-distance", "0.1"}, {"cull", NULL}};
    settings_init(&settings);
    for (size_t i = 0; i < COUNT_OF(given); i++)
        CHECK_OK(settings_set(&settings, given[i][0], given[i][1], &error), error);
    Buffer command = {0};
    settings_write_options(&settings, &command);
    assert_string_equal(buffer_text(&command), " --eye 1,2,0.1 --cull --env 'my sky.hdr'");
    buffer_free(&command);
    settings_free(&settings);
}

RUN_TESTS(CASE(rows_are_complete_and_their_defaults_are_valid),
          CASE(each_row_changes_its_own_value_alone),
          CASE(values_survive_copying_and_being_written_out),
          CASE(a_film_records_just_the_settings_that_change_it),
          CASE(the_printed_command_has_what_shapes_the_picture))
