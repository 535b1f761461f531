//! An optimising compiler for S-Net.
