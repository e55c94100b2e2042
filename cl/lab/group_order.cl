#include "lab/common.cl"

__kernel void take_ticket(SharedWords dispenser, Words tickets, uint rounds, uint unused)
{
    // >>>
    if (get_local_id(0) == 0)
        tickets[get_group_id(0)] = atomic_inc(dispenser);
    // <<<
    if (churn(rounds) == 0)
        atomic_inc(dispenser);
}
