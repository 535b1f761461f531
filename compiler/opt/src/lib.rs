//! The optimiser of the net dialect.
