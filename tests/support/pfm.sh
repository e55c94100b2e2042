# shellcheck shell=bash
# Reading the pixels of PFM files.

# pixels FILE: a line "x y red green blue" for each pixel, with y from the top.
pixels() {
    local width height
    read -r width height < <(sed -n 2p "$1")
    tail -c $((width * height * 12)) "$1" | od -An -v -tf4 -w12 |
        awk -v width="$width" -v height="$height" \
            '{ print (NR - 1) % width, height - 1 - int((NR - 1) / width), $1, $2, $3 }'
}

# mean FILE [CONDITION]: red, green and blue over the pixels whose x and y meet an awk condition.
mean() {
    pixels "$1" | awk "{ x = \$1; y = \$2 } ${2:-1} { r += \$3; g += \$4; b += \$5; n++ } END { print r / n, g / n, b / n }"
}

# near WHAT "NUMBER..." "EXPECTED..." TOLERANCE
near() {
    awk -v got="$2" -v expected="$3" -v tolerance="$4" 'BEGIN {
        count = split(expected, e)
        if (split(got, g) < count) exit 1
        for (i = 1; i <= count; i++)
            if (!(g[i] - e[i] <= tolerance && e[i] - g[i] <= tolerance)) exit 1
    }' || fail "$1: $2 instead of $3"
}

# between WHAT NUMBER LEAST MOST
between() {
    awk -v x="$2" -v least="$3" -v most="$4" 'BEGIN { exit !(x >= least && x <= most) }' ||
        fail "$1: $2 is not between $3 and $4"
}

# seed_variance FILE...: of a pixel's brightness from one file to the next, as a mean over the pixels.
seed_variance() {
    local file
    for file in "$@"; do pixels "$file"; done | awk -v files=$# '
        { v = ($3 + $4 + $5) / 3; sum[$1, $2] += v; squares[$1, $2] += v * v }
        END {
            for (p in sum) { total += (squares[p] - sum[p] ^ 2 / files) / (files - 1); n++ }
            print total / n
        }'
}

# largest_change FILE FILE: of any value, relative to the second where that is over 1.
largest_change() {
    paste <(pixels "$1") <(pixels "$2") | awk '
        { for (c = 3; c <= 5; c++) { d = sqrt(($c - $(c + 5)) ^ 2) / ($(c + 5) > 1 ? $(c + 5) : 1); if (d > most) most = d } }
        END { print most + 0 }'
}

ratio() {
    awk -v a="$1" -v b="$2" 'BEGIN { print a / b }'
}
