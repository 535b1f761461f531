//! The reference interpreter and the end-to-end tests.
