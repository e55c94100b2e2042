// What a path carries, through the kernels: its stored state, and its random numbers.
#include "shared/frame_types.h"
#include "support/probe.h"

static void *ask(const char *kernel, const void *input, size_t count, size_t input_bytes,
                 size_t output_bytes)
{
    PackedScene *packed = pack_and_destroy(new_scene());
    void *output = run_probe((Probe){.file = "kernels/path_state.cl",
                                     .kernel = kernel,
                                     .scene = packed,
                                     .layout = LAYOUT_WIDE,
                                     .input = input,
                                     .count = count,
                                     .input_bytes = input_bytes,
                                     .output_bytes = output_bytes});
    packed_scene_release(packed);
    return output;
}

TEST(a_list_of_fields_stores_those_that_exist_without_gaps)
{
    enum { ARRAYS = 4, PATHS = ARRAYS + 1, STORED_WORDS = 16, ALL_WORDS = 20, ABSENT = 99 };
    uint32_t firsts[PATHS];
    for (uint32_t path = 0; path < PATHS; path++)
        firsts[path] = float_bits(10) + 100 * path;
    uint32_t(*arrays)[PATHS][4] =
        ask("store", firsts, PATHS, sizeof firsts[0], sizeof(uint32_t[ARRAYS][4]));
    for (uint32_t path = 0; path < PATHS; path++)
        for (uint32_t word = 0; word < STORED_WORDS; word++)
            CHECK(arrays[word / 4][path][word % 4] == firsts[path] + word, "path %u, word %u", path,
                  word);

    static const uint32_t places[ALL_WORDS] = {0, ABSENT, ABSENT, ABSENT, 1,  2,  3,  4, 5, 6, 7, 8,
                                               9, 10,     11,     ABSENT, 12, 13, 14, 15};
    const uint32_t two = float_bits(2), four = float_bits(4), five = float_bits(5),
                   six = float_bits(6);
    const uint32_t starts[ALL_WORDS] = {1, two, two, two, 0, 0,    0,    0,    0,    0,
                                        0, 3,   3,   3,   3, four, five, five, five, six};
    uint32_t(*loaded)[ALL_WORDS] =
        ask("load", arrays, PATHS, sizeof(uint32_t[ARRAYS][4]), sizeof loaded[0]);
    for (uint32_t path = 0; path < PATHS; path++) {
        for (uint32_t word = 0; word < ALL_WORDS; word++) {
            bool was_read = places[word] / 4 < path;
            uint32_t expected = was_read ? firsts[path] + places[word] : starts[word];
            CHECK(loaded[path][word] == expected, "path %u, word %u", path, word);
        }
    }
    free(arrays);
    free(loaded);
}

// Depth 0 is the camera, and n + 1 is bounce n.
typedef struct {
    uint32_t pixel, sample, depth, set;
} Question;

// Pair i is (numbers[i], numbers[4 + i]).
typedef struct {
    float numbers[8];
} Draw;

// Takes the questions, and frees them.
static Draw *draw(Question *questions, size_t count)
{
    Draw *draws = ask("draw", questions, count, sizeof(Question), sizeof(Draw));
    free(questions);
    return draws;
}

// Of two dimensions, over `count` draws each.
static double correlation(const Draw *a, int of_a, const Draw *b, int of_b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (a[i].numbers[of_a] - 0.5) * (b[i].numbers[of_b] - 0.5);
    return 12 * sum / (double)count;
}

// Every pair of dimensions puts 256 samples into each grid of 256 equal cells, one to a cell.
TEST(every_set_is_stratified_and_differs_between_pixels)
{
    enum { COUNT = 256, BOTH_PIXELS = 2 * COUNT };
    for (uint32_t set = 0; set < 3; set++) {
        Question *questions = NEW_ARRAY(Question, BOTH_PIXELS);
        REQUIRE(questions);
        for (uint32_t i = 0; i < BOTH_PIXELS; i++)
            questions[i] =
                (Question){.pixel = i / COUNT, .sample = i % COUNT, .depth = 2, .set = set};
        Draw *draws = draw(questions, BOTH_PIXELS);
        for (int pair = 0; pair < 4; pair++) {
            for (int columns = 1; columns <= COUNT; columns *= 2) {
                bool taken[COUNT] = {0};
                int rows = COUNT / columns;
                for (int i = 0; i < COUNT; i++) {
                    int cell = (int)(draws[i].numbers[4 + pair] * (float)rows) * columns +
                               (int)(draws[i].numbers[pair] * (float)columns);
                    REQUIRE(!taken[cell]);
                    taken[cell] = true;
                }
            }
            CHECK_NEAR(correlation(draws, pair, draws, (pair + 1) % 4, COUNT), 0, 0.3);
            CHECK_NEAR(correlation(draws, pair, draws + COUNT, pair, COUNT), 0, 0.3);
        }
        free(draws);
    }
}

