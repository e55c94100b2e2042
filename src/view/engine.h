// The thread that owns the viewer's renderer, and turns the window's wishes into pictures.
//
// Each new view first gets a preview: one sample a pixel, at a size that takes about a sixtieth of
// a second, and shown only when whole. Once the view rests, the frame that `render` would make is
// refined over it.
#pragma once

#include "view/exchange.h"

typedef struct {
    Exchange *exchange;
    RendererSource source;
    Timeline *timeline;
    Notifier notifier;
    bool full_resolution, denoise;
} EngineSetup;

// A thread's function; the argument is its EngineSetup. It ends when the wishes say so.
void *engine_run(void *argument);
