#include "lab/lab.h"

enum {
    WIDTH = 192,
    HEIGHT = 128,
    STRIPS = 16,
    STRIP_WORDS = WIDTH * HEIGHT / STRIPS,
    FRAME_WORDS = WIDTH * HEIGHT
};
typedef enum { BY_FINISH, BY_EVENTS, BY_GUESS } Waiting;

typedef struct {
    Lab *lab;
    cl_mem canvases[LAB_MOST_DEVICES];
    uint32_t *host[LAB_MOST_DEVICES], *shown;
    Launch delays[LAB_MOST_DEVICES];
    uint32_t number;
    int64_t usual_ns;
} Show;

// As the kernel draws it: a bar that moves on, over a colour that changes.
static uint32_t expected_pixel(uint32_t number, uint32_t x)
{
    return (x + WIDTH - number * 40 % WIDTH) % WIDTH < 24 ? 0xff202020U
           : number % 2                                   ? 0xff009fe6U
                                                          : 0xffb27200U;
}

static size_t device_of_strip(const Lab *lab, uint32_t strip)
{
    return lab->device_count > 1 ? strip % lab->device_count : 0;
}

static void enqueue_strips(Show *show, cl_event reads[STRIPS])
{
    Lab *lab = show->lab;
    for (uint32_t strip = 0; strip < STRIPS; strip++) {
        size_t i = device_of_strip(lab, strip), first = (size_t)strip * STRIP_WORDS;
        LabDevice *device = &lab->devices[i];
        lab_launch(device, show->delays[i]);
        lab_launch(device,
                   (Launch){"draw", show->canvases[i], .count = (uint32_t)first,
                            .mode = show->number, .groups = STRIP_WORDS / 16, .group_size = 16});
        LAB_CALL(lab, clEnqueueReadBuffer, device->base.queue, show->canvases[i], CL_FALSE,
                 4 * first, sizeof(uint32_t) * STRIP_WORDS, show->host[i] + first, 0, NULL,
                 &reads[strip]);
        LAB_CALL(lab, clFlush, device->base.queue);
    }
}

// Tells whether the frame that would be shown is torn.
static bool show_frame(Show *show, Waiting waiting)
{
    Lab *lab = show->lab;
    cl_event reads[STRIPS];
    int64_t start_ns = clock_now_ns();
    show->number++;
    enqueue_strips(show, reads);
    for (size_t i = 0; waiting == BY_FINISH && i < lab->device_count; i++)
        LAB_CALL(lab, clFinish, lab->devices[i].base.queue);
    for (size_t strip = 0; waiting == BY_EVENTS && strip < STRIPS; strip++)
        LAB_CALL(lab, clWaitForEvents, 1, &reads[strip]);
    if (waiting == BY_GUESS) // As a display does, whose time has come.
        clock_sleep_ns(MAX_OF(start_ns + show->usual_ns / 2 - clock_now_ns(), 0));
    uint64_t wrong = 0;
    for (uint32_t i = 0; i < FRAME_WORDS; i++)
        show->shown[i] = show->host[device_of_strip(lab, i / STRIP_WORDS)][i];
    show->usual_ns = waiting == BY_GUESS ? show->usual_ns : clock_now_ns() - start_ns;
    for (uint32_t i = 0; i < FRAME_WORDS; i++) {
        bool is_wrong = show->shown[i] != expected_pixel(show->number, i % WIDTH);
        if (is_wrong && !wrong && waiting != BY_GUESS)
            lab_blame(&lab->devices[device_of_strip(lab, i / STRIP_WORDS)]);
        wrong += is_wrong;
    }
    for (size_t strip = 0; strip < STRIPS; strip++)
        lab_wait(lab, reads[strip]);
    return wrong;
}

static void run(Lab *lab)
{
    static const char *const names[] = {"clFinish", "events", "no-wait"};
    Show show = {.lab = lab, .shown = lab_memory(lab, FRAME_WORDS)};
    for (size_t i = 0; i < lab->device_count; i++) {
        show.canvases[i] = lab_buffer(&lab->devices[i], FRAME_WORDS);
        show.host[i] = lab_pinned(&lab->devices[i], FRAME_WORDS);
        show.delays[i] = lab_slow_launch(&lab->devices[i], NS_PER_MS);
    }
    for (Waiting waiting = BY_FINISH; waiting <= BY_GUESS; waiting++) {
        uint64_t torn = 0, frames = 4;
        for (uint64_t frame = 0; frame < frames; frame++) {
            bool is_torn = show_frame(&show, waiting);
            if (!torn && (is_torn || frame + 1 == frames))
                lab_picture(lab, names[waiting], WIDTH, HEIGHT, show.shown);
            torn += is_torn;
        }
        lab_form(lab, waiting == BY_GUESS ? FORM_BROKEN : FORM_CORRECT, names[waiting], torn,
                 frames, "frames were torn");
    }
    free(show.shown);
}

const Experiment composite_experiment = {
    .name = "composite",
    .group = BETWEEN_DEVICES,
    .question = "When may the host show a frame that devices draw in strips?",
    .rule = "Once it has waited for every strip, by clFinish on each queue or by each read's "
            "event " SECTION_SYNCHRONIZATION ".",
    .file = "composite",
    .calls = "clEnqueueReadBuffer(queue, canvas, CL_FALSE, offset, bytes, host, 0, NULL, "
             "&reads[strip]);\n"
             "clFlush(queue);\n"
             "sleep_until(next_refresh);         // Broken.\n"
             "clFinish(queue);                   // Correct, for each queue.\n"
             "clWaitForEvents(1, &reads[strip]); // Correct too, for each strip.\n"
             "show(host);\n",
    .reach = ON_ALL_DEVICES,
    .run = run,
};
