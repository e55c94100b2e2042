// Finding out which of two devices that disagree is wrong. See audit.h.
#pragma once

#include "render/audit.h"

static inline bool is_party(const Audit *audit, uint32_t place)
{
    return audit->sides[0].author == place || audit->sides[1].author == place;
}

// Whether it is exact, and renders or may yet do so.
bool worker_can_audit(const Worker *worker);

// The worker's answer is not the check's claim.
void dispute_open(Worker *worker, const Check *check, RowDigest answer);

// The answer to a check that the dispute has asked for.
void dispute_hear(Worker *worker, const Check *check, RowDigest answer);

// Moves it on if one of its devices has dropped out.
void dispute_review(Renderer *renderer);
