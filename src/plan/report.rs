//! From gates and findings to the plan: the headline, the actions and the status.

use super::{
    Ending, Entry, Pass, Plan, Sight,
    finding::{Fate, Finding},
    gates::OBSERVE_ONLY,
    outcome::{Outcome, Pace},
};
use crate::model::{
    change::Action,
    cloud::Glance,
    duration::{between, exact},
    names,
    policy::Mode,
    status::{Condition, Flags, Kind, Phase, Resource, Status, Step, Truth, Verdict},
    text::{plain, some_of},
};
use jiff::Timestamp;
use std::time::Duration;

/// Longer than the slowest thing that clears by itself: a deleted balancer's interfaces, at 30 minutes.
const STALLED_AFTER: Duration = Duration::from_secs(45 * 60);

fn labels<'a>(findings: impl IntoIterator<Item = &'a &'a Finding>, shown: usize) -> String {
    some_of(findings.into_iter().map(|found| found.label()), shown)
}

impl Pass<'_> {
    /// Why nothing may be changed in AWS, whatever the gates say.
    pub(super) fn stop(&self) -> Option<Outcome> {
        let stop = |reason, waiting_for, message: String| {
            Some(Outcome::new(Phase::NeedsAttention, reason, waiting_for, message, Pace::Slow))
        };
        if !self.settings.problems.is_empty() {
            let problems = self.settings.problems.join("; ");
            let gone = format!(
                " If it was on the {}, which has gone, set {} on the Cluster.",
                self.owner_name(),
                names::RELEASE
            );
            let way_out = if self.owner.is_none() { &gone } else { "" };
            stop(
                "InvalidAnnotation",
                "a corrected annotation",
                format!("{problems}. Nothing is changed in AWS until that is corrected.{way_out}"),
            )
        } else if self.policy.read_only {
            stop(
                "ReadOnly",
                "--read-only to be lifted",
                "The operator runs with --read-only, so nothing is removed.".to_owned(),
            )
        } else if self.settings.mode != Mode::Enforce {
            stop(OBSERVE_ONLY, "the mode enforce", "The mode is observe, so nothing is removed.".to_owned())
        } else {
            None
        }
    }

    /// The outcome for a Cluster that is not being deleted.
    pub(super) fn at_rest(&self) -> Outcome {
        let kind = self.owner_name();
        if let Some(invalid) = self.stop().filter(|_| !self.settings.problems.is_empty()) {
            Outcome { pace: self.pace_at_rest(), ..invalid }
        } else if !self.settings.refusals.is_empty() {
            let message = format!("{}.", self.settings.refusals.join("; "));
            Outcome::new(Phase::NeedsAttention, "NotAllowed", "an --allow flag", message, self.pace_at_rest())
        } else if self.owner.is_none_or(|owner| owner.meta.is_deleting()) {
            let message = format!("The {kind} was deleted but the Cluster was not. Nothing is removed until it is.");
            Outcome::new(Phase::Waiting, "ClusterNotDeleting", "the Cluster's deletion", message, self.pace_at_rest())
        } else if self.stop().is_some() {
            Outcome::idle("NotHolding", "The mode is observe or the operator is read-only, so no hold is added.")
        } else {
            Outcome::idle("NotDeleting", "The cluster is held until it is deleted and torn down.")
        }
    }

    /// A held network owner waits for machines, which are not watched.
    fn pace_at_rest(&self) -> Pace {
        if self.owner_is_leaving() { Pace::Steady } else { Pace::Never }
    }

    /// The outcome of a pass that has read all it needed: the most urgent thing that there is to say.
    pub(super) fn conclude(&mut self) -> Outcome {
        self.notice_recreation();
        let mut findings = std::mem::take(&mut self.findings);
        findings.iter_mut().for_each(|found| self.space_attempts(found));
        findings.sort_by(|a, b| (!a.tenant, a.kind, &a.id).cmp(&(!b.tenant, b.kind, &b.id)));
        self.findings = findings;

        if !self.facts.cluster.meta.is_deleting() {
            return self.at_rest();
        }
        // A neighbour's trouble concerns us only while something of ours waits for it.
        let done = self.findings.iter().all(|found| found.kind == Kind::Clusters || !found.holds_release());
        if done && self.gates.sweep_may_start() && self.gates.is_open(Step::Provider) {
            self.ending = Some(Ending::Completed);
            return Outcome::released();
        }
        let mut outcome = self.headline();
        if self.gates.is_open(Step::Workload) {
            let pace = |found: &Finding| {
                let unread = found.fate == Fate::Removing && found.awaited.is_none();
                if unread || self.acts_on(found) { Pace::Fast } else { found.pace }
            };
            let settling = self.gates.get(Step::Instances).and_then(|gate| gate.wait.as_ref()).map(|wait| wait.pace);
            outcome.pace = self.findings.iter().map(pace).chain(settling).fold(outcome.pace, Pace::min);
        } else {
            outcome.pace = outcome.pace.min(Pace::Steady);
        }
        outcome
    }

    fn headline(&self) -> Outcome {
        let with = |verdict| -> Vec<&Finding> {
            self.findings.iter().filter(|found| found.verdict(self.acts_on(found)) == verdict).collect()
        };
        let ready: Vec<&Finding> = self.findings.iter().filter(|found| matches!(found.fate, Fate::Remove(_))).collect();
        if let Some(mut stop) = self.stop().filter(|_| !ready.is_empty() || !self.settings.problems.is_empty()) {
            if !ready.is_empty() {
                stop.message += &format!(" To be removed: {}.", labels(&ready, 5));
            }
            return stop;
        }
        let wait =
            |step| self.gates.get(step).and_then(|gate| gate.wait.clone()).filter(|wait| wait.reason != OBSERVE_ONLY);
        // CAPI deletes the network owner last, so the workload says more than gate 1, unless that is frozen.
        let order =
            if self.freeze().is_some() { [Step::Intent, Step::Workload] } else { [Step::Workload, Step::Intent] };
        if let Some(wait) = order.into_iter().find_map(wait) {
            return wait;
        }
        let blocking = with(Verdict::Blocking);
        if let Some(first) = blocking.first() {
            let reason = if let Fate::Stuck { reason, .. } = first.fate { reason } else { "Blocked" };
            let mut message = format!("{}.", explain(first));
            if blocking.len() > 1 {
                message += &format!(" Also blocking: {}.", labels(&blocking[1..], 5));
            }
            return Outcome::new(Phase::NeedsAttention, reason, labels(&blocking, 1), message, Pace::Slow);
        }
        let removing = with(Verdict::Removing);
        if !removing.is_empty() {
            let message = format!("Removing {}.", labels(&removing, 5));
            return Outcome::new(Phase::Cleaning, "Removing", labels(&removing, 1), message, Pace::Slow);
        }
        if self.policy.preview && ready.iter().any(|found| self.gates.permit(found)) {
            let message = format!("The gates allow the operator to remove {}.", labels(&ready, 5));
            return Outcome::new(Phase::Cleaning, "Removable", labels(&ready, 1), message, Pace::Fast);
        }
        if let Some(wait) = wait(Step::Instances) {
            return wait;
        }
        let matters = |found: &&Finding| {
            !found.on_provider && (found.holds_release() || found.in_way || found.kind == Kind::Clusters)
        };
        let pending: Vec<&Finding> =
            [Verdict::Waiting, Verdict::Remove].into_iter().flat_map(with).filter(matters).collect();
        let for_provider = |first: &&&Finding| first.fate == Fate::Later && !self.gates.provider_permits(first.in_way);
        match (pending.first().filter(|first| !for_provider(first)), wait(Step::Provider)) {
            (None, Some(wait)) => wait,
            (first, _) => {
                let reason = if first.is_some_and(|first| first.kind == Kind::Clusters) {
                    "WaitingForNeighbour"
                } else {
                    "WaitingForAWS"
                };
                let message = first.map_or_else(|| "The gates are not all open".to_owned(), |first| explain(first));
                Outcome::new(Phase::Waiting, reason, labels(&pending, 1), message + ".", Pace::Slow)
            }
        }
    }

    pub(super) fn may_change(&self, found: &Finding) -> bool {
        self.gates.permit(found) && !self.policy.preview && self.stop().is_none()
    }

    fn acts_on(&self, found: &Finding) -> bool {
        matches!(found.fate, Fate::Remove(_)) && self.may_change(found)
    }

    fn actions(&self) -> Vec<Action> {
        let mut actions = Vec::new();
        for found in self.findings.iter().filter(|found| self.may_change(found)) {
            if let Fate::Remove(changes) | Fate::Stuck { retry: changes, .. } = &found.fate {
                let evidence = plain(&found.evidence, 400);
                let action =
                    |change| Action { id: found.id.clone(), kind: found.kind, evidence: evidence.clone(), change };
                actions.extend(changes.iter().cloned().map(action));
            }
        }
        actions
    }

    pub(super) fn report(mut self, mut outcome: Outcome) -> Plan {
        let (facts, now) = (self.facts, self.facts.now);
        let previous = &facts.previous;
        let holds = self.holds(outcome.phase);
        let entries: Vec<Entry> = self.findings.iter().map(|found| found.entry(self.acts_on(found))).collect();
        let ledger = self.ledger(&entries);
        self.progress.removed += u32::try_from(ledger.removed.len()).unwrap_or_default();
        if !self.stays_quiet() {
            self.progress.quiet_since = None;
        }
        if outcome.phase == Phase::Released {
            self.progress.released_at.get_or_insert(now);
            (outcome.reason, outcome.message) = self.farewell();
        }
        let wake_provider = self.track_blockers();

        let mut conditions: Vec<Condition> = Step::ALL[..4].iter().map(|step| self.gate_condition(*step)).collect();
        let moved = !previous.conditions.starts_with(&conditions)
            || !pending(&ledger.listed).eq(pending(&previous.resources))
            || !ledger.removed.is_empty();
        let unchanged_for = if moved { Duration::ZERO } else { between(self.progress.changed_at.unwrap_or(now), now) };
        if moved {
            self.progress.changed_at = Some(now);
        }
        let outcome = self.escalate(outcome, unchanged_for);
        conditions.push(self.sweep_condition(&outcome));
        let pause = outcome.pace.pause(unchanged_for, self.policy.max_poll);
        let look_again = pause.into_iter().chain(self.record_deleted_alone().filter(|left| !left.is_zero())).min();

        let awaited =
            self.findings.iter().filter_map(|found| Some((found.kind, found.id.clone(), found.awaited.clone()?)));
        let glance = Some(Glance { awaited: awaited.collect(), unchanged_for })
            .filter(|glance| !glance.awaited.is_empty() && self.gates.is_open(Step::Workload));

        let policy = self.policy;
        let flags = Flags {
            default_mode: policy.default_mode,
            default_order: policy.default_order,
            read_only: policy.read_only,
            allow: policy.allow.clone(),
            settle: exact(policy.settle),
        };
        let actions = self.actions();
        let status = Status {
            phase: outcome.phase,
            reason: outcome.reason.to_owned(),
            waiting_for: plain(&outcome.waiting_for, 100),
            message: plain(&outcome.message, 2000),
            cluster_uid: facts.cluster.meta.uid.clone(),
            target: self.target,
            flags: Some(flags),
            conditions,
            resources: ledger.listed,
            resources_omitted: ledger.omitted,
            progress: self.progress,
        };
        let gateway_identity = self.settings.gateway_identity;
        Plan {
            status,
            holds,
            actions,
            gateway_identity,
            wake_provider,
            ending: self.ending,
            owns_vpc: self.owns_vpc,
            entries,
            removed: ledger.removed,
            seen: self.seen,
            look_again,
            glance,
        }
    }

    fn farewell(&self) -> (&'static str, String) {
        let completed =
            self.ending.map_or(self.facts.previous.has_passed(Step::Sweep), |ending| ending == Ending::Completed);
        if completed {
            ("Completed", format!("The teardown is complete. Removed and read back: {}.", self.progress.removed))
        } else {
            let why = self.settings.release.as_deref().unwrap_or("no reason given");
            ("ReleasedByRequest", format!("The holds were given up on request ({why}). What is listed may be left."))
        }
    }

    /// Notes when the last thing in CAPA's way has gone, and returns the annotation that tells CAPA so.
    fn track_blockers(&mut self) -> Option<String> {
        if self.sight != Sight::Everything {
            return None;
        }
        let blocked = self
            .findings
            .iter()
            .any(|found| found.blocks_provider() && (!found.on_provider || found.fate == Fate::Removing));
        if std::mem::replace(&mut self.progress.blocked, blocked) && !blocked {
            self.progress.cleared_at = Some(self.facts.now);
        }
        let value = self
            .progress
            .cleared_at
            .filter(|_| !blocked && self.provider_holds() && self.stop().is_none())?
            .to_string();
        (self.owner?.meta.annotations.get(names::CLEARED_AT) != Some(&value)).then_some(value)
    }

    /// No wait goes on in silence.
    fn escalate(&self, mut outcome: Outcome, unchanged_for: Duration) -> Outcome {
        if !self.settings.refusals.is_empty() && self.sight != Sight::Nothing && self.facts.cluster.meta.is_deleting() {
            outcome.message += &format!(" Note: {}.", self.settings.refusals.join("; "));
        }
        if matches!(outcome.phase, Phase::Waiting | Phase::Cleaning) && unchanged_for >= STALLED_AFTER {
            (outcome.phase, outcome.reason) = (Phase::NeedsAttention, "Stalled");
            outcome.message += &format!(
                " Nothing has changed for {}; see the conditions of the {}.",
                exact(STALLED_AFTER),
                self.owner_name()
            );
        }
        if let Some(trouble) = self.facts.history.troubles.first() {
            if outcome.phase != Phase::NeedsAttention {
                (outcome.phase, outcome.reason) = (Phase::NeedsAttention, "KubernetesFailed");
                outcome.waiting_for.clone_from(trouble);
            }
            outcome.message = format!("{}. {}", self.facts.history.troubles.join("; "), outcome.message);
            outcome.pace = outcome.pace.min(Pace::Slow);
        }
        outcome
    }

    fn gate_condition(&self, step: Step) -> Condition {
        match self.gates.get(step) {
            Some(gate) => self.condition(step, gate.state, &gate.reason, &gate.message),
            None => self.condition(step, Truth::False, "NotReached", ""),
        }
    }

    fn sweep_condition(&self, outcome: &Outcome) -> Condition {
        if self.progress.released_at.is_some() && self.farewell().0 == "Completed" {
            self.condition(Step::Sweep, Truth::True, "Done", "All that was to be removed is gone.")
        } else if self.gates.sweep_may_start() {
            let state = if self.sight == Sight::Everything { Truth::False } else { Truth::Unknown };
            self.condition(Step::Sweep, state, outcome.reason, &format!("Waiting for {}.", outcome.waiting_for))
        } else {
            self.condition(Step::Sweep, Truth::False, "NotReached", "")
        }
    }

    fn condition(&self, step: Step, status: Truth, reason: &str, message: &str) -> Condition {
        let unchanged = self.facts.previous.condition(step).filter(|old| old.status == status);
        let this_second = Timestamp::from_second(self.facts.now.as_second()).unwrap_or(self.facts.now);
        Condition {
            type_: step.condition_type().to_owned(),
            status,
            reason: reason.to_owned(),
            message: plain(message, 600),
            last_transition_time: unchanged.map_or(this_second, |old| old.last_transition_time),
        }
    }
}

/// Other people's resources come and go in a shared VPC; that is not progress.
fn pending(resources: &[Resource]) -> impl Iterator<Item = (&String, Verdict)> {
    resources
        .iter()
        .filter(|resource| resource.verdict < Verdict::Leave)
        .map(|resource| (&resource.id, resource.verdict))
}

fn explain(found: &Finding) -> String {
    let owner = found.owner.as_ref().map(|owner| format!(" ({owner})")).unwrap_or_default();
    let next = found.next.as_ref().map(|next| format!(". {}", next.trim_end_matches('.'))).unwrap_or_default();
    format!("The {}{owner}: {}{next}", found.label(), found.evidence)
}
