//! The core of a teardown: gates, holds, annotations, and the process itself.

mod referee;
mod stand_ins;
