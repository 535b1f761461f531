//! The commands that help to read and write networks.
