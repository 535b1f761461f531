/* The main function of a program for mpirun, and all that the runtime knows of MPI.
   MPI's default error handler ends the job, so no call needs a check. It is also valid C++.

   It calls no function of the C library, since a box of the same name would get the call. */
#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

/* `Calls` in the runtime's cluster/mpi.rs. A request is freed by the test that finds it done. */
struct calls {
    void *(*send)(const void *bytes, int length, int peer, int tag);
    void *(*receive)(void *bytes, int length, int peer, int tag);
    void *(*sum)(uint64_t *numbers, int count);
    int (*probe)(int *length, int *peer, int *tag);
    int (*test)(void *request);
    void (*finish)(void);
    void (*abort)(int status);
    int rank, size, has_threads;
};

#ifdef __cplusplus
extern "C" {
#endif
extern const struct net NET;
void *SNetMemAlloc(size_t size);
void SNetMemFree(void *block);
void snet_prepare_for_mpi(void);
int snet_main_on_ranks(int argc, char **argv, const struct net *net, const struct calls *calls);
#ifdef __cplusplus
}
#endif

static MPI_Request *new_request(void)
{
    return (MPI_Request *)SNetMemAlloc(sizeof(MPI_Request));
}

static void *start_send(const void *bytes, int length, int peer, int tag)
{
    MPI_Request *request = new_request();
    MPI_Isend(bytes, length, MPI_BYTE, peer, tag, MPI_COMM_WORLD, request);
    return request;
}

static void *start_receive(void *bytes, int length, int peer, int tag)
{
    MPI_Request *request = new_request();
    MPI_Irecv(bytes, length, MPI_BYTE, peer, tag, MPI_COMM_WORLD, request);
    return request;
}

static void *start_sum(uint64_t *numbers, int count)
{
    MPI_Request *request = new_request();
    MPI_Iallreduce(MPI_IN_PLACE, numbers, count, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD, request);
    return request;
}

static int probe(int *length, int *peer, int *tag)
{
    int found;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &status);
    if (!found) return 0;
    MPI_Get_count(&status, MPI_BYTE, length);
    *peer = status.MPI_SOURCE;
    *tag = status.MPI_TAG;
    return 1;
}

static int test(void *request)
{
    int done;
    MPI_Test((MPI_Request *)request, &done, MPI_STATUS_IGNORE);
    if (done) SNetMemFree(request);
    return done;
}

static void finish(void)
{
    MPI_Finalize();
}

static void abort_job(int status)
{
    MPI_Abort(MPI_COMM_WORLD, status);
}

int main(int argc, char **argv)
{
    /* It is static because the compiler might initialise a local struct by a call of memcpy. */
    static struct calls calls = {start_send, start_receive, start_sum, probe, test, finish, abort_job, 0, 0, 0};
    int level;
    snet_prepare_for_mpi();
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &calls.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &calls.size);
    calls.has_threads = level >= MPI_THREAD_SERIALIZED;
    return snet_main_on_ranks(argc, argv, &NET, &calls);
}
