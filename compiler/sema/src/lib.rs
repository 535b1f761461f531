//! Names, types and routing of S-Net programs.
