#include "film/film_file.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/text.h"
#include "base/thread.h"

#define MAGIC "TESSFILM"
#define LONGEST_HEADER_BYTES MEBIBYTE

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "films are little-endian");

typedef struct {
    char magic[8];
    uint32_t version, header_bytes;
} Preamble;

void film_file_free(FilmFile *file)
{
    film_destroy(file->film);
    json_decref(file->settings);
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
    return json_pack("{s[ii],s[iiii],s[iiii],si,si}", "size", shape.whole_width, shape.whole_height,
                     "crop", crop.x, crop.y, crop.width, crop.height, "region", shape.x, shape.y,
                     shape.width, shape.height, "stereo", file->stereo, "layers", shape.layers);
}

char *film_file_describe(const FilmFile *file)
{
    json_t *ranges = json_array();
    for (size_t i = 0; i < file->ranges.count; i++)
        ranges = json_appended(
            ranges, json_pack("[ii]", file->ranges.items[i].first, file->ranges.items[i].end));
    json_t *kernels = json_array();
    for (size_t i = 0; i < file->kernels.count; i++)
        kernels = json_appended(kernels, json_string(hash_text(file->kernels.items[i]).text));
    json_t *header = json_pack(
        "{ss,so,so,si,so,si,sO}", "program", "tessera " TESSERA_VERSION, "kernels", kernels,
        "image", describe_image(file), "scale_exponent", ilogbf(film_shape(file->film).scale),
        "samples", ranges, "planned_samples", file->planned_samples, "settings", file->settings);
    // With all 17 digits, as settings are compared exactly.
    char *text = json_dumps(header, JSON_COMPACT);
    json_decref(header);
    return text;
}

static uint64_t pixel_bytes_of(FilmShape shape)
{
    return (uint64_t)shape.width * shape.height * shape.eyes *
           (sizeof(uint32_t) + film_shape_channels(shape) * sizeof(uint64_t));
}

// The file has all sums in reading order, and then all counts.
typedef struct {
    Film *film;
    uint8_t *destination;
    const uint8_t *source;
} Transfer;

static void transfer_block(void *context, size_t index)
{
    const Transfer *job = context;
    FilmShape shape = film_shape(job->film);
    size_t channels = film_shape_channels(shape),
           all_pixels = (size_t)shape.width * shape.height * shape.eyes;
    uint32_t counts[FILM_BLOCK_PIXELS] = {0};
    uint64_t sums[FILM_BLOCK_PIXELS * MOST_FILM_CHANNELS];
    Tile area = job->source ? film_block_area(job->film, index)
                            : film_copy_block(job->film, index, counts, sums);
    if (job->source)
        memset(sums, 0, FILM_BLOCK_PIXELS * channels * sizeof *sums);
    for (size_t y = 0; y < area.height; y++) {
        size_t first = ((size_t)area.eye * shape.height + area.y + y) * shape.width + area.x;
        void *rows[2] = {&sums[y * FILM_BLOCK_EDGE * channels], &counts[y * FILM_BLOCK_EDGE]};
        size_t sizes[2] = {channels * sizeof *sums, sizeof *counts},
               offsets[2] = {first * sizes[0], all_pixels * sizes[0] + first * sizes[1]};
        for (int i = 0; i < 2; i++)
            memcpy(job->source ? rows[i] : job->destination + offsets[i],
                   job->source ? job->source + offsets[i] : rows[i], area.width * sizes[i]);
    }
    if (job->source)
        film_add_block(job->film, index, counts, sums);
}

