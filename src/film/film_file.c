#include "film/film_file.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/text.h"
#include "film/film_pixels.h"

#define MAGIC "TESSFILM"
#define LONGEST_HEADER_BYTES (1024 * MEBIBYTE)

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "films are little-endian");

typedef struct {
    char magic[8];
    uint32_t version, header_bytes;
} Preamble;

void film_file_free(FilmFile *file)
{
    film_destroy(file->film);
    json_decref(file->settings);
    json_decref(file->names);
    json_decref(file->attributes);
    free(file->ranges.items);
    free(file->kernels.items);
    *file = (FilmFile){0};
}

ShortText hash_text(uint64_t hash)
{
    ShortText digits;
    snprintf(digits.text, sizeof digits.text, "%016" PRIx64, hash);
    return digits;
}

static json_t *describe_image(const FilmFile *file)
{
    FilmShape shape = film_shape(file->film);
    Region crop = file->crop;
    return json_pack("{s[ii],s[iiii],s[iiii],si,si,so*}", "size", shape.whole_width,
                     shape.whole_height, "crop", crop.x, crop.y, crop.width, crop.height, "region",
                     shape.x, shape.y, shape.width, shape.height, "stereo", file->stereo, "layers",
                     shape.layers, "fades_shadows", shape.fades_shadows ? json_true() : NULL);
}

static char *write_header(const FilmFile *file, bool is_whole)
{
    json_t *ranges = json_array();
    for (size_t i = 0; i < file->ranges.count; i++)
        ranges = json_appended(
            ranges, json_pack("[ii]", file->ranges.items[i].first, file->ranges.items[i].end));
    json_t *kernels = json_array();
    for (size_t i = 0; i < file->kernels.count; i++)
        kernels = json_appended(kernels, json_string(hash_text(file->kernels.items[i]).text));
    json_t *header =
        json_pack("{ss,so,so,so,si,sO}", "program", "tessera " TESSERA_VERSION, "kernels", kernels,
                  "image", describe_image(file), "samples", ranges, "planned_samples",
                  file->planned_samples, "settings", file->settings);
    if (file->pilot.hash)
        header = json_extended(header, json_pack("{s{ss,sb}}", "pilot", "hash",
                                                 hash_text(file->pilot.hash).text, "needs_photons",
                                                 file->pilot.needs_photons));
    if (is_whole)
        header = json_extended(header, json_pack("{sO*,sO*,sb}", "names", file->names, "attributes",
                                                 file->attributes, "classic", file->is_classic));
    // With all 17 digits, as settings are compared exactly.
    char *text = json_dumps(header, JSON_COMPACT);
    json_decref(header);
    return text;
}

char *film_file_describe(const FilmFile *file)
{
    return write_header(file, false);
}

bool film_file_encode(const FilmFile *file, Buffer *bytes, Error *error)
{
    char *header = write_header(file, true);
    size_t header_bytes = header ? strlen(header) : 0;
    Preamble preamble = {
        .magic = MAGIC, .version = FILM_FILE_VERSION, .header_bytes = (uint32_t)header_bytes};
    size_t pixel_bytes = film_pixel_bytes(film_shape(file->film), FILM_FILE_VERSION);
    bytes->size = 0;
    bool ok = header && memory_reserve(
                            &bytes->data, &bytes->capacity,
                            sizeof preamble + header_bytes + pixel_bytes + sizeof(uint64_t) + 1, 1);
    if (ok) {
        buffer_append(bytes, &preamble, sizeof preamble);
        buffer_append(bytes, header, header_bytes);
        film_write_pixels(file->film, bytes->data + bytes->size);
        bytes->size += pixel_bytes;
        buffer_append(bytes, &(uint64_t){XXH3_64bits(bytes->data, bytes->size)}, sizeof(uint64_t));
    }
    free(header);
    return ok || FAIL_MEMORY(error);
}

