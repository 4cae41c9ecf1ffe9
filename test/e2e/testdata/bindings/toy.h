/* As much of an MPI as it takes to test the hooks, where no real one can run. */
#include <stdio.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Barrier(long comm);
int PMPI_Barrier(long comm);
int MPI_Send(long a, long b, long c, long d, long e, long f);
int MPI_Rget_accumulate(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, long m);
int MPI_Pcontrol(int level, ...);
int MPI_Wait(void (*callback)(void), void *unused);
int MPI_Comm_rank(long comm, int *rank);

void mpi_rget_accumulate_(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, long m, int *error);
void mpi_barrier_f08_(const long *comm);
double mpi_reduce(double a, double b);
int plugin_work(void);
