#include "device/self_test.h"

#include "device/cache.h"
#include "device/kernel_source.h"
#include "shared/known_answers.h"

#define PROGRAM_TEXT "#include \"kernels/self_test.cl\""
#define QUESTION_COUNT 256
#define TOLERANCE 1e-3f

typedef struct {
    uint32_t finished; // Counted with atomics.
    float answers[QUESTION_COUNT][KNOWN_ANSWER_COUNT];
} Results;

static bool verdict_key(const DeviceInfo *device, CacheKey *key)
{
    Buffer source = {0}, options = {0};
    Error ignored;
    bool ok = kernel_source_expand(PROGRAM_TEXT, &source, &ignored) &&
              program_options(device, "", &options, &ignored);
    // With the id, since one of two like cards may be the faulty one.
    buffer_append_text(&options, device->id);
    *key = cache_key(device, buffer_text(&source), buffer_text(&options), "verdict");
    buffer_free(&source);
    buffer_free(&options);
    return ok;
}

bool self_test_recall(const DeviceInfo *device, Arithmetic *verdict)
{
    CacheKey key;
    Buffer content;
    if (!verdict_key(device, &key) || !cache_load(&key, &content))
        return false;
    *verdict = content.data[0] == ARITHMETIC_EXACT ? ARITHMETIC_EXACT : ARITHMETIC_INEXACT;
    buffer_free(&content);
    return true;
}

cl_program self_test_build(const DeviceContext *device, const BuildPolicy *policy, Error *error)
{
    return program_build(device, PROGRAM_TEXT, "", policy, error);
}

static bool ask(const DeviceContext *device, cl_program program, Results *results, Error *error)
{
    const size_t items = QUESTION_COUNT, group = 1;
    cl_kernel kernel = device_create_kernel(program, "answer_questions", error);
    cl_mem buffer =
        kernel ? device_create_buffer(device, CL_MEM_READ_WRITE, sizeof *results, error) : NULL;
    bool ok = buffer &&
              OPENCL_CALL(error, clEnqueueWriteBuffer, device->queue, buffer, CL_TRUE, 0,
                          sizeof *results, results, 0, NULL, NULL) &&
              set_buffer_argument(kernel, 0, buffer, error) &&
              OPENCL_CALL(error, clEnqueueNDRangeKernel, device->queue, kernel, 1, NULL, &items,
                          &group, 0, NULL, NULL) &&
              OPENCL_CALL(error, clEnqueueReadBuffer, device->queue, buffer, CL_TRUE, 0,
                          sizeof *results, results, 0, NULL, NULL);
    device_release_buffer(&buffer);
    device_release_kernel(&kernel);
    return ok;
}

static bool judge(const Results *results, Arithmetic *verdict, Error *error)
{
    if (results->finished != QUESTION_COUNT)
        return FAIL(error, STATUS_DEVICE, "it failed the self-test: %u of %d work-items finished",
                    results->finished, QUESTION_COUNT);
    *verdict = ARITHMETIC_EXACT;
    for (uint32_t question = 0; question < QUESTION_COUNT; question++) {
        KnownAnswers expected = known_answers(question);
        for (int i = 0; i < KNOWN_ANSWER_COUNT; i++) {
            float got = results->answers[question][i], right = expected.values[i];
            if (!(magnitude(got - right) <= TOLERANCE * (1 + magnitude(right))))
                return FAIL(error, STATUS_DEVICE,
                            "it failed the self-test: answer %u.%d is %g instead of %g", question,
                            i, (double)got, (double)right);
            if (got != right)
                *verdict = ARITHMETIC_INEXACT;
        }
    }
    return true;
}

bool self_test_run(const DeviceContext *device, cl_program program, Arithmetic *verdict,
                   Error *error)
{
    Results results = {0};
    if (!ask(device, program, &results, error) || !judge(&results, verdict, error))
        return false;
    CacheKey key;
    uint8_t code = (uint8_t)*verdict;
    if (verdict_key(&device->info, &key))
        cache_store(&key, (ByteView){&code, 1});
    return true;
}
