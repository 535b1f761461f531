//! S-Net record streams.
