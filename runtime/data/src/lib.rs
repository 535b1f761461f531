//! S-Net field values and the C4SNet box interface.
