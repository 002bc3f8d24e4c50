//! Plays rounds of the soak side by side, and adds them up.

use std::{num::NonZeroUsize, path::Path, thread, time::Instant};

use anyhow::{Result, ensure};
use clap::Args;
use parking_lot::Mutex;
use sandbox::{
    k8s::{ControlPlane, Crds},
    soak::{Round, Tally},
};

#[derive(Args)]
pub struct Options {
    /// At least this many
    #[arg(long, default_value = "1000")]
    teardowns: NonZeroUsize,
    /// The seed of the first round; later rounds count up from it [default: random]
    #[arg(long)]
    seed: Option<u64>,
    /// Play only the round with this seed
    #[arg(long, value_name = "SEED", conflicts_with_all = ["seed", "teardowns"])]
    replay: Option<u64>,
    /// How many rounds run at once
    #[arg(long, default_value = "5")]
    parallel: NonZeroUsize,
}

pub fn run(operator: &Path, options: &Options) -> Result<()> {
    let first = options.replay.or(options.seed).unwrap_or_else(|| fastrand::u64(..1_000_000_000));
    let wanted = if options.replay.is_some() { 1 } else { options.teardowns.get() };
    let mut rounds = Vec::new();
    let mut planned = 0;
    while planned < wanted {
        let round = Round::new(first.wrapping_add(rounds.len() as u64));
        planned += round.clusters;
        rounds.push(round);
    }
    println!("{planned} teardowns in {} rounds, from seed {first}", rounds.len());

    let plane = ControlPlane::start(Crds::default())?;
    let (start, rounds, total) = (Instant::now(), Mutex::new(rounds.into_iter()), Mutex::new(Tally::default()));
    let next = || rounds.lock().next();
    let work = || -> Result<()> {
        while let Some(round) = next() {
            let (tally, report) = round.play(&plane, operator)?;
            let mut total = total.lock();
            if !tally.is_clean() {
                println!("{report}{tally}\nReplay it with: make soak ARGS='--replay {}'\n", round.seed);
            }
            let before = total.teardowns;
            total.add(tally);
            if total.teardowns / 100 > before / 100 {
                println!("{:4} s  {} of {planned}", start.elapsed().as_secs(), total.teardowns);
            }
        }
        Ok(())
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..options.parallel.get()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a round panicked"))
    })?;

    let total = total.into_inner();
    println!("\nSeed {first}, {} s\n{total}", start.elapsed().as_secs());
    ensure!(total.is_clean(), "the soak found faults; replay one with: make soak ARGS='--replay <seed>'");
    Ok(())
}
