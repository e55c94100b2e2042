// Finding the files that a scene names, though the names were written on another system.
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <wctype.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/text.h"
#include "import/importer.h"

#define MOST_TAILS 8

static uint32_t next_letter(const char **text, locale_t unicode)
{
    const uint8_t *at = (const uint8_t *)*text;
    size_t length = *at < 0x80 ? 0 : text_utf8_length(at, strlen(*text));
    uint32_t letter = length ? *at & (0xffU >> (length + 1)) : *at; // Any other byte is Latin-1.
    for (size_t i = 1; i < length; i++)
        letter = letter << 6 | (at[i] & 0x3fU);
    *text += MAX_OF(length, 1);
    return unicode ? towlower_l(letter, unicode) : towlower(letter);
}

static bool same_but_for_case(const char *first, const char *second, locale_t unicode)
{
    while (*first && *second)
        if (next_letter(&first, unicode) != next_letter(&second, unicode))
            return false;
    return !*first && !*second;
}

typedef struct {
    char wanted[NAME_MAX + 1], best[NAME_MAX + 1];
    locale_t unicode;
} Spelling;

static void consider_entry(void *context, const char *name)
{
    Spelling *spelling = context;
    if (same_but_for_case(name, spelling->wanted, spelling->unicode) &&
        (!spelling->best[0] || strcmp(name, spelling->best) < 0))
        text_copy(spelling->best, sizeof spelling->best, name);
}

// Replaces the last part of `path`, from `start`, by the entry of its folder that is spelt alike.
// Of several, the lowest wins, as folders list them in any order.
static bool respell(char path[PATH_MAX], size_t start)
{
    Spelling spelling = {.unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)};
    text_copy(spelling.wanted, sizeof spelling.wanted, path + start);
    path[start] = 0;
    folder_visit(start ? path : ".", consider_entry, &spelling);
    if (spelling.unicode)
        freelocale(spelling.unicode);
    text_copy(path + start, PATH_MAX - start, spelling.best);
    return spelling.best[0];
}

static bool is_separator(char letter)
{
    return letter == '/' || letter == '\\';
}

// Follows `name` from the folder of `namer`, part by part.
static bool follow(const char *namer, const char *name, char path[PATH_MAX])
{
    const char *slash = strrchr(namer, '/');
    snprintf(path, PATH_MAX, "%.*s",
             name[0] == '/' ? 1
             : slash        ? (int)(slash - namer) + 1
                            : 0,
             name[0] == '/' ? "/" : namer);
    for (const char *part = name; *(part += strspn(part, "/\\"));) {
        size_t start = strlen(path), length = strcspn(part, "/\\");
        if (start + length + 2 > PATH_MAX)
            return false;
        snprintf(path + start, PATH_MAX - start, "%.*s", (int)length, part);
        if (!file_exists(path) && !respell(path, start))
            return false;
        part += length;
        if (*part)
            text_copy(path + strlen(path), PATH_MAX - strlen(path), "/");
    }
    return name[0];
}

// By spelling alone, so that nothing outside is even looked at. It starts `depth` folders down.
static bool leaves_folder(const char *name, size_t depth)
{
    for (const char *part = name; *part; part += is_separator(*part)) {
        size_t length = strcspn(part, "/\\");
        bool climbs = length == 2 && strncmp(part, "..", 2) == 0;
        if (climbs && !depth)
            return true;
        depth = climbs ? depth - 1 : depth + (length > 1 || (length && *part != '.'));
        part += length;
    }
    return name[0] == '/';
}

// How many folders down from the scene's a file really is, or -1 if it is outside.
static int depth_within(const Importer *importer, const char *path)
{
    char *own = path_beside(importer->path, "."), *folder = own ? path_resolve(own) : NULL,
         *real = path_resolve(path);
    size_t length = folder && folder[1] ? strlen(folder) : 0;
    int depth = -1;
    if (folder && real && strncmp(real, folder, length) == 0 && real[length] == '/')
        for (const char *at = real + length; *at; at++)
            depth += *at == '/';
    free(own);
    free(folder);
    free(real);
    return depth;
}

// A path from the author's own disk is tried by ever shorter tails, and at last in "textures".
static bool locate(const Importer *importer, const char *namer, const char *name,
                   char path[PATH_MAX], Error *error)
{
    bool confine = importer->options->confine;
    size_t depth =
        confine && namer != importer->path ? (size_t)MAX_OF(depth_within(importer, namer), 0) : 0;
    const char *tails[MOST_TAILS + 1] = {name}, *base = name;
    size_t count = 1;
    for (const char *at = name + strlen(name); at > name && count < MOST_TAILS; at--)
        if (is_separator(at[-1]) && *at && !is_separator(*at))
            tails[count++] = at;
    base = count > 1 ? tails[1] : name;
    char in_textures[PATH_MAX];
    snprintf(in_textures, sizeof in_textures, "textures/%s", base);
    bool found = false;
    for (size_t i = 0; !found && i <= count; i++) {
        const char *tail = i == 0 ? name : i < count ? tails[count - i] : in_textures;
        found = !(confine && leaves_folder(tail, depth)) && follow(namer, tail, path);
    }
    if (confine && (found ? depth_within(importer, path) < 0 : leaves_folder(name, depth)))
        return FAIL(error, STATUS_INPUT,
                    "%.300s: it is outside the scene's folder, which --confine forbids", name);
    return found || FAIL(error, STATUS_SYSTEM, "%.300s: there is no such file", name);
}

bool importer_read_external(const Importer *importer, const char *namer, const char *name,
                            Buffer *content, char **found, Error *error)
{
    *content = (Buffer){0};
    char path[PATH_MAX];
    if (strstr(name, "://"))
        return FAIL(error, STATUS_SYSTEM, "%.200s: scenes are never read from the network", name);
    if (!locate(importer, namer, name, path, error) ||
        !import_read_file(path, importer->options, content, error))
        return false;
    importer->scene->content_hash =
        XXH3_64bits_withSeed(content->data, content->size, importer->scene->content_hash);
    return !found || (*found = strdup(path)) || FAIL_MEMORY(error);
}
