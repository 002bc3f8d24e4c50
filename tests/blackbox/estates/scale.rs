//! Far more than users bring.

use std::time::Duration;

use super::*;

#[test]
fn a_vpc_with_5000_interfaces_finishes_and_its_record_stays_small() {
    let world = World::new();
    let cluster = world.cluster("a");
    let description = "x".repeat(255);
    for _ in 0..5000 {
        world.aws.add(new::interface(&cluster.subnet).name(&description));
    }

    let operator = begin(&world, &cluster, &["--aws-rate-factor", "1000"]);
    wait::within(Duration::from_secs(600), || cluster.is_gone().then_some(()));
    assert_eq!(Receipt::wait(&operator, &cluster).0["removedCount"], 5000);
    world.assert_gone([&cluster.vpc]);

    let records = world.proxy.writes().into_iter().filter(|write| write.is_for("clusterteardowns"));
    let largest = records.map(|write| write.body.to_string()).max_by_key(String::len).unwrap();
    // etcd takes 1.5 MiB.
    assert!(largest.len() < 150_000, "a record of {} bytes", largest.len());
    assert_mentions(&largest, "resourcesOmitted");
}
