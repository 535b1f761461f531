//! Benchmarks of the compiler, the runtime and whole networks.
