-- The names of the elementwise functions, for an export list.
#define UNARY(name, eager, lazy, comment) name,
#define BINARY(name, eager, lazy, comment) name,
#define SCALAR(name, eager, lazy, comment) name,
#include "functions.inc"
