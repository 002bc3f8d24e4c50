//! Idle network interfaces: available, unattached and not a service's. `origins` accounts for all others.

use crate::{
    model::{
        change::Change,
        cloud::{Interface, Network},
        status::Kind,
    },
    plan::{
        finding::{Fate, Finding},
        scope::Scope,
    },
};
use std::collections::BTreeSet;

/// The ids of the marked security groups.
pub fn marked_groups<'a>(scope: &Scope, network: &'a Network) -> BTreeSet<&'a str> {
    network.groups.iter().filter(|group| scope.mark(&group.common).is_some()).map(|group| &*group.common.id).collect()
}

pub fn mark(scope: &Scope, interface: &Interface, marked_groups: &BTreeSet<&str>) -> Option<String> {
    let by_groups =
        !interface.groups.is_empty() && interface.groups.iter().all(|group| marked_groups.contains(&**group));
    scope.mark(&interface.common).or_else(|| by_groups.then(|| "all its security groups are the cluster's".to_owned()))
}

pub fn judge(scope: &Scope, network: &Network, idle: &[&Interface]) -> Vec<Finding> {
    let marked_groups = marked_groups(scope, network);
    let judge = |interface: &&Interface| {
        let mark = mark(scope, interface, &marked_groups);
        let found = scope.claim(Kind::Interfaces, &interface.common, mark, Fate::remove(Change::DeleteInterface));
        match &interface.description {
            vpc_cni if vpc_cni.to_lowercase().starts_with("aws-k8s-") => found.owner("the VPC CNI"),
            cilium if cilium.starts_with("Cilium-CNI") => found.owner("Cilium"),
            other if other.is_empty() => found,
            other => found.owner(format!("described as \"{other}\"")),
        }
    };
    idle.iter().map(judge).collect()
}
