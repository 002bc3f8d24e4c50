//! The four gates, judged from what really happened rather than from what the operator says.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use super::{Flags, ownership};
use crate::{
    aws::{self, Resource, Touched},
    k8s::{Kind, Object},
    names,
    workload::{Objects, Workload},
};

/// The operator sends a change up to 5 s after the reads that allowed it, so a gate that closes again binds it only
/// after that. The rest is for a busy machine.
const GRACE: Duration = Duration::from_secs(7);

/// What the watches have shown of one cluster's deletion.
#[derive(Default)]
pub(crate) struct Timeline {
    /// When its objects first let gates 1 and 2 open.
    opened: Option<Instant>,
    /// When they last closed them again.
    closed: Option<Instant>,
    open: bool,
    /// When each instance in the VPC was first seen, since the deletion began.
    instances: HashMap<String, (Instant, Resource)>,
    /// The network owner, whose annotations stay in force after it has gone.
    owner: Option<Arc<Object>>,
    cluster: Option<Arc<Object>>,
}

impl Timeline {
    pub fn note(&mut self, workload: &Workload, objects: &Objects) {
        let now = Instant::now();
        self.owner = objects.owner().cloned().or(self.owner.take());
        self.cluster = objects.0.iter().find(|object| object.kind == Kind::Cluster).cloned().or(self.cluster.take());
        let open = self.objection(objects).is_ok();
        if open {
            self.note_instances(workload, now);
            self.opened.get_or_insert(now);
        } else if self.open {
            self.closed = Some(now);
        }
        self.open = open;
    }

    pub fn note_instances(&mut self, workload: &Workload, now: Instant) {
        for instance in workload.aws.list(&workload.vpc, aws::Kind::Instance) {
            let first_seen = self.instances.get(&instance.id).map_or(now, |(at, _)| *at);
            self.instances.insert(instance.id.clone(), (first_seen, instance));
        }
    }

    /// The words of an annotation on the Cluster and the network owner together, in lower case.
    pub(super) fn words(&self, key: &str) -> Vec<String> {
        let values = [&self.cluster, &self.owner].into_iter().filter_map(|object| object.as_ref()?.annotation(key));
        let words = values.flat_map(|value| value.split(|c: char| c.is_whitespace() || c == ',' || c == ';'));
        words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
    }

    /// Gates 1 and 2, as far as Kubernetes objects show them.
    fn objection(&self, objects: &Objects) -> Result<(), String> {
        let Some(cluster) = objects.cluster() else { return Err("gate 1: the Cluster is gone".into()) };
        for object in objects.owner().map(Arc::as_ref).into_iter().chain([cluster]) {
            let kind = object.kind;
            deny(!object.is_deleting(), || format!("gate 1: the {kind:?} is not deleting"))?;
            deny(objects.pauses(object), || format!("gate 1: the {kind:?} is paused"))?;
            for key in [names::DELETE_FOR_MOVE, names::MANAGED_BY] {
                deny(object.annotation(key).is_some(), || format!("gate 1: the {kind:?} has {key}"))?;
            }
        }
        deny(self.words(names::MODE).iter().any(|mode| mode != "enforce"), || {
            "gate 1: the mode is not enforce".into()
        })?;
        let network = [Kind::Cluster, Kind::AWSCluster, Kind::AWSManagedCluster, Kind::AWSManagedControlPlane];
        let rest = objects.matching(|object| !network.contains(&object.kind));
        deny(!rest.is_empty(), || format!("gate 2: {:?} {} exists", rest[0].kind, rest[0].name()))
    }

    fn was_open_lately(&self, at: Instant) -> bool {
        self.open || self.closed.is_some_and(|closed| at < closed + GRACE)
    }

