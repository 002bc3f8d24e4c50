//! What a person sees: the record, events, logs and audit lines.

use sandbox::{
    aws::{ACCOUNT, REGION},
    process,
};
use serde_json::Value;

use crate::support::*;

#[test]
fn kubectl_shows_the_phase_what_it_waits_for_the_vpc_and_the_age() {
    let world = World::new();
    let cluster = world.cluster("shown");
    world.operator(&[]);
    cluster.wait_held();
    cluster.stall(Kind::MachinePool);
    cluster.uninstall();
    cluster.wait_between("Intent", "WorkloadGone");

    let kubectl = world.launcher().program(process::tool("kubectl").unwrap()).env("KUBECONFIG", world.kubeconfig());
    let output = kubectl.run(&["get", "clusterteardowns"]);
    let (header, row) = output.expect(0).split_once('\n').unwrap();
    assert!(["NAME", "PHASE", "WAITING", "VPC", "AGE"].iter().all(|column| header.contains(column)), "{output}");
    assert!(["shown", "Waiting", "Machine", &cluster.vpc].iter().all(|cell| row.contains(cell)), "{output}");
}

#[test]
fn events_mark_transitions_and_a_stuck_cluster_says_nothing_twice() {
    let world = World::new();
    let (cluster, endpoint) = world.blocked(Blueprint::new("eventful").bare().annotate(names::ORDER, "strict"));
    cluster.behave(|behaviour| behaviour.flip = Some(A_WHILE / 10));
    world.operator(&[]);
    cluster.wait_held();
    cluster.delete();
    let events = || world.kube.list(Kind::Event, &world.namespace, "");
    let warning = wait::find("there is a warning", || events().into_iter().find(|event| event["type"] == "Warning"));
    assert_eq!(warning["regarding"]["name"], "eventful");
    assert!(warning.text("/note").contains(&endpoint), "{}", warning.json);

    cluster.wait_between("InstancesTerminated", "ProviderDone");
    wait::until("it has said all that there is to say", || {
        let writes = world.proxy.writes().len();
        wait::within(A_WHILE, || (world.proxy.writes().len() > writes).then_some(())).is_none()
    });

    let said = events().len();
    cluster.annotate(names::ORDER, None);
    cluster.wait_gone();
    wait::until("the rest of the teardown has its events", || events().len() > said);
}

#[test]
fn json_logs_are_one_object_a_line_and_name_the_cluster() {
    let world = World::new();
    let (cluster, _) = world.blocked("logged");
    let operator = world.operator(&["--log-format", "json"]);
    world.tear_down(&cluster);
    operator.kill();

    let log = operator.stderr();
    for line in log.lines() {
        let entry: Value = serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"));
        assert!(entry["level"].is_string() && entry["timestamp"].is_string(), "{line}");
    }
    assert!(log.contains("logged"), "{log}");
    assert!(!log.contains(r#""level":"ERROR""#), "a clean teardown logs no error: {log}");
}

#[test]
fn every_change_has_its_audit_lines_and_the_receipt_sums_them_up() {
    let world = World::new();
    let cluster = world.cluster(Blueprint::new("audited").borrowed());
    let removed = world.aws.add(cluster.mark(new::endpoint(&cluster.subnet, "sts")));
    let left = world.aws.add(cluster.mark(new::endpoint(&cluster.subnet, "ssm")).tag(names::KEEP, ""));
    let operator = world.operator(&[]);
    world.tear_down(&cluster);

    let receipt = operator.wait_receipt();
    let (attempts, changes) = (operator.audit("attempt"), operator.audit("change"));
    let ([attempt], [change]) = (attempts.as_slice(), changes.as_slice()) else { panic!("{}", operator.stdout()) };
    for line in [attempt, change, &receipt] {
        assert_eq!(line["clusterUID"], cluster.uid());
        assert_eq!([&line["namespace"], &line["cluster"]], [&cluster.namespace, &cluster.name]);
        assert_eq!([&line["account"], &line["region"]], [ACCOUNT, REGION]);
    }
    assert_eq!(
        [&change["action"], &change["resource"], &change["result"]],
        ["DeleteVpcEndpoints", &removed, "accepted"]
    );
    assert_eq!(change["requestID"], world.aws.changes()[0].request_id);
    assert!(change["evidence"].as_str().unwrap().contains("kubernetes.io/cluster/audited"), "{change}");

    assert_eq!(receipt["outcome"], "completed");
    assert_eq!(receipt["removedCount"], 1);
    assert_eq!(receipt["removed"][0]["id"], removed);
    assert_eq!(receipt["left"][0]["id"], left);
    assert_eq!(operator.audit("receipt").len(), 1);
}
