//! Teardowns that are very long or very large.

use std::time::Duration;

use super::*;

#[test]
fn a_removal_that_takes_long_is_polled_with_one_call() {
    let world = World::new();
    let (cluster, endpoint) = world.blocked(Blueprint::new("a").bare());
    world.aws.hold(&endpoint);
    let _operator = begin(&world, &cluster, &["--max-poll", "1h"]);

    wait::until("four calls in a row ask only after endpoints", || {
        world.aws.calls().windows(4).any(|calls| calls.iter().all(|call| call.operation == "ec2:DescribeVpcEndpoints"))
    });
    world.aws.release(&endpoint);
    cluster.wait_gone();
}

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