bool film_file_encode(const FilmFile *file, Buffer *bytes, Error *error)
{
    char *header = film_file_describe(file);
    size_t header_bytes = header ? strlen(header) : 0;
    Preamble preamble = {MAGIC, FILM_FILE_VERSION, (uint32_t)header_bytes};
    size_t pixel_bytes = pixel_bytes_of(film_shape(file->film));
    bytes->size = 0;
    bool ok = header && memory_reserve(
                            &bytes->data, &bytes->capacity,
                            sizeof preamble + header_bytes + pixel_bytes + sizeof(uint64_t) + 1, 1);
    if (ok) {
        buffer_append(bytes, &preamble, sizeof preamble);
        buffer_append(bytes, header, header_bytes);
        parallel_for(film_block_count(file->film), transfer_block,
                     &(Transfer){file->film, bytes->data + bytes->size, NULL});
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

static bool read_header(json_t *header, FilmFile *file, FilmShape *shape, Error *error)
{
    Region *crop = &file->crop;
    json_t *ranges, *settings;
    json_error_t fault;
    int exponent;
    if (json_unpack_ex(header, &fault, 0, "{s{s[ii],s[iiii],s[iiii],si,si},si,so,si,so}", "image",
                       "size", &shape->whole_width, &shape->whole_height, "crop", &crop->x,
                       &crop->y, &crop->width, &crop->height, "region", &shape->x, &shape->y,
                       &shape->width, &shape->height, "stereo", &file->stereo, "layers",
                       &shape->layers, "scale_exponent", &exponent, "samples", &ranges,
                       "planned_samples", &file->planned_samples, "settings", &settings) != 0)
        return FAIL(error, STATUS_INPUT, "its header is damaged: %s", fault.text);
    file->settings = json_incref(settings);
    shape->eyes = stereo_eye_count(file->stereo);
    shape->scale = ldexpf(1, CLAMPED(exponent, -120, 120));
    Region region = {shape->x, shape->y, shape->width, shape->height},
           whole = {0, 0, shape->whole_width, shape->whole_height};
    bool ok = lies_within(*crop, region) && lies_within(region, whole) &&
              lies_within(whole, (Region){0, 0, MAX_IMAGE_EDGE, MAX_IMAGE_EDGE}) &&
              file->stereo <= STEREO_ANAGLYPH && shape->layers < LAYER_BIT(LAYER_COUNT) &&
              json_is_object(settings);
    for (size_t i = 0; ok && i < json_array_size(ranges); i++) {
        SampleRange range;
        ok = json_unpack(json_array_get(ranges, i), "[ii]", &range.first, &range.end) == 0 &&
             film_file_add_range(file, range, error);
    }
    return ok || FAIL(error, STATUS_INPUT, "its header is damaged: a value is out of range");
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
    FilmShape shape = {0};
    size_t start = sizeof preamble + preamble.header_bytes;
    bool ok = read_header(header, file, &shape, error) && read_kernels(header, file, error) &&
              (pixel_bytes_of(shape) == bytes.size - start ||
               FAIL(error, STATUS_INPUT, "byte %zu: its pixels do not fit its header", start)) &&
              (file->film = film_create(shape, error));
    json_decref(header);
    if (ok)
        parallel_for(film_block_count(file->film), transfer_block,
                     &(Transfer){file->film, NULL, bytes.data + start});
    return ok;
}

bool film_file_load(const char *path, FilmFile *file, Error *error)
{
    *file = (FilmFile){0};
    Buffer bytes;
    bool ok = file_read(path, &bytes, error) &&
              (film_file_decode(buffer_view(&bytes), file, error) || FAIL_AT(error, "%s", path));
    buffer_free(&bytes);
    return ok;
}

static bool check_members(json_t *first, json_t *second, bool first_is_own, Error *error)
{
    for (void *at = json_object_iter(first); at; at = json_object_iter_next(first, at)) {
        const char *key = json_object_iter_key(at);
        json_t *values[2] = {json_object_iter_value(at), json_object_get(second, key)};
        if (json_equal(values[0], values[1]))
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

bool film_file_check_match(const FilmFile *own, const FilmFile *other, Error *error)
{
    json_t *images[2] = {describe_image(own), describe_image(other)};
    bool ok = ((images[0] && images[1]) || FAIL_MEMORY(error)) &&
              check_members(own->settings, other->settings, true, error) &&
              check_members(other->settings, own->settings, false, error) &&
              check_members(images[0], images[1], true, error);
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

bool film_file_merge(FilmFile *file, const FilmFile *part, Error *error)
{
    if (!film_file_check_match(file, part, error))
        return false;
    if (film_shape(file->film).scale != film_shape(part->film).scale)
        return FAIL(error, STATUS_INPUT, "its sums have another scale, as from another release");
    for (size_t i = 0; i < part->ranges.count; i++)
        if (!film_file_add_range(file, part->ranges.items[i], error))
            return false;
    for (size_t i = 0; i < part->kernels.count; i++)
        if (!film_file_add_kernels(file, part->kernels.items[i], error))
            return false;
    file->planned_samples = MAX_OF(file->planned_samples, part->planned_samples);
    film_add(file->film, part->film);
    return true;
}
