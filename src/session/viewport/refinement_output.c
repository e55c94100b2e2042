// What a viewport's window gets of the films: pictures and captures.
#include "base/clock.h"
#include "session/viewport/compose.h"
#include "session/viewport/refinement_state.h"

// While refining, showing the film may take a part in this many of a core's time.
#define SHOW_COST_FACTOR 10
#define SHORTEST_SHOW_NS (33 * NS_PER_MS)
// Exposure is metered as `render` does it once the noise is low enough for that.
#define METERED_SAMPLES 16

// A picture that is not lit keeps the exposure of the last that was.
static bool meter(Refinement *self, const ViewFilm *target, Error *error)
{
    const ToneSettings *tone = &self->request.tone;
    if (tone->exposure_mode == EXPOSURE_FIXED)
        self->exposure_ev = tone->exposure_ev;
    if (tone->exposure_mode == EXPOSURE_FIXED || target->look.kind != LOOK_PICTURE)
        return true;
    if (tone->exposure_mode == EXPOSURE_WHEN_NEEDED && target == &self->full)
        self->display.automatic_ev = compose_estimate_exposure(
            target->film, &(ToneSettings){.exposure_mode = EXPOSURE_AUTO});
    if (!self->display.is_final && target->samples < METERED_SAMPLES) {
        const ViewFilm *lit = self->preview->look.kind == LOOK_PICTURE ? self->preview : target;
        self->exposure_ev = compose_estimate_exposure(lit->film, tone);
        return true;
    }
    FloatImage image;
    if (!film_resolve(target->film, 0, &image, error))
        return false;
    self->exposure_ev = tone_exposure(tone, &image);
    float_image_free(&image);
    return true;
}

static bool compose_view_film(Refinement *self, const ViewFilm *target, Error *error)
{
    DisplayFrame *display = &self->display;
    const ToneSettings *tone = &self->request.tone;
    const DenoisedImage *denoised =
        target == &self->full ? denoise_task_result(&self->denoiser, target) : NULL;
    display->is_final &= !is_denoised(self) || (denoised && denoised->samples == target->samples);
    if (denoised) {
        const Picture *picture = &denoised->image.color;
        display->exposure_ev = self->exposure_ev = tone_exposure(tone, picture->eyes);
        byte_image_free(&display->image);
        return picture_to_display(picture, tone, &display->image, error);
    }
    if (!meter(self, target, error))
        return false;
    display->exposure_ev = self->exposure_ev;
    bool has_gaps = target == &self->full && !target->samples;
    if (has_gaps &&
        !compose_film(self->preview, tone, self->exposure_ev, NULL, &self->backdrop, error))
        return false;
    return compose_film(target, tone, self->exposure_ev, has_gaps ? &self->backdrop : NULL,
                        &display->image, error);
}

static bool show(Refinement *self, Error *error)
{
    int64_t start_ns = clock_now_ns();
    bool refining = self->full.view_number == self->preview->view_number;
    ViewFilm *target = refining ? &self->full : self->preview;
    DisplayFrame *display = &self->display;
    *display = (DisplayFrame){.image = display->image,
                              .view_number = target->view_number,
                              .input_ns = self->preview->input_ns,
                              .automatic_ev = NAN,
                              .samples = refining ? target->samples : 0,
                              .is_final = refining && target->samples == self->request.spp};
    self->preview->input_ns = 0;
    if (!compose_view_film(self, target, error))
        return false;
    if (self->request.tinted)
        compose_tint_tiles(target, &display->image);
    viewport_send_frame(self->viewport, display);
    self->shown = self->request;
    self->show_due = false;
    int64_t now_ns = clock_now_ns();
    timeline_add_span(self->session->timeline, (TimelineSpan){.kind = SPAN_MERGE,
                                                              .track = self->track,
                                                              .start_ns = start_ns,
                                                              .end_ns = now_ns,
                                                              .label = "composing"});
    self->next_show_ns = now_ns + MAX_OF(SHORTEST_SHOW_NS, SHOW_COST_FACTOR * (now_ns - start_ns));
    return true;
}

static bool looks_different(const ViewerRequest *a, const ViewerRequest *b)
{
    return a->tinted != b->tinted || a->paused != b->paused || a->spp != b->spp ||
           a->tone.mapper != b->tone.mapper || a->tone.exposure_mode != b->tone.exposure_mode ||
           a->tone.exposure_ev != b->tone.exposure_ev;
}

// Waits for a sample in every pixel, unless none is coming.
static bool take_capture(Refinement *self, Error *error)
{
    bool stalled = self->request.paused || self->status.failure.status;
    bool whole = self->full.view_number == self->preview->view_number && self->full.samples;
    if (!stalled && !(whole && has_current(self, &self->full)))
        return true;
    const ViewFilm *target = whole ? &self->full : self->preview;
    self->capture_number = self->request.capture_number;
    Picture capture;
    Look look = target->look;
    look.exposure_ev = self->exposure_ev;
    const DenoisedImage *denoised = denoise_task_result(&self->denoiser, target);
    if (!(denoised ? picture_copy(&denoised->image.color, &capture, error)
                   : look_to_picture(&look, target->film, target->stereo, &capture, error))) {
        picture_free(&capture);
        return false;
    }
    viewport_send_capture(self->viewport, capture);
    return true;
}

bool refinement_present(Refinement *self, Error *error)
{
    if ((self->show_due || looks_different(&self->shown, &self->request)) && !show(self, error))
        return false;
    return self->capture_number == self->request.capture_number || take_capture(self, error);
}
