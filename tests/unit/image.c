#include <math.h>
#include <string.h>

#include "base/file.h"
#include "image/save.h"
#include "support/check.h"

static FloatImage gradient(uint32_t width, uint32_t height, float gain)
{
    FloatImage image;
    Error error;
    CHECK_OK(float_image_create(&image, width, height, &error), error);
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++)
            memcpy(float_image_pixel(&image, x, y),
                   (float[]){gain * (float)(x + 1) / (float)width,
                             gain * (float)(y + 1) / (float)height, gain / 2},
                   3 * sizeof(float));
    return image;
}

static double srgb_code(double linear)
{
    return 255 * (linear < 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055);
}

TEST(neutral_tone_mapping_follows_its_definition)
{
    ToneCurve curve;
    tone_curve_init(&curve, &(ToneSettings){.mapper = TONEMAP_NEUTRAL}, 1);
    uint8_t codes[16];
    tone_curve_apply(&curve,
                     (const float[]){0.27f, 0.12f, 0.07f, 0.02f, 0.02f, 0.02f, 2.02f, 0.52f, 0.27f,
                                     NAN, -1, INFINITY},
                     codes, 4);
    // A base colour with its 4% of gloss comes out as that colour.
    CHECK_NEAR(codes[0], srgb_code(0.5), 0.6);
    CHECK_NEAR(codes[2], srgb_code(0.1), 0.6);
    CHECK_NEAR(codes[4], srgb_code(6.25 * 0.04 * 0.04), 0.6);
    double peak = 1 - 0.24 * 0.24 / (4 + 0.24 - 0.76), white = 1 - 1 / (0.15 * (4 - peak) + 1);
    CHECK_NEAR(codes[8], srgb_code(peak), 0.6);
    CHECK_NEAR(codes[9], srgb_code(peak / 4 * (1 - white) + peak * white), 0.6);
    REQUIRE(codes[14] == 255);
}

TEST(exposure_turns_automatic_only_where_the_picture_would_burn_out)
{
    FloatImage dim = gradient(16, 16, 1), bright = gradient(16, 16, 30000);
    CHECK_NEAR(tone_exposure(&(ToneSettings){0}, &dim), 0, 0);
    CHECK_NEAR(tone_exposure(&(ToneSettings){0}, &bright), log2(0.18 / 15700), 0.2);
    CHECK_NEAR(tone_exposure(&(ToneSettings){.exposure_mode = EXPOSURE_AUTO}, &dim),
               log2(0.18 / 0.523), 0.2);
    CHECK_NEAR(tone_exposure(&(ToneSettings){.exposure_mode = EXPOSURE_FIXED}, &bright), 0, 0);
    float_image_free(&dim);
    float_image_free(&bright);
}

static Buffer saved(const char *name, const FloatImage *image)
{
    Error error;
    Buffer content;
    Path path = scratch_path(name);
    CHECK_OK(image_save(path.text, &(Picture){.eyes = {*image}},
                        &(ImageStyle){.tone = {.mapper = TONEMAP_NONE}}, NULL, &error) &&
                 file_read(path.text, &content, &error),
             error);
    return content;
}

TEST(linear_files_come_back_whole_or_not_at_all)
{
    FloatImage image = gradient(19, 5, 100), loaded;
    for (int pfm = 0; pfm < 2; pfm++) {
        Buffer content = saved(pfm ? "a.pfm" : "a.hdr", &image);
        Error error;
        for (size_t size = 0; size < content.size; size++) {
            REQUIRE(!image_load_linear(scratch_file("cut", content.data, size).text, 1000, &loaded,
                                       &error));
            CHECK_CONTAINS(error.message, "/cut: ");
        }
        Path whole = scratch_file("whole", content.data, content.size);
        REQUIRE(!image_load_linear(whole.text, 94, &loaded, &error));
        CHECK_OK(image_load_linear(whole.text, 95, &loaded, &error), error);
        for (size_t i = 0; i < (size_t)3 * 19 * 5; i++)
            CHECK_NEAR(loaded.rgb[i], image.rgb[i], pfm ? 0 : 0.5);
        float_image_free(&loaded);
        buffer_free(&content);
    }
    float_image_free(&image);
}

TEST(display_files_come_back_whole_or_not_at_all)
{
    FloatImage image = gradient(40, 24, 1);
    for (int png = 0; png < 2; png++) {
        Buffer content = saved(png ? "a.PNG" : "a.jpg", &image);
        TextureImage loaded;
        Error error;
        // The last bytes are only an end marker.
        for (size_t size = 0; size + 24 < content.size; size++)
            CHECK(!image_decode((ByteView){content.data, size}, 1000, &loaded, &error),
                  "cut at %zu", size);
        CHECK_OK(image_decode(buffer_view(&content), 1000, &loaded, &error), error);
        for (size_t i = 0; i < (size_t)40 * 24; i++)
            CHECK_NEAR(loaded.rgba[4 * i + 1], srgb_code(image.rgb[3 * i + 1]), png ? 0.6 : 4);
        texture_image_free(&loaded);
        buffer_free(&content);
    }
    float_image_free(&image);
}

// Middle grey stays near the middle, nothing turns darker as it gets brighter, and colours end in
// white.
TEST(agx_rolls_off_to_white)
{
    ToneCurve curve;
    tone_curve_init(&curve, &(ToneSettings){.mapper = TONEMAP_AGX}, 0);
    uint8_t codes[4], last = 0;
    tone_curve_apply(&curve, (float[]){0.18f, 0.18f, 0.18f}, codes, 1);
    CHECK_NEAR(codes[1], 127.5, 2);
    for (int ev = -14; ev <= 12; ev++) {
        tone_curve_apply(&curve, (float[]){exp2f((float)ev), 0, 0}, codes, 1);
        REQUIRE(codes[1] >= last && codes[0] >= codes[1]);
        last = codes[1];
    }
    REQUIRE(last > 250);
}

RUN_TESTS(CASE(agx_rolls_off_to_white), CASE(neutral_tone_mapping_follows_its_definition),
          CASE(exposure_turns_automatic_only_where_the_picture_would_burn_out),
          CASE(linear_files_come_back_whole_or_not_at_all),
          CASE(display_files_come_back_whole_or_not_at_all))
