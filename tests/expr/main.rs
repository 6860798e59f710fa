//! Lazy expressions, against the eager calls: fused on the CPU, and on each OpenCL device.

mod cpu;
mod devices;
mod graphs;
mod tensors;
