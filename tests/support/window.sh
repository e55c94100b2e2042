# shellcheck shell=bash
# Driving the viewer in a real window, on an X server of the test's own.
# shellcheck source=tests/support/shell.sh
. "$TESSERA_TESTS/support/shell.sh"

for tool in Xvfb xdotool import; do
    command -v $tool >/dev/null || lack $tool
done
unset WAYLAND_DISPLAY SDL_VIDEODRIVER

warned() {
    grep -qE -- "warning: .*$1" viewer.err
}

# start_display DOTS_PER_INCH
start_display() {
    rm -f display
    start Xvfb -displayfd 9 -nolisten tcp -noreset -extension RANDR -screen 0 1700x1300x24 -dpi "$1" 9>display 2>xvfb.log
    eventually test -s display
    DISPLAY=:$(<display)
    export DISPLAY
}

find_window() {
    kill -0 "$viewer" || fail "the viewer has ended"
    window=$(xdotool search --onlyvisible --name '^Tessera - ')
}

open_viewer() {
    start "$TESSERA" view "$@" >printed 2>viewer.err
    viewer=$child
    eventually find_window
    xdotool windowfocus --sync "$window" mousemove --window "$window" 5 5
}

# close_viewer STATUS
close_viewer() {
    xdotool key Escape
    status=0
    wait "$viewer" || status=$?
    [[ $status == "$1" ]] || fail "the viewer ended with status $status: $(<viewer.err)"
}

titled() {
    kill -0 "$viewer" || fail "the viewer has ended"
    [[ $(xdotool getwindowname "$window") =~ $1 ]]
}

grab() {
    import -silent -window "$window" "$1"
}

alike() {
    [[ $(identify -format %wx%h "$1") == $(identify -format %wx%h "$2") ]] && compare -metric AE "$1" "$2" null: 2>/dev/null
}

shows() {
    grab window.png && alike window.png "$1"
}

differs_from() {
    ! shows "$1"
}

# pixels_of COLOR: how many the window has.
pixels_of() {
    grab window.png
    convert window.png -fill black +opaque "$1" -fill white -opaque "$1" -format '%[fx:round(mean*w*h)]' info:
}

has_color() {
    (($(pixels_of "$1") > 0))
}

lacks_color() {
    ! has_color "$1"
}

lines_printed() {
    (($(wc -l <printed) == $1))
}

# Has the viewer print its command, into `command`, and renders that to picture.png.
render_printed() {
    local count
    count=$(wc -l <printed)
    xdotool key Return
    eventually lines_printed $((count + 1))
    command=$(tail -1 printed)
    OPENCL_LAYERS='' eval "\"\$TESSERA\" ${command#tessera } --quiet" 2>render.err || fail "this does not run: $command"
    [[ $command != *--frames* ]] || mv picture?*.png picture.png
}

# shows_printed PATTERN: the command matches, and its picture is new and comes to be the window's.
shows_printed() {
    [[ ! -f picture.png ]] || mv picture.png before.png
    render_printed
    [[ $command =~ $1 ]] || fail "\"$1\" is not in: $command"
    [[ ! -f before.png ]] || ! alike before.png picture.png || fail "nothing has changed: $command"
    eventually shows picture.png
}
