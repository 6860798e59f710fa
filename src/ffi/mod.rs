//! The C interface: arguments in, a status out.
