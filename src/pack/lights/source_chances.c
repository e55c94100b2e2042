#include "pack/lights/source_chances.h"

// A weak kind may be all that lights some part of the picture, so none gets much less than this.
#define LEAST_CHANCE 0.15

SourceChances source_chances_from(const double weights[SOURCE_KINDS])
{
    double total = 0, floored[SOURCE_KINDS], floored_total = 0;
    for (int kind = 0; kind < SOURCE_KINDS; kind++)
        total += weights[kind];
    for (int kind = 0; kind < SOURCE_KINDS; kind++) {
        floored[kind] = weights[kind] > 0 ? fmax(weights[kind] / total, LEAST_CHANCE) : 0;
        floored_total += floored[kind];
    }
    SourceChances chances = {0};
    double running = 0, given = 0;
    for (int kind = 0; floored_total > 0 && kind < SOURCE_KINDS; kind++) {
        running += floored[kind];
        chances.of[kind] = (float)(floor(running / floored_total * 256 + 0.5) / 256 - given);
        given += chances.of[kind];
    }
    return chances;
}

SourceChances source_chances_of_scene(const SceneHeader *header)
{
    return (SourceChances){.of = {[SOURCE_SKY] = header->environment_chance,
                                  [SOURCE_DIRECTIONAL] = header->directional_chance,
                                  [SOURCE_LOCAL] = header->local_chance}};
}

SourceChances source_chances_checked(SourceChances learned, const SceneHeader *header)
{
    SourceChances own = source_chances_of_scene(header);
    for (int kind = 0; kind < SOURCE_KINDS; kind++)
        if ((learned.of[kind] > 0) != (own.of[kind] > 0))
            return own;
    return learned;
}
