/* An empty library for the stand-in to be linked against. Where libomp is, is known
 * only at run time; the swap library then answers a request for this one with it. */
typedef int not_an_empty_file;
