//! The S-Net parser and its syntax tree.
