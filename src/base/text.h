// Making other people's text safe to show, and figures pleasant to read. The locale has no effect.
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/memory.h"

// A short string by value, for use within one printf call.
typedef struct {
    char text[32];
} ShortText;

ShortText text_bytes(uint64_t bytes);    // "1.5 GiB"
ShortText text_count(double count);      // "12.3 M"
ShortText text_duration(double seconds); // "0.25 s", "3 min 20 s"

// Copies as much of `text` as fits, and always ends it.
void text_copy(char *destination, size_t capacity, const char *text);

// The length of the valid UTF-8 sequence at the start of `text`, or 0.
size_t text_utf8_length(const uint8_t *text, size_t size);

// Appends `text` as valid UTF-8 with no control characters but line feeds; others become '?'.
void text_append_printable(Buffer *buffer, const char *text);

// The same, with XML's special characters escaped.
void text_append_xml(Buffer *buffer, const char *text);

// A JSON string of any bytes; NULL without memory.
json_t *text_to_json(const char *text);

// Appends `text` as one word for a POSIX shell, quoted if it has to be.
void text_append_shell_word(Buffer *buffer, const char *text);

// Appends the fewest digits that read back as the same number.
void text_append_number(Buffer *buffer, double value);

void text_append_base64(Buffer *buffer, ByteView bytes);

// Into an empty buffer. Blanks are skipped.
bool text_decode_base64(const char *text, Buffer *content, Error *error);

// Adds the members of `more` to `object`, and releases `more`. NULL if either is.
json_t *json_extended(json_t *object, json_t *more);

// Appends `element` to `array`. NULL, with both released, if either is.
json_t *json_appended(json_t *array, json_t *element);

// Appends a document and a line feed, and releases the document. NULL counts as a failed append.
void text_append_json(Buffer *buffer, json_t *document);

// The edit distance between two short words, for suggestions.
size_t text_distance(const char *first, const char *second);
