/* What a serial build has in place of MPI. With USER, a program that calls it. */
#include <stdio.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Barrier(long comm);
void mpi_barrier_(const int *comm, int *error);

#ifdef USER
int main(void) {
    int error = MPI_Init(NULL, NULL);
    mpi_barrier_(&(int){1}, &error);
    printf("%d %d\n", error, MPI_Barrier(2));
}
#else
int MPI_Init(int *argc, char ***argv) { return puts(argc || argv ? "arguments" : "serial") < 0; }
int MPI_Barrier(long comm) { return (int)comm + 40; }
void mpi_barrier_(const int *comm, int *error) { *error = MPI_Barrier(*comm); }
#endif