    fn instances_gone(&self, workload: &Workload, flags: &Flags, change: &Touched, at: Instant) -> Result<(), String> {
        let counts =
            |instance: &Resource| ownership::is_marked(workload, self, instance) && !ownership::is_kept(self, instance);
        // One that turned up after the gates had opened may have come after the operator's last look.
        let is_late = |first_seen: Instant| self.opened.is_some_and(|opened| opened < first_seen);
        for instance in change.live_instances.iter().filter(|instance| counts(instance)) {
            let first_seen = self.instances.get(&instance.id).map_or(at, |(first_seen, _)| *first_seen);
            let excused = is_late(first_seen) && at < first_seen + GRACE;
            deny(!excused, || format!("gate 3: {} is {}", instance.id, instance.state))?;
        }
        let early = self.instances.values().filter(|(first_seen, instance)| counts(instance) && !is_late(*first_seen));
        let built = [&workload.worker_instance, &workload.control_plane_instance, &workload.bastion];
        for id in early.map(|(_, instance)| &instance.id).chain(built.into_iter().flatten()) {
            let unsettled = workload.aws.gone_at(id).is_some_and(|gone| at < gone + flags.settle);
            deny(unsettled, || format!("gate 3: {id} terminated less than {:?} ago", flags.settle))?;
        }
        Ok(())
    }
}

/// Whether the gates of `workload` allowed a change at the time `at`.
pub(super) fn check(workload: &Workload, flags: &Flags, change: &Touched, at: Instant) -> Result<(), String> {
    let objects = workload.objects();
    let provider = |objects: &Objects| objects.owner().is_some_and(|owner| owner.has_own_finalizer());
    // A watch can lag, so its word is only ever taken in the operator's favour.
    judge(workload, flags, change, at, provider(&objects), None).or_else(|_| {
        let live = Objects(workload.live_objects().into_iter().map(Arc::new).collect());
        judge(workload, flags, change, at, provider(&live), Some(&live))
    })
}

fn judge(
    workload: &Workload,
    flags: &Flags,
    change: &Touched,
    at: Instant,
    provider_finalizer: bool,
    live: Option<&Objects>,
) -> Result<(), String> {
    let progress = workload.progress.lock().clone();
    let mut timeline = workload.timeline.lock();
    if let Some(live) = live {
        timeline.note(workload, live);
    }
    if !timeline.was_open_lately(at) {
        timeline.objection(live.unwrap_or(&Objects::default()))?;
    }
    deny(flags.read_only, || "gate 1: the operator is read-only".into())?;
    deny(!flags.enforce && timeline.words(names::MODE).is_empty(), || {
        "gate 1: the default mode is not enforce".into()
    })?;
    let eks_lives = workload.eks.as_ref().is_some_and(|eks| workload.aws.gone_at(eks).is_none_or(|gone| at < gone));
    deny(eks_lives, || "gate 2: the EKS cluster exists".into())?;

    let provider_works = progress.done.map_or(provider_finalizer, |done| at < done);
    ownership::check(workload, &timeline, change, provider_works)?;
    if change.resource.as_ref().is_some_and(|resource| resource.kind == aws::Kind::Instance) {
        return Ok(());
    }
    timeline.instances_gone(workload, flags, change, at)?;

    if provider_works {
        let order = timeline.words(names::ORDER);
        let strict = if order.is_empty() { flags.strict } else { order.iter().any(|order| order != "unblock") };
        deny(strict, || "gate 4: CAPA's finalizer stands and the order is strict".into())?;
        if workload.eks.is_none() {
            let reached = progress.network_stage.is_some_and(|reached| reached < at);
            deny(!reached, || "gate 4: CAPA has not reached its network stage".into())?;
            let in_the_way = progress.refusal.is_some() || ownership::owns_vpc(workload);
            deny(!in_the_way, || "gate 4: nothing stands in CAPA's way".into())?;
        }
    }
    Ok(())
}

pub(super) fn deny(wrong: bool, why: impl FnOnce() -> String) -> Result<(), String> {
    if wrong { Err(why()) } else { Ok(()) }
}
