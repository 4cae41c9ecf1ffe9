/* libxptifw.so.1 has no code. The loader finds XPTI's calls in libxptifw.so, which it
 * depends on, so both names lead to one dispatcher. */
typedef int c_needs_a_declaration;