static bool lies_within(Region part, Region whole)
{
    return part.width && part.height && part.x >= whole.x && part.y >= whole.y &&
           (uint64_t)part.x + part.width <= (uint64_t)whole.x + whole.width &&
           (uint64_t)part.y + part.height <= (uint64_t)whole.y + whole.height;
}

static bool read_kernels(json_t *header, FilmFile *file, Error *error)
{
    json_t *hashes = json_object_get(header, "kernels");
    if (!hashes)
        return film_file_add_kernels(file, 0, error);
    for (size_t i = 0; i < json_array_size(hashes); i++) {
        const char *digits = json_string_value(json_array_get(hashes, i));
        if (!digits)
            return FAIL(error, STATUS_INPUT, "its header is damaged: a hash is not a string");
        if (!film_file_add_kernels(file, strtoull(digits, NULL, 16), error))
            return false;
    }
    return true;
}

static PilotRecord read_pilot(json_t *record)
{
    const char *digits = json_string_value(json_object_get(record, "hash"));
    return (PilotRecord){.hash = digits ? strtoull(digits, NULL, 16) : 0,
                         .needs_photons = json_is_true(json_object_get(record, "needs_photons"))};
}

static bool are_valid_layers(uint32_t layers, uint32_t version)
{
    uint32_t known = version < 3 ? LAYER_RUN(0, LAYER_SAMPLES)
                                 : LAYER_RUN(0, LAYER_COUNT) - LAYER_BIT(LAYER_SAMPLES);
    uint32_t catcher = layers & CATCHER_LAYERS;
    return !(layers & ~known) && (!catcher || catcher == CATCHER_LAYERS);
}

static bool read_header(json_t *header, uint32_t version, FilmFile *file, FilmShape *shape,
                        Error *error)
{
    Region *crop = &file->crop;
    json_t *ranges, *settings;
    json_error_t fault;
    if (json_unpack_ex(header, &fault, 0, "{s{s[ii],s[iiii],s[iiii],si,si,s?b},so,si,so}", "image",
                       "size", &shape->whole_width, &shape->whole_height, "crop", &crop->x,
                       &crop->y, &crop->width, &crop->height, "region", &shape->x, &shape->y,
                       &shape->width, &shape->height, "stereo", &file->stereo, "layers",
                       &shape->layers, "fades_shadows", &shape->fades_shadows, "samples", &ranges,
                       "planned_samples", &file->planned_samples, "settings", &settings) != 0)
        return FAIL(error, STATUS_INPUT, "its header is damaged: %s", fault.text);
    file->settings = json_incref(settings);
    shape->eyes = stereo_eye_count(file->stereo);
    Region region = {.x = shape->x, .y = shape->y, .width = shape->width, .height = shape->height};
    Region whole = {.width = shape->whole_width, .height = shape->whole_height};
    bool ok = lies_within(*crop, region) && lies_within(region, whole) &&
              lies_within(whole, (Region){.width = MAX_IMAGE_EDGE, .height = MAX_IMAGE_EDGE}) &&
              file->stereo <= STEREO_ANAGLYPH && are_valid_layers(shape->layers, version) &&
              json_is_object(settings);
    for (size_t i = 0; ok && i < json_array_size(ranges); i++) {
        SampleRange range;
        ok = json_unpack(json_array_get(ranges, i), "[ii]", &range.first, &range.end) == 0 &&
             film_file_add_range(file, range, error);
    }
    return ok || FAIL(error, STATUS_INPUT, "its header is damaged: a value is out of range");
}

static bool read_content(json_t *header, uint32_t version, ByteView pixels, FilmFile *file,
                         Error *error)
{
    FilmShape shape = {0};
    if (!read_header(header, version, file, &shape, error) || !read_kernels(header, file, error))
        return false;
    file->pilot = read_pilot(json_object_get(header, "pilot"));
    file->names = json_incref(json_object_get(header, "names"));
    file->attributes = json_incref(json_object_get(header, "attributes"));
    file->is_classic = !json_is_false(json_object_get(header, "classic"));
    json_t *exponent = json_object_get(header, "scale_exponent");
    if (!version || (version == 1 && !json_is_integer(exponent)))
        return FAIL(error, STATUS_INPUT, "its header is damaged: it does not suit its version");
    if (film_pixel_bytes(shape, version) != pixels.size)
        return FAIL(error, STATUS_INPUT, "its pixels do not fit its header");
    file->film = film_create(shape, error);
    if (!file->film)
        return false;
    PixelFormat format = {.version = version,
                          .scale_exponent = (int)CLAMPED(json_integer_value(exponent), -120, 120)};
    file->clipped_pixels = film_read_pixels(file->film, pixels.data, format);
    return true;
}

bool film_file_decode(ByteView bytes, FilmFile *file, Error *error)
{
    *file = (FilmFile){0};
    Preamble preamble;
    uint64_t checksum;
    if (bytes.size < sizeof preamble + sizeof checksum ||
        memcmp(bytes.data, MAGIC, sizeof preamble.magic) != 0)
        return FAIL(error, STATUS_INPUT, "byte 0: not a film, or only the start of one");
    memcpy(&preamble, bytes.data, sizeof preamble);
    if (preamble.version > FILM_FILE_VERSION)
        return FAIL(error, STATUS_INPUT,
                    "it has format version %u, from a newer Tessera; this one reads up to %d",
                    preamble.version, FILM_FILE_VERSION);
    bytes.size -= sizeof checksum;
    memcpy(&checksum, bytes.data + bytes.size, sizeof checksum);
    if (checksum != XXH3_64bits(bytes.data, bytes.size) ||
        preamble.header_bytes > MIN_OF(bytes.size - sizeof preamble, LONGEST_HEADER_BYTES))
        return FAIL(error, STATUS_INPUT, "it is damaged or cut short: its checksum does not match");
    json_t *header =
        json_loadb((const char *)bytes.data + sizeof preamble, preamble.header_bytes, 0, NULL);
    size_t start = sizeof preamble + preamble.header_bytes;
    ByteView pixels = {.data = bytes.data + start, .size = bytes.size - start};
    bool ok = read_content(header, preamble.version, pixels, file, error);
    json_decref(header);
    return ok;
}

bool film_file_load(const char *path, const Notifier *notifier, FilmFile *file, Error *error)
{
    *file = (FilmFile){0};
    Buffer bytes;
    bool ok = file_read(path, &bytes, error) &&
              (film_file_decode(buffer_view(&bytes), file, error) || FAIL_AT(error, "%s", path));
    buffer_free(&bytes);
    if (ok && file->clipped_pixels)
        notifier_warn(notifier,
                      "%s: %" PRIu64 " pixels were too bright for the release that wrote it, "
                      "and are too dark; only a new render mends them",
                      path, file->clipped_pixels);
    return ok;
}

bool film_file_is_classic(const char *path)
{
    FilmFile file;
    bool is_classic = film_file_load(path, &(Notifier){0}, &file, &(Error){0}) && file.is_classic;
    film_file_free(&file);
    return is_classic;
}

static bool check_members(json_t *first, json_t *second, bool first_is_own, const char *ignored,
                          Error *error)
{
    for (void *at = json_object_iter(first); at; at = json_object_iter_next(first, at)) {
        const char *key = json_object_iter_key(at);
        json_t *values[2] = {json_object_iter_value(at), json_object_get(second, key)};
        if (json_equal(values[0], values[1]) || strcmp(key, ignored) == 0)
            continue;
        char *texts[2];
        for (int i = 0; i < 2; i++)
            texts[i] =
                values[i] ? json_dumps(values[i], JSON_ENCODE_ANY | JSON_REAL_PRECISION(9)) : NULL;
        error_set(error, STATUS_INPUT, "it is of another image: its %s is %.300s, not %.300s", key,
                  texts[first_is_own] ? texts[first_is_own] : "unset",
                  texts[!first_is_own] ? texts[!first_is_own] : "unset");
        free(texts[0]);
        free(texts[1]);
        return false;
    }
    return true;
}

