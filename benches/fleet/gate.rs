//! How soon the first change follows the last gate, within a large fleet.

use std::{collections::BTreeMap, thread, time::Duration};

use anyhow::{Result, ensure};
use sandbox::{Operator, Sandbox, Workload, aws::new, k8s::Kind};
use serde_json::Value;

use crate::{
    floor::describe_share,
    idle::Fleet,
    report::{Report, percentile},
    rig,
};

pub fn run(report: &mut Report) -> Result<()> {
    report.case("The last gate opens, among 5,000 clusters");
    let fleet = Fleet::adopt(report, 5000)?;
    let Fleet { sandbox, clusters, .. } = &fleet;
    fleet.stop();
    // The debug log says how long each read took.
    let launcher = sandbox.launcher().env("CAPA_TEARDOWN_LOG_LEVEL", "debug").env("CAPA_TEARDOWN_LOG_FORMAT", "json");
    let operator = rig::operator(sandbox, launcher);
    open_gates(report, sandbox, &operator, &clusters[..100], Duration::from_secs(2))?;
    // Still below the refill rate of the bucket for deleting interfaces.
    open_gates(report, sandbox, &operator, &clusters[100..300], Duration::from_millis(300))?;
    rig::judge(report, sandbox);
    Ok(())
}

/// Lets clusters pass gates 1 to 3 with CAPA stopped, then starts CAPA on one after another.
fn open_gates(
    report: &mut Report,
    sandbox: &Sandbox,
    operator: &Operator,
    samples: &[Workload],
    spacing: Duration,
) -> Result<()> {
    for cluster in samples {
        sandbox.aws.add(new::interface(&cluster.subnet));
        cluster.stall(Kind::AWSCluster);
        cluster.delete();
    }
    for cluster in samples {
        cluster.wait_record("has passed gate 3", |record| record.condition("InstancesTerminated")["status"] == "True");
    }
    let (earlier_calls, earlier_log) = (sandbox.aws.call_count(), operator.stderr().len());
    for cluster in samples {
        cluster.resume(Kind::AWSCluster);
        thread::sleep(spacing);
    }
    rig::wait(sandbox, "the samples are gone", || samples.iter().all(Workload::is_gone).then_some(()))?;

    let changes = sandbox.aws.changes();
    let latency = |cluster: &Workload| {
        // CAPA deletes its group just before it writes the condition that opens gate 4.
        let opened = sandbox.aws.gone_at(&cluster.node_group)?;
        let first = changes.iter().find(|call| call.touched.iter().any(|touched| touched.vpc == cluster.vpc))?;
        Some((first.at - opened).as_secs_f64())
    };
    let mut latencies: Vec<_> = samples.iter().filter_map(latency).collect();
    ensure!(latencies.len() == samples.len(), "a cluster went with no change in AWS");
    let [median, tail, longest] = [50, 99, 100].map(|rank| percentile(&mut latencies, rank));
    report.note(
        &format!("{} gates, one every {spacing:?}", samples.len()),
        format_args!("median {median:.3} s, longest {longest:.3} s"),
    );
    profile(report, &operator.stderr()[earlier_log..]);
    let (action, share) = describe_share(&sandbox.aws.calls_from(earlier_calls));
    report.note(&format!("share used of the busiest describe bucket, {action}"), format_args!("{share:.2}"));
    report.at_most("seconds to the first change, 99th percentile", tail, 1.0);
    Ok(())
}

/// Reports how long each kind of read in the operator's log took.
fn profile(report: &Report, log: &str) {
    let mut reads: BTreeMap<String, Vec<f64>> = BTreeMap::new();
    for line in log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
        let Some(seconds) = line["seconds"].as_f64() else { continue };
        let question = line["question"].as_str().and_then(|question| question.split(' ').next());
        reads.entry(question.unwrap_or("Kubernetes").to_owned()).or_default().push(seconds);
    }
    for (name, mut seconds) in reads {
        let [median, tail] = [50, 99].map(|rank| percentile(&mut seconds, rank));
        let count = seconds.len();
        report.note(&format!("read {name}"), format_args!("{count} times, median {median:.3} s, 99th {tail:.3} s"));
    }
}
