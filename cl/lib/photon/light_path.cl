// Tracing a light path, and leaving its photons in the map. Define TRAVERSE before including this.
//
// Flux is scattered by the adjoint of what paths from the camera see. Layered materials and shading
// normals make that differ from the BSDF itself (Veach's thesis, chapter 5), so a direction is
// sampled as seen from the light, and then valued as seen from where it leads.
#pragma once

#include "lib/bsdf/sample.cl"
#include "lib/photon/emit.cl"
#include "lib/photon/map.cl"
#include "lib/photon/start_media.cl"
#include "lib/photon/walk.cl"

// Of the correction for shading normals at a delta lobe, which has no bound at grazing angles.
#define MOST_NORMAL_CORRECTION 16.0f

typedef struct {
    Path path; // Its throughput is relative to the flux that it started with.
    Sampler sampler;
    Emission emission;
    float density;   // Of photon/weights.cl, once it is past x1.
    uint history;    // As a photon has it.
    uint candidates; // Vertices at which it could have left a photon.
    // A point light's range ends at the first vertex that is not delta. Zero after that.
    float range, length;
} LightPath;

// The same numbers serve every pixel. The path's number takes the place of the sample's, so the
// paths of one map are stratified.
INLINE Sampler light_path_sampler(uint seed, uint sample, uint number)
{
    Sampler sampler = {.pixel_key = mix_bits(mix_bits(sample + 0x51ed270bU) + mix_bits(~seed)),
                       .sample = number};
    return sampler;
}

INLINE uint light_path_hash(const LightPath *light, uint which)
{
    return mix_bits(mix_bits(light->sampler.pixel_key + light->sampler.sample) + which);
}

// Of more than there is room for, each has the same chance to stay. `factor` is on its flux.
INLINE void leave_photon(float3 position, uint flags, float3 factor, LightPath *light,
                         __global Photon *own)
{
    uint place = light->candidates++;
    if (place >= PHOTONS_PER_PATH)
        place = light_path_hash(light, place) % light->candidates;
    if (place >= PHOTONS_PER_PATH)
        return;
    own[place].position = (float4)(position, light->density);
    own[place].direction =
        (float4)(-light->path.ray.direction, (float)(int)(light->history | flags));
    own[place].flux = (float4)(light->emission.flux * light->path.throughput * factor,
                               length3(position - light->path.ray.origin));
}

INLINE float range_factor(const LightPath *light)
{
    return range_falloff(light->range, squared(light->length));
}

INLINE void leave_on_surface(const Scene *scene, const PathVertex *vertex, LightPath *light,
                             __global Photon *own)
{
    const Surface *surface = &vertex->point.surface;
    // Only a share of the light stops at a blended surface, but it is lit by all.
    float coverage = max_of(surface_coverage(scene, vertex->material, surface), 0x1p-12f);
    float3 to_camera = scene->viewpoint.xyz - surface->position * scene->viewpoint.w;
    bool is_far_side = (dot3(to_camera, surface->normal) < 0.0f) != vertex->behind;
    uint flags = (vertex->behind ? PHOTON_IS_BEHIND : 0) | (is_far_side ? PHOTON_IS_FAR : 0);
    leave_photon(surface->position, flags, divide(range_factor(light), coverage), light, own);
}

// Refraction changes radiance and not flux, and shading normals change the beam's width.
INLINE float3 adjoint_of_delta(const ShadingPoint *point, const BsdfSample *sample, float3 to_light,
                               float3 direction)
{
    float correction =
        divide(point->bsdf.wo.z * magnitude(dot3(direction, point->facing)),
               max_of(magnitude(sample->wi.z * dot3(to_light, point->facing)), 0x1p-40f));
    float spreading = sample->refracted ? squared(point->bsdf.glass.eta) : 1.0f;
    return sample->weight * (min_of(correction, MOST_NORMAL_CORRECTION) * spreading);
}

// Turns the vertex round, to be seen along `direction`. Returns the weight of flux that is sent
// that way with the density `pdf`, and sets `reverse_pdf` to that of the way back.
INLINE float3 adjoint_of_lobes(const Scene *scene, PathVertex *vertex, const LocalMaterial *here,
                               float3 to_light, float3 direction, float pdf, float *reverse_pdf)
{
    ShadingPoint *point = &vertex->point;
    bool behind = dot3(direction, point->surface.normal) < 0.0f;
    shading_point_complete(point, scene, vertex->material, here, direction, behind, true);
    float3 wi = to_local(&point->basis, to_light);
    BsdfEval reverse = bsdf_evaluate(&point->bsdf, wi);
    *reverse_pdf = reverse.pdf;
    if (!(reverse.pdf > 0.0f) || !is_on_own_side(point, to_light, bsdf_crosses(&point->bsdf, wi)))
        return 0.0f;
    return reverse.value * divide(dot3(direction, point->facing),
                                  max_of(magnitude(dot3(to_light, point->facing)) * pdf, 0x1p-40f));
}

