// Hits that need more tracing before or after they are shaded. Define TRAVERSE before including
// this.
#pragma once

#include "lib/integrator/path.cl"
#include "lib/integrator/trace.cl"

// For kernels without solids, whose hard hits are all ties.
INLINE Hit settle_tie(const Scene *scene, RayQuery query, Hit hit, Contact *contact)
{
    Tie tie;
    tie_reset(&tie);
    while (tie_goes_on(scene, &query, &hit, &tie))
        hit = TRAVERSE(scene, &query);
    *contact = tie.contact;
    return hit;
}

// Traces a query on from the hit that it has, or from the start.
INLINE Hit finish_trace(const Scene *scene, RayQuery query, Hit hit, bool has_hit, Flight *flight,
                        bool after_non_delta, float3 *throughput, Contact *contact)
{
    bool is_shadow = query.any_hit;
    Tie tie;
    tie_reset(&tie);
    bool goes_on = !has_hit || tie_goes_on(scene, &query, &hit, &tie);
    while (goes_on) {
        hit = TRAVERSE(scene, &query);
        goes_on = trace_goes_on(scene, &query, &hit, &tie, flight, is_shadow, after_non_delta,
                                throughput);
    }
    *contact = tie.contact;
    return hit;
}

// Takes a path through its hit. In the last round it goes on to the path's end, since a round of
// kernels for each event in glass would take far longer; and so it does to the end of a walk.
// Returns the number of further rays.
INLINE uint step_among_solids(const Scene *scene, const FrameConstants *frame, Sampler sampler,
                              uint bounce, Hit hit, Path *path, PathStep *step, float3 *radiance)
{
    bool is_last = bounce == frame->bounces;
    step_reset(step);
    // One ray a turn, of either kind, so that the traversal is compiled once.
    for (uint rays = 0;; rays++) {
        bool is_shadow = step->has_shadow_ray;
        Flight flight;
        RayQuery query = is_shadow ? start_shadow_trace(scene, &step->shadow, &flight)
                                   : start_path_trace(scene, frame, path, bounce, &flight);
        float3 light = is_shadow ? step->shadow.light : 1.0f;
        Contact contact;
        hit = finish_trace(scene, query, hit, rays == 0, &flight, is_shadow || path->pdf > 0.0f,
                           &light, &contact);
        if (is_shadow) {
            *radiance += hit.triangle == NO_INDEX ? light : 0.0f;
            if (hit.triangle == NO_INDEX)
                passes_add_direct(scene, path->slot, light);
            step->has_shadow_ray = false;
        } else {
            if (rays)
                *radiance += end_path_trace(scene, frame, path, bounce, &flight, light);
            path_step(scene, frame, sampler, bounce, hit, contact, path, step);
            bounce += !step->is_walk;
            *radiance += step->emitted;
        }
        if (!(is_last || step->is_walk) || !(step->continues || step->has_shadow_ray))
            return rays;
    }
}
