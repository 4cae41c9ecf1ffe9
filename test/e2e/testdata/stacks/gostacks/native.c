#include "../spin.h"
#include "_cgo_export.h"

FUNCTION void in_c(void) { spin(150); }
FUNCTION void calls_back(void) { calledBack(); }
