//! CAPA's controllers: machines and pools, and the retry loop around the network owner's teardown.

use std::time::Instant;

use serde_json::{Value, json};

use super::{
    network::{self, Halt, Pass},
    timestamp,
};
use crate::{
    k8s::{Kind, Object},
    names,
    workload::{Objects, Workload},
};

/// How far CAPA has come with a network owner.
#[derive(Clone, Default)]
pub(crate) struct Progress {
    /// When it first worked on a security group or the network.
    pub network_stage: Option<Instant>,
    /// When it had deleted everything.
    pub done: Option<Instant>,
    /// AWS's latest refusal. It is never cleared.
    pub refusal: Option<String>,
    failed: Option<Instant>,
    flipped: Option<Instant>,
    /// The network owner's newest resource version that CAPA has read or written.
    seen: u64,
}

/// Takes the next step in deleting one of CAPA's objects, and says whether its finalizer may go.
pub(super) fn delete(workload: &Workload, objects: &Objects, object: &Object) -> bool {
    if objects.cluster().is_none() {
        return false;
    }
    if matches!(object.kind, Kind::AWSCluster | Kind::AWSManagedControlPlane) {
        return may_start(objects, object) && tear_down(workload, object);
    }
    let pooled = object.items("/spec/providerIDList").iter().filter_map(|id| id.as_str()?.rsplit('/').next());
    let instances: Vec<_> = pooled.chain(object["spec"]["instanceID"].as_str()).collect();
    for instance in &instances {
        let _ = workload.aws.delete(instance);
    }
    let hasty = object.kind == Kind::AWSMachinePool && workload.behaviour().hasty_pool;
    hasty || instances.iter().all(|instance| !workload.aws.exists(instance))
}

fn may_start(objects: &Objects, owner: &Object) -> bool {
    let eks = owner.kind == Kind::AWSManagedControlPlane;
    // Only the EKS controller waits for pools, and only the AWSCluster controller knows `managed-by`.
    let awaited = |object: &Object| match object.kind {
        Kind::AWSMachine => true,
        Kind::AWSMachinePool | Kind::AWSManagedMachinePool => eks,
        _ => false,
    };
    objects.cluster().is_some_and(|cluster| owner.is_owned_by(cluster.uid()))
        && (eks || owner.annotation(names::MANAGED_BY).is_none())
        && objects.matching(awaited).is_empty()
}

fn tear_down(workload: &Workload, owner: &Object) -> bool {
    let behaviour = workload.behaviour();
    let mut progress = workload.progress.lock();
    let backing_off = progress.failed.is_some_and(|at| at.elapsed() < behaviour.retry);
    if progress.done.is_some() || (backing_off && owner.revision() <= progress.seen) {
        return progress.done.is_some();
    }

    let now = Instant::now();
    let pass = network::tear_down(workload, owner);
    progress.seen = progress.seen.max(owner.revision());
    progress.failed = None;
    if pass.reached_network() {
        progress.network_stage.get_or_insert(now);
    }
    match &pass.outcome {
        Ok(()) => progress.done = Some(now),
        Err(Halt::Waiting) => {}
        Err(Halt::Refused(refusal)) => (progress.failed, progress.refusal) = (Some(now), Some(refusal.clone())),
    }
    let flipped = *progress.flipped.get_or_insert(now);
    let flip = progress.failed.is_some() && behaviour.flip.is_some_and(|every| flipped.elapsed() > every);
    if flip {
        progress.flipped = Some(now);
    }
    let done = progress.done.is_some();
    drop(progress);

    let mut latest = owner.clone();
    if flip {
        publish(workload, &mut latest, &pass, "Deleting");
    }
    publish(workload, &mut latest, &pass, "DeletingFailed");
    done
}

/// Writes the conditions of a pass, if they say anything new. Steps that failed get the reason `failed`.
fn publish(workload: &Workload, owner: &mut Object, pass: &Pass, failed: &str) {
    let mut conditions = owner.items("/status/conditions").to_vec();
    for (name, outcome) in &pass.conditions {
        let (reason, severity, message) = match outcome {
            Ok(()) => ("Deleted", "Info", Value::Null),
            Err(Halt::Refused(refusal)) if failed == "DeletingFailed" => (failed, "Warning", json!(refusal)),
            Err(_) => ("Deleting", "Info", Value::Null),
        };
        if owner.condition(name)["reason"] != reason {
            let mut condition = json!({
                "type": name, "status": "False", "reason": reason, "severity": severity, "lastTransitionTime": timestamp(),
            });
            if !message.is_null() {
                condition["message"] = message;
            }
            conditions.retain(|old| old["type"] != *name);
            conditions.push(condition);
        }
    }
    if conditions == owner.items("/status/conditions") {
        return;
    }
    let patch =
        json!({"metadata": {"resourceVersion": owner.resource_version()}, "status": {"conditions": conditions}});
    match workload.kube.try_patch(owner, "/status", &patch) {
        Ok(written) => {
            workload.progress.lock().seen = written.revision();
            *owner = written;
        }
        Err(_) => workload.progress.lock().failed = None,
    }
}
