// Moving the camera. Each function turns the request into an explicit camera, which a command line
// can repeat, and takes the view that the request gave until now. Points of the picture run from
// -1 to 1, with y up.
#pragma once

#include "session/prepared_scene.h"

// About the point in focus, in turns.
void navigate_orbit(ViewRequest *request, const View *view, double around, double over);

// About the camera itself.
void navigate_look(ViewRequest *request, const View *view, double around, double over);

// So that what is in focus moves by this much in the picture.
void navigate_pan(ViewRequest *request, const View *view, double x, double y);

// Multiplies the distance to the point in focus.
void navigate_zoom(ViewRequest *request, const View *view, double factor);

// Right, up and forward, in the scene's units.
void navigate_fly(ViewRequest *request, const View *view, Vec3 step);

// Multiplies the height of what is seen.
void navigate_widen(ViewRequest *request, const View *view, double factor);

// Looks from the side that `axis` points to. Indoors the camera turns where it stands.
void navigate_along_axis(ViewRequest *request, const View *view, Vec3 axis,
                         const PreparedScene *scene);

// For a camera indoors that has been moved from `before`: brings it nearer to what it looks at,
// until it has passed through nothing. False if that does not help.
bool navigate_stay_inside(ViewRequest *moved, const View *before, const PreparedScene *scene);

void navigate_frame_all(ViewRequest *request, const View *view, Bounds bounds);

// Focuses on what is at a point of the picture, if anything. With `turn`, it also becomes the
// centre.
bool navigate_focus(ViewRequest *request, const View *view, const PreparedScene *scene, double x,
                    double y, bool turn);

// Forgets the camera, and keeps the size and the stereo settings.
void navigate_reset(ViewRequest *request);
