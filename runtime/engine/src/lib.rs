//! The runtime of compiled S-Net networks.
