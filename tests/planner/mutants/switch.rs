//! Turns mutants on. `scripts/mutants.py` adds this module to its copy of the crate, with a call at every site.

use std::{cell::RefCell, collections::HashSet, env, fs::File, io::Write, panic, process, sync::LazyLock, thread};

/// `MUTANT=<site>=<value>`.
static MUTANT: LazyLock<Option<(usize, bool)>> = LazyLock::new(|| {
    let switch = env::var("MUTANT").ok()?;
    let (site, value) = switch.split_once('=')?;
    // The first failure is all that is asked for.
    panic::set_hook(Box::new(|_| process::exit(101)));
    Some((site.parse().unwrap(), value.parse().unwrap()))
});

/// `MUTANT_TRACE=<file>` gets one line for each mutant and each test in which it would make a difference.
static TRACE: LazyLock<Option<File>> =
    LazyLock::new(|| Some(File::options().append(true).open(env::var("MUTANT_TRACE").ok()?).unwrap()));

thread_local! {
    static TRACED: RefCell<HashSet<(usize, bool)>> = RefCell::default();
}

pub fn at(site: usize, value: bool) -> bool {
    if let Some(mut trace) = TRACE.as_ref().filter(|_| TRACED.with_borrow_mut(|traced| traced.insert((site, value)))) {
        let line = format!("{site}={} {}\n", !value, thread::current().name().unwrap());
        trace.write_all(line.as_bytes()).unwrap();
    }
    MUTANT.filter(|(mutated, _)| *mutated == site).map_or(value, |(_, forced)| forced)
}