// Tells whether the path goes on. Sets `reverse_pdf`, which is zero for a delta lobe.
INLINE bool scatter_light(const Scene *scene, const FrameConstants *frame, PathVertex *vertex,
                          const LocalMaterial *here, const SamplePairs *random, LightPath *light,
                          float *reverse_pdf)
{
    Path *path = &light->path;
    ShadingPoint *point = &vertex->point;
    BsdfSample sample = bsdf_weigh(
        &point->bsdf, bsdf_pick(&point->bsdf, random_direction(random), random_lobe(random)));
    if (!(max_component(sample.weight) > 0.0f))
        return false;
    float3 to_light = -path->ray.direction;
    float3 direction = normalized(from_local(&point->basis, sample.wi));
    bool crosses = dot3(direction, point->facing) < 0.0f;
    if (sample.is_non_delta) {
        path->throughput *=
            adjoint_of_lobes(scene, vertex, here, to_light, direction, sample.pdf, reverse_pdf) *
            range_factor(light);
        light->range = 0.0f;
    } else if (crosses == bsdf_crosses(&point->bsdf, sample.wi)) {
        path->throughput *= adjoint_of_delta(point, &sample, to_light, direction);
    } else {
        return false;
    }
    if (here->solid && crosses)
        path->throughput *= contact_tint(scene, &point->surface, vertex->contact);
    // The last event of a path from the camera always needs a bounce to be left.
    bool is_free = here->solid && (light->history & PHOTON_BOUNCES_MASK) &&
                   is_free_event(frame, path, crosses, vertex->behind);
    light->history += is_free ? 0 : 1;
    path->free_events += is_free;
    path->media = crosses ? point->media_beyond : path->media;
    path->ray.origin = surface_ray_origin(&point->surface, direction);
    path->ray.direction = direction;
    path->free_path = -1.0f;
    return true;
}

// Photons of equal flux give the least noise. The first event is spared, as x1 has left none.
INLINE bool survives_roulette(Path *path, uint event, float u)
{
    float strength = max_component(path->throughput);
    if (!(strength > 0x1p-30f))
        return false;
    if (event == 0 || strength >= 1.0f)
        return true;
    path->throughput *= reciprocal(strength);
    return u < strength;
}

// As scatter_light, with the roulette. The weight of the collision has the medium's scattering,
// which a path from the camera brings too, so the photon leaves that out.
INLINE bool scatter_light_in_medium(const FrameConstants *frame, uint event,
                                    const Collision *collision, LightPath *light,
                                    __global Photon *own, float *reverse_pdf)
{
    Path *path = &light->path;
    float3 scattering = max3(medium_scattering(collision->material), 0x1p-40f);
    if (event > 0 && keeps_photons(collision))
        leave_photon(collision->position, PHOTON_IS_IN_MEDIUM | PHOTON_IS_FAR,
                     divide3(range_factor(light), scattering), light, own);
    SamplePairs random = sampler_draw(light->sampler, bounce_stage(event + 1, 0));
    if (collision->is_dense && !take_walk_step(light->sampler, event + 1, path, &random))
        return false;
    ScatterEvent scattered;
    medium_scatter(frame, path, collision, &random, &scattered);
    *reverse_pdf = event == 0 && collision->is_dense ? 0.0f : scattered.pdf;
    bool is_free = (light->history & PHOTON_BOUNCES_MASK) && scattered.is_free;
    light->history += is_free || collision->is_dense ? 0 : 1;
    path->free_events += is_free;
    path->throughput *= range_factor(light);
    light->range = 0.0f;
    path->ray.origin = scattered.ray.origin;
    path->ray.direction = scattered.ray.direction;
    path->free_path = random_lobe(&random).x;
    return survives_roulette(path, event, random_roulette(&random));
}