static int compare_draws(const void *first, const void *second)
{
    const Draw *a = first, *b = second;
    for (int i = 0; i < 8; i++)
        if (a->numbers[i] != b->numbers[i])
            return a->numbers[i] < b->numbers[i] ? -1 : 1;
    return 0;
}

TEST(no_set_repeats_another_at_any_depth)
{
    enum { DEPTHS = MAX_BOUNCES + 2, SETS = 8, COUNT = DEPTHS * SETS };
    Question *questions = NEW_ARRAY(Question, COUNT);
    REQUIRE(questions);
    for (uint32_t i = 0; i < COUNT; i++)
        questions[i] = (Question){.pixel = 5, .sample = 3, .depth = i % DEPTHS, .set = i / DEPTHS};
    Draw *draws = draw(questions, COUNT);
    qsort(draws, COUNT, sizeof *draws, compare_draws);
    for (size_t i = 1; i < COUNT; i++)
        REQUIRE(compare_draws(&draws[i - 1], &draws[i]) != 0);
    free(draws);
}

// Pearson's statistic for two dimensions being uniform on the square, over a grid of 64 cells.
// Unlike the correlation, it also notices a dependence that is not linear.
static double chi_square(const Draw *a, int of_a, const Draw *b, int of_b, size_t count)
{
    double seen[64] = {0};
    for (size_t i = 0; i < count; i++)
        seen[(int)(a[i].numbers[of_a] * 8) * 8 + (int)(b[i].numbers[of_b] * 8)]++;
    double expected = (double)count / 64;
    double statistic = 0;
    for (int cell = 0; cell < 64; cell++)
        statistic += pow(seen[cell] - expected, 2) / expected;
    return statistic;
}

// Each dimension against each of every other stage. One draw a pixel makes the draws independent,
// so both bounds are at a chance of about 1e-8, for 4,224 comparisons.
TEST(sets_and_depths_are_independent)
{
    enum { DEPTHS = 4, SETS = 3, STAGES = DEPTHS * SETS, PIXELS = 4096, COUNT = STAGES * PIXELS };
    Question *questions = NEW_ARRAY(Question, COUNT);
    REQUIRE(questions);
    for (uint32_t i = 0; i < COUNT; i++)
        questions[i] = (Question){.pixel = i % PIXELS,
                                  .sample = i % 16,
                                  .depth = i / PIXELS % DEPTHS,
                                  .set = i / PIXELS / DEPTHS};
    Draw *draws = draw(questions, COUNT);
    for (size_t first = 0; first < STAGES; first++) {
        for (size_t second = 0; second < first; second++) {
            const Draw *a = draws + first * PIXELS, *b = draws + second * PIXELS;
            for (int i = 0; i < 64; i++) {
                double deviations = correlation(a, i / 8, b, i % 8, PIXELS) * sqrt(PIXELS);
                double statistic = chi_square(a, i / 8, b, i % 8, PIXELS);
                CHECK(fabs(deviations) < 5.7 && statistic < 147,
                      "stages %zu and %zu, dimensions %d and %d: %.1f deviations, chi-square %.0f",
                      first, second, i / 8, i % 8, deviations, statistic);
            }
        }
    }
    free(draws);
}

RUN_TESTS(CASE(a_list_of_fields_stores_those_that_exist_without_gaps),
          CASE(every_set_is_stratified_and_differs_between_pixels),
          CASE(no_set_repeats_another_at_any_depth), CASE(sets_and_depths_are_independent))
