// A call that fails ends the whole job, which is MPI's default.
#include "cluster/link.h"

#include <mpi.h>

#include "base/clock.h"
#include "base/thread.h"

#define TRANSFER_POLL_NS (50 * NS_PER_US)
#define SLOWEST_POLL_NS (4 * NS_PER_MS)
#define LONGEST_PIECE_BYTES (256 * MEBIBYTE)

// MPI's state is the process's, and so is the lock that keeps threads from calling it at once.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

bool link_start(Ranks *ranks, Error *error)
{
    int provided;
    MPI_Comm host;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &ranks->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks->count);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &ranks->host_rank);
    MPI_Comm_size(host, &ranks->host_count);
    MPI_Comm_free(&host);
    return provided >= MPI_THREAD_SERIALIZED ||
           FAIL(error, STATUS_SYSTEM, "this MPI does not allow threads");
}

void link_end(void)
{
    pthread_mutex_lock(&mutex);
    MPI_Finalize();
}

// Data moves only while both sides call MPI, so it is polled briskly unless it has stalled.
static void transfer(Link link, const void *outgoing, void *incoming, size_t size)
{
    for (size_t at = 0; at < size; at += LONGEST_PIECE_BYTES) {
        MPI_Request request;
        int done, piece = (int)MIN_OF(size - at, LONGEST_PIECE_BYTES);
        int64_t start_ns = clock_now_ns();
        pthread_mutex_lock(&mutex);
        if (outgoing)
            MPI_Isend((const char *)outgoing + at, piece, MPI_BYTE, link.rank, link.channel,
                      MPI_COMM_WORLD, &request);
        else
            MPI_Irecv((char *)incoming + at, piece, MPI_BYTE, link.rank, link.channel,
                      MPI_COMM_WORLD, &request);
        while (MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done) {
            pthread_mutex_unlock(&mutex);
            clock_sleep_ns(
                CLAMPED((clock_now_ns() - start_ns) / 64, TRANSFER_POLL_NS, SLOWEST_POLL_NS));
            pthread_mutex_lock(&mutex);
        }
        // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): MPI_Test has completed the request.
        pthread_mutex_unlock(&mutex);
    }
}

void link_send(Link link, const void *bytes, size_t size)
{
    transfer(link, bytes, NULL, size);
}

void link_receive(Link link, void *bytes, size_t size)
{
    transfer(link, NULL, bytes, size);
}

bool link_has_message(Link link)
{
    int has = 0;
    pthread_mutex_lock(&mutex);
    // The first look may only fetch the message.
    for (int look = 0; look < 2 && !has; look++)
        MPI_Iprobe(link.rank, link.channel, MPI_COMM_WORLD, &has, MPI_STATUS_IGNORE);
    pthread_mutex_unlock(&mutex);
    return has;
}

void link_await_message(Link link, int64_t poll_ns)
{
    while (!link_has_message(link))
        clock_sleep_ns(poll_ns);
}

static void transport_send(const Transport *transport, const void *bytes, size_t size)
{
    link_send(((const LinkTransport *)transport)->link, bytes, size);
}

static void transport_receive(const Transport *transport, void *bytes, size_t size)
{
    link_receive(((const LinkTransport *)transport)->link, bytes, size);
}

static bool transport_has_message(const Transport *transport)
{
    return link_has_message(((const LinkTransport *)transport)->link);
}

LinkTransport link_as_transport(Link link)
{
    return (LinkTransport){.transport = {.send = transport_send,
                                         .receive = transport_receive,
                                         .has_message = transport_has_message},
                           .link = link};
}
