//! The commands that people run by hand.