static bool has_samples_of_first_release(const FilmFile *file)
{
    return file->kernels.count && file->kernels.items[0] == 0;
}

bool film_file_check_match(const FilmFile *own, const FilmFile *other, Error *error)
{
    // The first release did not record whether its 12 bounces had been asked for.
    bool is_early = has_samples_of_first_release(own) || has_samples_of_first_release(other);
    const char *ignored = is_early ? EXPLICIT_BOUNCES_KEY : "";
    json_t *images[2] = {describe_image(own), describe_image(other)};
    bool ok = ((images[0] && images[1]) || FAIL_MEMORY(error)) &&
              check_members(own->settings, other->settings, true, ignored, error) &&
              check_members(other->settings, own->settings, false, ignored, error) &&
              check_members(images[0], images[1], true, ignored, error);
    json_decref(images[0]);
    json_decref(images[1]);
    return ok;
}

bool film_file_add_range(FilmFile *file, SampleRange range, Error *error)
{
    if (range.first >= range.end)
        return true;
    if (!LIST_RESERVE(file->ranges, file->ranges.count + 1))
        return FAIL_MEMORY(error);
    SampleRange *ranges = file->ranges.items;
    size_t place = 0, kept = 0;
    while (place < file->ranges.count && ranges[place].end <= range.first)
        place++;
    if (place < file->ranges.count && ranges[place].first < range.end)
        return FAIL(error, STATUS_INPUT, "its samples %u:%u are already in another part",
                    MAX_OF(range.first, ranges[place].first), MIN_OF(range.end, ranges[place].end));
    memmove(&ranges[place + 1], &ranges[place], (file->ranges.count++ - place) * sizeof range);
    ranges[place] = range;
    for (size_t i = 1; i < file->ranges.count; i++) {
        if (ranges[i].first == ranges[kept].end)
            ranges[kept].end = ranges[i].end;
        else
            ranges[++kept] = ranges[i];
    }
    file->ranges.count = kept + 1;
    return true;
}

bool film_file_add_kernels(FilmFile *file, uint64_t hash, Error *error)
{
    // In order, so that the order of merging does not show in the file.
    size_t place = 0;
    while (place < file->kernels.count && file->kernels.items[place] < hash)
        place++;
    if (place < file->kernels.count && file->kernels.items[place] == hash)
        return true;
    if (!LIST_PUSH(file->kernels, hash))
        return FAIL_MEMORY(error);
    uint64_t *hashes = file->kernels.items;
    memmove(&hashes[place + 1], &hashes[place], (file->kernels.count - 1 - place) * sizeof hash);
    hashes[place] = hash;
    return true;
}

const char *pilot_record_conflict(PilotRecord first, PilotRecord second)
{
    if (first.hash == second.hash)
        return NULL;
    if (first.needs_photons != second.needs_photons)
        return "only some of the image's samples have the light that comes through glass and from "
               "mirrors, so that is too dark; only a new render mends it";
    return first.hash && second.hash ? "the image's samples were made with different sampling, so "
                                       "it may not have the bits of a single run"
                                     : NULL;
}

void film_file_add_pilot(FilmFile *file, PilotRecord pilot)
{
    file->pilot.hash = MAX_OF(file->pilot.hash, pilot.hash);
    file->pilot.needs_photons |= pilot.needs_photons;
}

bool film_file_merge(FilmFile *file, const FilmFile *part, Error *error)
{
    if (!film_file_check_match(file, part, error))
        return false;
    for (size_t i = 0; i < part->ranges.count; i++)
        if (!film_file_add_range(file, part->ranges.items[i], error))
            return false;
    for (size_t i = 0; i < part->kernels.count; i++)
        if (!film_file_add_kernels(file, part->kernels.items[i], error))
            return false;
    film_file_add_pilot(file, part->pilot);
    file->planned_samples = MAX_OF(file->planned_samples, part->planned_samples);
    film_add(file->film, part->film);
    return true;
}
