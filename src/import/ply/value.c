// The values that follow a PLY file's header.
#include "import/ply/ply.h"
#include "shared/portable.h"

void ply_locate(const PlyFile *file)
{
    if (file->binary)
        error_locate(file->lines.error, "byte %td", file->lines.at - file->start);
    else
        error_locate(file->lines.error, "line %zu", file->lines.line);
}

static double decode(PlyType type, uint64_t bits)
{
    if (type.bytes == sizeof(double)) {
        double value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    if (type.is_float)
        return float_from_bits((uint32_t)bits);
    uint64_t range = UINT64_C(1) << 8 * type.bytes;
    return type.is_signed && bits >= range / 2 ? (double)bits - (double)range : (double)bits;
}

static bool read_binary(PlyFile *file, PlyType type, double *value)
{
    Lines *lines = &file->lines;
    if (lines->end - lines->at < type.bytes)
        return PLY_FAIL(file, "the file is cut short");
    uint64_t bits = 0;
    if (type.bytes == sizeof(uint32_t) && !file->big_endian) // Nearly all values of large files.
        memcpy(&bits, lines->at, sizeof(uint32_t));
    else
        for (size_t i = 0; i < type.bytes; i++)
            bits = bits << 8 | (uint8_t)lines->at[file->big_endian ? i : type.bytes - 1 - i];
    lines->at += type.bytes;
    *value = decode(type, bits);
    return true;
}

bool ply_read_value(PlyFile *file, PlyType type, double *value)
{
    if (file->binary)
        return read_binary(file, type, value);
    Word word = lines_any_word(&file->lines);
    if (!word.length)
        return PLY_FAIL(file, "the file is cut short");
    // Values that are not finite pass, for their users to judge. The second call words the fault.
    return word_to_number(word, value) || lines_finite(&file->lines, word, value);
}
