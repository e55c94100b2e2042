#include "shared/known_answers.h"

// `results` holds a count of finished work-items, and then the answers of each.
__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
answer_questions(__global uint *results)
{
    uint question = get_global_id(0);
    KnownAnswers answers = known_answers(question);
    for (uint i = 0; i < KNOWN_ANSWER_COUNT; i++)
        results[1 + question * KNOWN_ANSWER_COUNT + i] = as_uint(answers.values[i]);
    atomic_inc(results);
}
