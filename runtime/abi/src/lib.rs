//! What generated S-Net code and the runtime agree on.
