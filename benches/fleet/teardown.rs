//! How long teardowns take, from the last instance's termination until the last blocker is gone.

use std::{
    collections::BTreeMap,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use sandbox::{
    Blueprint, Sandbox, Scope, Workload,
    aws::{ACCOUNT, Call, OPERATOR, Policy, Role, new},
    k8s::Kind,
};
use serde_json::json;

use crate::{
    baseline,
    estate::Estate,
    floor::{describe_share, floor, throttled_share},
    report::Report,
    rig::{self, Usage},
};

const FLEET: usize = 200;
const OTHER_ACCOUNT: &str = "222222222222";

struct Subject {
    cluster: Workload,
    estate: Estate,
}

impl Subject {
    fn build(sandbox: &Sandbox, blueprint: Blueprint, flip: Duration) -> Self {
        let cluster = sandbox.cluster(blueprint);
        cluster.behave(|capa| (capa.retry, capa.flip) = (Duration::from_secs(2), Some(flip)));
        let gateway = sandbox.aws.add(new::transit_gateway().account(&cluster.account));
        Self { estate: Estate::add(&sandbox.aws, &cluster.vpc, &cluster.subnet, &gateway), cluster }
    }
}

/// Deletes the clusters, and lets the last instance of each terminate at the same moment, which it returns.
fn delete_together(sandbox: &Sandbox, subjects: &[Subject]) -> Result<Instant> {
    let aws = &sandbox.aws;
    let last: Vec<_> = subjects.iter().flat_map(|subject| &subject.cluster.control_plane_instance).collect();
    last.iter().for_each(|instance| aws.hold(instance));
    subjects.iter().for_each(|subject| subject.cluster.wait_held());
    subjects.iter().for_each(|subject| subject.cluster.delete());
    let is_leaving = |id: &&String| aws.get(id).is_some_and(|instance| instance.state == "shutting-down");
    rig::wait(sandbox, "the last instances are shutting down", || last.iter().all(is_leaving).then_some(()))?;
    let start = Instant::now();
    last.iter().for_each(|instance| aws.release(instance));
    Ok(start)
}

/// The seconds from `start` until all their blockers are gone.
fn time_to_clear(sandbox: &Sandbox, subjects: &[Subject], start: Instant) -> Result<f64> {
    let mut end = start;
    for subject in subjects {
        end = end.max(rig::wait(sandbox, "the blockers are gone", || subject.estate.cleared_at(&sandbox.aws))?);
    }
    Ok((end - start).as_secs_f64())
}

fn note_calls(report: &Report, calls: &[Call], start: Instant) {
    let mut operations = BTreeMap::<_, Vec<_>>::new();
    for call in calls.iter().filter(|call| call.at > start) {
        operations.entry(&call.operation).or_default().push((call.at - start).as_secs_f64());
    }
    for (operation, times) in operations {
        report.note(
            operation,
            format_args!("{} calls, from {:.1} s to {:.1} s", times.len(), times[0], times[times.len() - 1]),
        );
    }
}

/// Returns the time that the cluster took.
pub fn one(report: &mut Report, speedup: u32) -> Result<f64> {
    report.case("One cluster: 1 attachment, 3 endpoints, 5 interfaces, 2 security groups");
    // These two hardly use the CPU.
    let baselines = [1, speedup].map(|speedup| thread::spawn(move || baseline::run(1, speedup)));
    let sandbox = &rig::sandbox(rig::control_plane()?, Scope::All)?;
    let subjects = [Subject::build(sandbox, "alone".into(), Duration::from_secs(2))];
    let cluster = &subjects[0].cluster;
    let _operator = rig::operator(sandbox, rig::direct(sandbox));

    let start = delete_together(sandbox, &subjects)?;
    let seconds = time_to_clear(sandbox, &subjects, start)?;
    let released = rig::wait(sandbox, "the holds are gone", || cluster.holds().is_empty().then(Instant::now))?;
    // CAPA's last act before it drops its finalizer.
    let provider_done = sandbox.aws.gone_at(&cluster.vpc).context("released before CAPA had deleted the VPC")?;

    note_calls(report, &sandbox.aws.calls(), start);
    report.note("floor", format_args!("{:.1} s", floor(1)));
    report.note("operator", format_args!("{seconds:.1} s"));
    report.at_most("time / floor", seconds / floor(1), 1.10);
    report.at_most("seconds from CAPA's finalizer to the release", (released - provider_done).as_secs_f64(), 2.0);
    rig::judge(report, sandbox);
    for (label, baseline) in ["baseline in real time", "baseline, scaled"].into_iter().zip(baselines) {
        report.note(label, baseline.join().expect("the baseline panicked")?);
    }
    Ok(seconds)
}

pub fn fleet(report: &mut Report, speedup: u32, alone: f64) -> Result<()> {
    report.case("200 such clusters in one account and region, and one more in another account");
    let seconds = time_fleet(report, alone)?;
    let baseline = baseline::run(FLEET, speedup)?;
    report.note("baseline", &baseline);
    report.at_least("baseline / time", baseline.seconds / seconds, 2.5);
    Ok(())
}

fn time_fleet(report: &mut Report, alone: f64) -> Result<f64> {
    // With 200 clusters, a rewrite of each status every 2 s would measure the API server.
    const FLIP: Duration = Duration::from_secs(10);
    let sandbox = &rig::sandbox(rig::control_plane()?, Scope::All)?;
    let mut subjects = rig::build(FLEET, |index| Subject::build(sandbox, Blueprint::new(&format!("c{index}")), FLIP));
    subjects.push(Subject::build(sandbox, outsider(sandbox), FLIP));
    let operator = rig::operator(sandbox, rig::direct(sandbox));

    let start = delete_together(sandbox, &subjects)?;
    let before = Usage::of(&operator)?;
    let seconds = time_to_clear(sandbox, &subjects[..FLEET], start)?;
    let outside = time_to_clear(sandbox, &subjects[FLEET..], start)?;
    let after = Usage::of(&operator)?;
    rig::wait(sandbox, "all are gone", || subjects.iter().all(|subject| subject.cluster.is_gone()).then_some(()))?;

    let mut calls = sandbox.aws.calls();
    calls.retain(|call| call.account == ACCOUNT);
    note_calls(report, &calls, start);
    report.note("floor", format_args!("{:.1} s", floor(FLEET)));
    report.note("operator", format_args!("{seconds:.1} s, {} calls in all", calls.len()));
    report.note("in the other account", format_args!("{outside:.1} s"));
    report.note("CPU", format_args!("{:.0} millicores", after.millicores_since(&before)));
    report.note("peak memory", format_args!("{:.1} MiB", after.peak_mib));
    report.at_most("time / floor", seconds / floor(FLEET), 1.25);
    report.under("% of calls throttled", 100.0 * throttled_share(&calls), 1.0);
    let (action, share) = describe_share(&calls);
    report.at_most(&format!("share used of the busiest describe bucket, {action}"), share, 0.5);
    report.at_most("time in the other account / time alone", outside / alone, 1.10);
    rig::judge(report, sandbox);
    Ok(seconds)
}

fn outsider(sandbox: &Sandbox) -> Blueprint {
    let role = format!("arn:aws:iam::{OTHER_ACCOUNT}:role/capa");
    sandbox.aws.set_policy(OPERATOR, Policy::shipped(&["default", "addon-assume-role"]));
    sandbox.aws.add_role(&role, Role::trusting(OPERATOR));
    let source = json!({"kind": "AWSClusterControllerIdentity", "name": "default"});
    let spec = json!({"roleARN": role, "sourceIdentityRef": source, "allowedNamespaces": {}});
    sandbox.kube.create(Kind::AWSClusterRoleIdentity, json!({"metadata": {"name": "other"}, "spec": spec}));
    Blueprint::new("outsider").account(OTHER_ACCOUNT).identity(Kind::AWSClusterRoleIdentity, "other")
}
