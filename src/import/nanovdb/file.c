// A file is segments, each with a header, a record and a name for each grid, and then the grids.
#include <zlib.h>

#include "import/importer.h"
#include "import/nanovdb/nanovdb.h"
#include "scene/shapes.h"

#define MAJOR_VERSION 32
#define MOST_INFLATION 1100 // Deflate cannot pack more tightly.

enum { CODEC_NONE, CODEC_ZIP, CODEC_BLOSC };

typedef struct {
    char magic[8];
    uint32_t version;
    uint16_t grid_count, codec;
} SegmentHeader;

typedef struct {
    uint64_t grid_bytes, stored_bytes;
    uint8_t description[120];
    uint32_t name_bytes;
    uint8_t counts[36];
} GridRecord;
_Static_assert(sizeof(GridRecord) == 176, "as in the file");

typedef struct {
    bool exists, has_temperature;
    uint16_t codec;
    uint64_t offset, stored_bytes, grid_bytes;
} FoundGrid;

static bool cut_short(uint64_t offset, Error *error)
{
    return FAIL(error, STATUS_INPUT, "byte %llu: the file is cut short",
                (unsigned long long)offset);
}

static bool is_named(ByteView content, uint64_t offset, const GridRecord *record, const char *name)
{
    return record->name_bytes == strlen(name) + 1 &&
           memcmp(content.data + offset, name, record->name_bytes) == 0;
}

// Moves `offset` past the segment.
static bool search_segment(ByteView content, const char *name, uint64_t *offset, FoundGrid *found,
                           Error *error)
{
    SegmentHeader header;
    if (!nanovdb_field(content, *offset, &header, sizeof header) ||
        memcmp(header.magic, "NanoVDB", 7) != 0)
        return FAIL(
            error, STATUS_INPUT,
            "byte %llu: expected a NanoVDB header; nanovdb_convert makes one of an OpenVDB file",
            (unsigned long long)*offset);
    if (header.version >> 21 != MAJOR_VERSION)
        return FAIL(error, STATUS_INPUT, "it is of NanoVDB version %u; expected %d",
                    header.version >> 21, MAJOR_VERSION);
    *offset += sizeof header;
    uint64_t stored_bytes = 0;
    bool is_here = false;
    for (uint16_t i = 0; i < header.grid_count; i++) {
        GridRecord record;
        if (!nanovdb_field(content, *offset, &record, sizeof record) ||
            record.name_bytes > content.size - *offset - sizeof record ||
            record.stored_bytes > content.size)
            return cut_short(*offset, error);
        *offset += sizeof record;
        found->has_temperature |= is_named(content, *offset, &record, "temperature");
        if (is_named(content, *offset, &record, name ? name : "density") ||
            (!name && !found->exists)) {
            found->exists = is_here = true;
            found->codec = header.codec;
            found->offset = stored_bytes;
            found->stored_bytes = record.stored_bytes;
            found->grid_bytes = record.grid_bytes;
        }
        *offset += record.name_bytes;
        stored_bytes += record.stored_bytes;
    }
    found->offset += is_here ? *offset : 0;
    *offset += stored_bytes;
    return *offset <= content.size || cut_short(content.size, error);
}

// The zlib stream follows its length.
static bool read_packed(ByteView stored, uint64_t grid_bytes, const ImportOptions *options,
                        SceneGrid *grid, Error *error)
{
    if (!import_check_limit(options, LIMIT_FILE_BYTES, grid_bytes, error))
        return FAIL_AT(error, "once unpacked");
    if (stored.size < sizeof(uint64_t) || grid_bytes / MOST_INFLATION > stored.size)
        return FAIL(error, STATUS_INPUT, "the grid's compressed data is cut short");
    uint8_t *bytes = NEW_ARRAY(uint8_t, grid_bytes);
    uLongf size = grid_bytes;
    bool ok = bytes || FAIL_MEMORY(error);
    if (ok && uncompress(bytes, &size, stored.data + sizeof(uint64_t),
                         stored.size - sizeof(uint64_t)) != Z_OK)
        ok = FAIL(error, STATUS_INPUT, "the grid's compressed data is damaged");
    ok = ok && nanovdb_read_tree((ByteView){.data = bytes, .size = size}, options, grid, error);
    free(bytes);
    return ok;
}

bool nanovdb_read(ByteView content, const char *name, const ImportOptions *options, SceneGrid *grid,
                  bool *has_temperature, Error *error)
{
    *grid = (SceneGrid){0};
    FoundGrid found = {0};
    if (content.size >= 8 && memcmp(content.data, "NanoVDB1", 8) == 0) // A grid without a header.
        return nanovdb_read_tree(content, options, grid, error);
    for (uint64_t offset = 0; offset < content.size;)
        if (!search_segment(content, name, &offset, &found, error))
            return false;
    if (!found.exists)
        return FAIL(error, STATUS_INPUT, "it has no grid \"%.100s\"", name ? name : "density");
    if (has_temperature)
        *has_temperature = found.has_temperature;
    ByteView stored = {.data = content.data + found.offset, .size = found.stored_bytes};
    if (found.codec == CODEC_NONE)
        return nanovdb_read_tree(stored, options, grid, error);
    if (found.codec == CODEC_ZIP)
        return read_packed(stored, found.grid_bytes, options, grid, error);
    return FAIL(error, STATUS_INPUT,
                "it is compressed with %s, which Tessera cannot read; save it with zip or without "
                "compression",
                found.codec == CODEC_BLOSC ? "Blosc" : "an unknown codec");
}

// As a scene it is a white cloud, whose densities are collisions for each unit of length.
bool import_nanovdb(const Importer *importer)
{
    Scene *scene = importer->scene;
    bool has_temperature = false;
    if (!LIST_PUSH(scene->grids, (SceneGrid){0}))
        return FAIL_MEMORY(importer->error);
    if (!nanovdb_read(importer->content, NULL, importer->options, scene->grids.items,
                      &has_temperature, importer->error))
        return false;
    if (has_temperature)
        importer_leave_out(importer, "the glow of a temperature grid");
    Material material = material_boundary();
    material_set_medium(&material, vec3_all(1), vec3_all(0));
    material.medium.grid = 1;
    return scene_enclose_grid(scene, material) || FAIL_MEMORY(importer->error);
}
