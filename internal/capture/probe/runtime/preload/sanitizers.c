/* gcc's AddressSanitizer stops a program in which it is not the first library, lest another
 * take over malloc. None of weft's does. ASAN_OPTIONS says the same, unless a script sets it. */
#include "objects.h"

EXPORT const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }
