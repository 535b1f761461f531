//! A cycle-level simulator of the MicroGrid many-core chip.
