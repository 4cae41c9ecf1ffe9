/* How the preloaded library reaches the recorder. */
#include "contract.h"
#include "weft_probe.h"

WEFT_EXPORT mpi_note weft_mpi_note;

void weft_mpi_note(const char *text) {
    if (weft_start())
        weft_note(text);
}
