// A call that fails ends the whole job, which is MPI's default.
#include "cluster/link.h"

#include <mpi.h>

#include "base/clock.h"
#include "base/thread.h"

#define TRANSFER_POLL_NS (50 * NS_PER_US)
#define SLOWEST_POLL_NS (4 * NS_PER_MS)
#define LONGEST_PIECE_BYTES (256 * MEBIBYTE)
// MPI sends pieces this small without waiting for the receiver, which may itself be sending.
#define EAGER_PIECE_BYTES 3072
#define LONGEST_EAGER_MESSAGE_BYTES (MEBIBYTE / 4)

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

void link_abort(int status)
{
    pthread_mutex_lock(&mutex);
    MPI_Abort(MPI_COMM_WORLD, status);
}

// Data moves only while both sides call MPI, so it is polled briskly unless it has stalled.
static void transfer(Link link, const void *outgoing, void *incoming, size_t size)
{
    size_t piece_bytes =
        size <= LONGEST_EAGER_MESSAGE_BYTES ? EAGER_PIECE_BYTES : LONGEST_PIECE_BYTES;
    for (size_t at = 0; at < size; at += piece_bytes) {
        MPI_Request request;
        int done, piece = (int)MIN_OF(size - at, piece_bytes);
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

static bool has_message(Link link)
{
    int has = 0;
    pthread_mutex_lock(&mutex);
    // The first look may only fetch the message.
    for (int look = 0; look < 2 && !has; look++)
        MPI_Iprobe(link.rank, link.channel, MPI_COMM_WORLD, &has, MPI_STATUS_IGNORE);
    pthread_mutex_unlock(&mutex);
    return has;
}

bool link_await_message(Link link, int64_t timeout_ns)
{
    Stopwatch awake = stopwatch_start();
    int64_t start_ns = stopwatch_read_ns(&awake);
    while (!has_message(link)) {
        int64_t waited_ns = stopwatch_read_ns(&awake) - start_ns;
        if (waited_ns >= timeout_ns)
            return false;
        clock_sleep_ns(
            MIN_OF(timeout_ns - waited_ns, CLAMPED(waited_ns / 16, NS_PER_MS, SLOWEST_POLL_NS)));
    }
    return true;
}

static bool transport_send(const Transport *transport, const void *bytes, size_t size)
{
    link_send(((const LinkTransport *)transport)->link, bytes, size);
    return true;
}

static bool transport_receive(const Transport *transport, void *bytes, size_t size)
{
    link_receive(((const LinkTransport *)transport)->link, bytes, size);
    return true;
}

static bool transport_await(const Transport *transport, int64_t timeout_ns)
{
    return link_await_message(((const LinkTransport *)transport)->link, timeout_ns);
}

LinkTransport link_as_transport(Link link)
{
    return (LinkTransport){.transport = {.send = transport_send,
                                         .receive = transport_receive,
                                         .await = transport_await},
                           .link = link};
}
