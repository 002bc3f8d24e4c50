//! EC2's token buckets: one for each account, region and operation.

use std::{collections::HashMap, time::Instant};

/// A bucket's size and its refill per second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    pub burst: f64,
    pub refill: f64,
}

impl Limit {
    /// The limit that AWS documents for an EC2 action. `bare` means a request with neither filter nor paging.
    pub fn of(action: &str, bare: bool) -> Self {
        let (burst, refill) = match action {
            "DescribeInstances" | "DescribeNetworkInterfaces" | "DescribeSecurityGroups" if bare => (50.0, 10.0),
            "DeleteNetworkInterface" | "TerminateInstances" => (100.0, 5.0),
            "DeleteVpcEndpoints" => (4.0, 0.3),
            _ if ["Describe", "Get", "Search"].iter().any(|verb| action.starts_with(verb)) => (100.0, 20.0),
            _ => (50.0, 5.0),
        };
        Self { burst, refill }
    }
}

/// Tokens left, and when that was.
#[derive(Default)]
pub(super) struct Buckets(HashMap<String, (f64, Instant)>);

impl Buckets {
    pub fn take(&mut self, key: String, limit: Limit, factor: f64, now: Instant) -> bool {
        let (tokens, at) = self.0.entry(key).or_insert((limit.burst, now));
        *tokens = limit.burst.min(*tokens + now.duration_since(*at).as_secs_f64() * limit.refill * factor);
        *at = now;
        let granted = *tokens >= 1.0;
        *tokens -= f64::from(u8::from(granted));
        granted
    }
}
