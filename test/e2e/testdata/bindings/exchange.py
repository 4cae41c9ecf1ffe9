"""As exchange.c. Importing the module starts MPI, and leaving Python ends it."""
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
other = 1 - world.rank
sent, got, back, total = (array("i", [world.rank + 10]) for _ in range(4))
for _ in range(3):
    request = world.Irecv(got, other, 7)
    world.Send(sent, other, 7)
    request.Wait()
world.Sendrecv(got, other, 8, back, other, 8)
world.Allreduce(back, total)
MPI.File.Open(world, "scratch", MPI.MODE_CREATE | MPI.MODE_WRONLY).Close()
world.Barrier()
if world.rank == 0:
    print(got[0], back[0], total[0])
