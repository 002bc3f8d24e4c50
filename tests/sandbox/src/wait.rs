//! Waiting on conditions.

use std::{
    thread,
    time::{Duration, Instant},
};

/// How long anything may take on a small, busy machine before it counts as hung.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// Looks until `probe` finds something, at first often and then ten times a second.
pub fn within<T>(limit: Duration, mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        let late = start.elapsed() > limit;
        let found = probe();
        if found.is_some() || late {
            return found;
        }
        thread::sleep((start.elapsed() / 4).clamp(Duration::from_millis(10), Duration::from_millis(100)));
    }
}

/// Waits for `probe` to find something. Panics with `what` if it never does.
#[track_caller]
pub fn find<T>(what: &str, probe: impl FnMut() -> Option<T>) -> T {
    match within(PATIENCE, probe) {
        Some(found) => found,
        None => panic!("timed out waiting until {what}"),
    }
}

/// Waits for `condition`. Panics with `what` if it never holds.
#[track_caller]
pub fn until(what: &str, mut condition: impl FnMut() -> bool) {
    find(what, || condition().then_some(()));
}

/// Panics with `what` unless `condition` holds for the whole of `period`.
#[track_caller]
pub fn throughout(period: Duration, what: &str, mut condition: impl FnMut() -> bool) {
    assert!(within(period, || (!condition()).then_some(())).is_none(), "it did not stay true that {what}");
}
