//! The ordered teardown itself.
