//! Crashes, throttling, outages and leader election.
