//! The flat pooling functions.
