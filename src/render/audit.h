// Catching a device that gives wrong results. Rows of its units are rendered again by another, and
// must match to the bit. If they do not, a third device decides; without one, both are started
// afresh, and the one that then contradicts itself is wrong.
//
// All functions need the renderer's lock, and a frame that is running.
#pragma once

#include "render/renderer.h"
#include "render/row_sample.h"

typedef struct Worker Worker;

#define AUDIT_UNIT ((uint64_t)1 << 40) // In the id of a unit that is a check.

typedef enum {
    CHECK_LATEST,  // Of its author's latest unit. It is only done if that turns out to be the last.
    CHECK_ROUTINE, // For any other device.
    CHECK_THIRD,   // For one that is no party to the dispute.
    CHECK_REPEAT,  // For its author.
} CheckKind;

typedef struct {
    uint64_t id; // Never zero.
    CheckKind kind;
    RowSample rows;
    uint32_t author; // A worker's place.
    RowDigest claim;
    uint32_t holder; // NO_INDEX, or the worker that is doing it.
} Check;

typedef struct {
    double owed_paths; // Its share of what it has rendered since it was last checked.
    int64_t checked_ns;
} Auditee;

// All zeroes is a new one.
typedef struct {
    LIST(Check) checks;
    Auditee *auditees; // One for each worker.
    uint64_t checks_made;
    int64_t start_ns;       // Of the frame's first result.
    int64_t whole_since_ns; // When the film became whole, or zero.
    bool is_disputed, has_convicted;
    Check sides[2];         // Of the dispute: what each party gave.
    uint32_t confirmations; // Parties that have given it again.
} Audit;

void audit_free(Audit *audit);

// For a result that is going into the film.
void audit_note_result(Worker *worker, const UnitOrder *order, const uint64_t *sums);

// Returns the id of a check that this worker is to do, or zero. The caller releases the order's
// tiles.
uint64_t audit_take(Worker *worker, UnitOrder *order);

void audit_finish(Worker *worker, uint64_t id, RowDigest answer);

// The worker will not finish those that it holds.
void audit_release_checks(Audit *audit, uint32_t place);

// For a film that is whole: whether there is nothing more to wait for.
bool audit_concludes(Renderer *renderer);
