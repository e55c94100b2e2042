// Finding the files that a scene names, though the names were written on another system.
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <wchar.h>
#include <wctype.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/text.h"
#include "import/importer.h"

#define MOST_SUFFIXES 8
#define SEPARATORS "/\\"

// In the thread's locale. False for a name that it cannot represent.
static bool fold_case(const char *name, wchar_t folded[NAME_MAX + 1])
{
    Buffer utf8;
    Error ignored;
    if (!text_to_utf8((ByteView){.data = (const uint8_t *)name, .size = strlen(name)}, &utf8,
                      &ignored))
        return false;
    const char *input = buffer_text(&utf8);
    mbstate_t state = {0};
    size_t length = mbsrtowcs(folded, &input, NAME_MAX + 1, &state);
    buffer_free(&utf8);
    if (length > NAME_MAX)
        return false;
    for (size_t i = 0; i < length; i++)
        folded[i] = (wchar_t)towlower((wint_t)folded[i]);
    return true;
}

typedef struct {
    wchar_t wanted[NAME_MAX + 1];
    char best[NAME_MAX + 1];
} NameSearch;

// Of several matches the lowest wins, as folders list them in any order.
static void consider_entry(void *context, const char *name)
{
    NameSearch *search = context;
    wchar_t folded[NAME_MAX + 1];
    if (!fold_case(name, folded) || wcscmp(folded, search->wanted) != 0)
        return;
    if (!search->best[0] || strcmp(name, search->best) < 0)
        text_copy(search->best, sizeof search->best, name);
}

// Replaces the last part of `path`, from `start`, by the entry of its folder that differs from it
// only in case or encoding.
static bool match_ignoring_case(char path[PATH_MAX], size_t start)
{
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t callers = uselocale(unicode);
    NameSearch search = {0};
    if (fold_case(path + start, search.wanted)) {
        path[start] = 0;
        folder_visit(start ? path : ".", consider_entry, &search);
    }
    uselocale(callers);
    if (unicode)
        freelocale(unicode);
    text_copy(path + start, PATH_MAX - start, search.best);
    return search.best[0];
}

static bool is_separator(char letter)
{
    return letter == '/' || letter == '\\';
}

// Follows `name` from the folder of `referrer`, part by part.
static bool follow(const char *referrer, const char *name, char path[PATH_MAX])
{
    const char *slash = strrchr(referrer, '/');
    if (name[0] == '/')
        text_copy(path, PATH_MAX, "/");
    else
        snprintf(path, PATH_MAX, "%.*s", slash ? (int)(slash - referrer) + 1 : 0, referrer);
    const char *part = name + strspn(name, SEPARATORS);
    while (*part) {
        size_t start = strlen(path);
        size_t length = strcspn(part, SEPARATORS);
        if (start + length + 2 > PATH_MAX)
            return false;
        snprintf(path + start, PATH_MAX - start, "%.*s", (int)length, part);
        if (!file_exists(path) && !match_ignoring_case(path, start))
            return false;
        part += length;
        if (*part)
            text_copy(path + strlen(path), PATH_MAX - strlen(path), "/");
        part += strspn(part, SEPARATORS);
    }
    return name[0];
}

// By spelling alone, so that nothing outside is even looked at. It starts `depth` folders down.
static bool leaves_folder(const char *name, size_t depth)
{
    for (const char *part = name; *part; part += strspn(part, SEPARATORS)) {
        size_t length = strcspn(part, SEPARATORS);
        bool climbs = length == 2 && strncmp(part, "..", 2) == 0;
        bool stays = !length || (length == 1 && *part == '.');
        if (climbs && !depth)
            return true;
        if (climbs)
            depth--;
        else if (!stays)
            depth++;
        part += length;
    }
    return name[0] == '/';
}

// How many folders down from the scene's a file really is, or -1 if it is outside.
static int depth_within(const Importer *importer, const char *path)
{
    char *own = path_beside(importer->path, ".");
    char *folder = own ? path_resolve(own) : NULL;
    char *real = path_resolve(path);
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

// The name itself, and then ever shorter suffixes of it. Returns how many.
static size_t list_suffixes(const char *name, const char *suffixes[MOST_SUFFIXES])
{
    const char *shortest_first[MOST_SUFFIXES - 1];
    size_t count = 0;
    for (const char *at = name + strlen(name); at > name && count < COUNT_OF(shortest_first); at--)
        if (is_separator(at[-1]) && *at && !is_separator(*at))
            shortest_first[count++] = at;
    suffixes[0] = name;
    for (size_t i = 0; i < count; i++)
        suffixes[count - i] = shortest_first[i];
    return count + 1;
}

// A path from the author's own disk is tried by its suffixes, and at last in "textures".
static bool locate(const Importer *importer, const char *referrer, const char *name,
                   char path[PATH_MAX], Error *error)
{
    bool confine = importer->options->confine;
    int referrer_depth =
        confine && referrer != importer->path ? depth_within(importer, referrer) : 0;
    size_t depth = (size_t)MAX_OF(referrer_depth, 0);
    const char *candidates[MOST_SUFFIXES + 1];
    size_t count = list_suffixes(name, candidates);
    char in_textures[PATH_MAX];
    snprintf(in_textures, sizeof in_textures, "textures/%s", candidates[count - 1]);
    candidates[count++] = in_textures;
    bool found = false;
    for (size_t i = 0; !found && i < count; i++)
        if (!confine || !leaves_folder(candidates[i], depth))
            found = follow(referrer, candidates[i], path);
    if (confine && (found ? depth_within(importer, path) < 0 : leaves_folder(name, depth)))
        return FAIL(error, STATUS_INPUT,
                    "%.300s: it is outside the scene's folder, which --confine forbids", name);
    return found || FAIL(error, STATUS_SYSTEM, "%.300s: there is no such file", name);
}

bool importer_read_external(const Importer *importer, const char *referrer, const char *name,
                            Buffer *content, char **found, Error *error)
{
    *content = (Buffer){0};
    if (strstr(name, "://"))
        return FAIL(error, STATUS_SYSTEM, "%.200s: scenes are never read from the network", name);
    char path[PATH_MAX];
    if (!locate(importer, referrer, name, path, error))
        return false;
    if (!import_read_file(path, importer->options, content, error))
        return false;
    Scene *scene = importer->scene;
    scene->content_hash = XXH3_64bits_withSeed(content->data, content->size, scene->content_hash);
    if (!found)
        return true;
    *found = strdup(path);
    return *found || FAIL_MEMORY(error);
}
