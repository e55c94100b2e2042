// Drops a file on a window as a file manager does, by the XDND protocol. Usage: drop_file WINDOW
// URI
#include <X11/Xatom.h>
#include <X11/Xlib.h>
#include <stdlib.h>
#include <string.h>

static Display *display;

static Atom atom(const char *name)
{
    return XInternAtom(display, name, False);
}

static void tell(Window target, Window source, const char *message, long first, long second)
{
    XEvent event = {.xclient = {.type = ClientMessage,
                                .window = target,
                                .message_type = atom(message),
                                .format = 32,
                                .data.l = {(long)source, first, second, 0, 0}}};
    XSendEvent(display, target, False, NoEventMask, &event);
}

int main(int argc, char **argv)
{
    display = argc == 3 ? XOpenDisplay(NULL) : NULL;
    if (!display)
        return 2;
    Window target = strtoul(argv[1], NULL, 10);
    Window source = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 1, 1, 0, 0, 0);
    const long version = 5;
    XSetSelectionOwner(display, atom("XdndSelection"), source, CurrentTime);
    tell(target, source, "XdndEnter", version << 24, (long)atom("text/uri-list"));
    tell(target, source, "XdndPosition", 0, 0);
    for (;;) {
        XEvent event;
        XNextEvent(display, &event);
        if (event.type == SelectionRequest) {
            XSelectionRequestEvent asked = event.xselectionrequest;
            XChangeProperty(display, asked.requestor, asked.property, asked.target, 8,
                            PropModeReplace, (unsigned char *)argv[2], (int)strlen(argv[2]));
            XEvent answer = {.xselection = {.type = SelectionNotify,
                                            .requestor = asked.requestor,
                                            .selection = asked.selection,
                                            .target = asked.target,
                                            .property = asked.property,
                                            .time = asked.time}};
            XSendEvent(display, asked.requestor, False, NoEventMask, &answer);
        } else if (event.type == ClientMessage &&
                   event.xclient.message_type == atom("XdndStatus")) {
            tell(target, source, "XdndDrop", 0, CurrentTime);
        } else if (event.type == ClientMessage) {
            return XCloseDisplay(display);
        }
    }
}