// Tells whether the path goes on. Counts `events`.
INLINE bool light_path_step(const Scene *scene, const FrameConstants *frame, uint *events,
                            LightPath *light, __global Photon *own)
{
    Path *path = &light->path;
    PathVertex vertex;
    RayQuery query = query_start(path->ray, FAR_AWAY, false);
    query.kind = scattered_ray_kind(scene, path->media, 1.0f);
    if (!walk_to_vertex(scene, query, true, path, &vertex) || is_unlit(&vertex))
        return false;
    const Surface *surface = &vertex.point.surface;
    light->length += length3(surface->position - path->ray.origin);
    uint event = *events;
    *events += event == 0 || !has_collided(&vertex) || !vertex.collision.is_dense;
    float reverse_pdf = 0.0f;
    if (has_collided(&vertex)) {
        if (!scatter_light_in_medium(frame, event, &vertex.collision, light, own, &reverse_pdf))
            return false;
    } else if (is_hidden_boundary(&vertex)) {
        if (!path_pass_boundary(scene, surface, vertex.boundary, path))
            return false;
    } else {
        LocalMaterial here = material_at(scene, vertex.material, surface);
        if (event > 0 && !(vertex.material->flags & MATERIAL_SHARP))
            leave_on_surface(scene, &vertex, light, own);
        path_adjust_ior(path, light->sampler, vertex.material, vertex.boundary, &here);
        shading_point_complete(&vertex.point, scene, vertex.material, &here, -path->ray.direction,
                               vertex.behind, true);
        SamplePairs random = sampler_draw(light->sampler, bounce_stage(event + 1, 0));
        if (!scatter_light(scene, frame, &vertex, &here, &random, light, &reverse_pdf) ||
            !survives_roulette(path, event, random_roulette(&random)))
            return false;
    }
    if (event == 0) {
        light->density =
            density_against_path_tracer(scene, &light->emission, surface->position, reverse_pdf);
        light->history |= reverse_pdf > 0.0f ? 0 : PHOTON_IS_CAUSTIC;
    } else if (reverse_pdf > 0.0f) {
        light->history &= ~PHOTON_IS_FIRST;
    }
    // Merging takes a bounce too, except at a solid.
    uint spare = HAS_FEATURE(FEATURE_SOLIDS) && frame->rounds > frame->bounces ? 1 : 0;
    return (light->history & PHOTON_BOUNCES_MASK) < frame->bounces + spare;
}

INLINE uint light_group(const Scene *scene, uint index)
{
    if (!HAS_FEATURE(FEATURE_PASSES) || index == NO_INDEX)
        return 0;
    __global const Light *light = scene_light(scene, index);
    if (light->kind != LIGHT_TRIANGLE)
        return light->group;
    return scene_material(scene, scene_triangle(scene, light->triangle).material)->light_group;
}

INLINE void trace_light_path(const Scene *scene, const FrameConstants *frame, const PhotonMap *map,
                             uint sample, uint number)
{
    LightPath light;
    light.sampler = light_path_sampler(frame->seed, sample, number);
    SamplePairs random = sampler_draw(light.sampler, bounce_stage(0, 0));
    float time = HAS_FEATURE(FEATURE_MOTION) ? shared_time(frame, sample) : 0.0f;
    emit_light_path(scene, &random, time, &light.emission);
    if (!(max_component(light.emission.flux) > 0.0f))
        return;
    path_start(&light.path, light.emission.ray, 0);
    light.density = light.length = light.range = 0.0f;
    light.history = PHOTON_IS_FIRST | light_group(scene, light.emission.light)
                                          << PHOTON_GROUP_SHIFT;
    light.candidates = 0;
    if (light.emission.light < scene->header.local_light_count) {
        light.range = scene_light(scene, light.emission.light)->range;
        if (HAS_FEATURE(FEATURE_SOLIDS) && scene->photon_plan->lamps_in_solids)
            light.path.media = media_around(scene, light.emission.ray);
    }

    uint first = number * PHOTONS_PER_PATH;
    for (uint events = 0; events < frame->rounds;)
        if (!light_path_step(scene, frame, &events, &light, &map->photons[first]))
            break;

    uint kept = min(light.candidates, (uint)PHOTONS_PER_PATH);
    float spread = merge_spread(scene, sample);
    for (uint place = 0; place < kept; place++) {
        if (light.candidates > kept)
            map->photons[first + place].flux.xyz *=
                (float)(int)light.candidates * (1.0f / PHOTONS_PER_PATH);
        photon_map_insert(map, scene, &frame->camera, spread, first + place,
                          light_path_hash(&light, place));
    }
}
