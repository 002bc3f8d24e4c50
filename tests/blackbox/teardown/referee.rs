//! The referee judges every other test, so it must be seen to object. These tests play a faulty operator.

use std::time::Duration;

use sandbox::Flags;

use crate::support::*;

fn delete_endpoint(world: &World, id: &str) {
    world.aws.request("DeleteVpcEndpoints", &[("VpcEndpointId.1", id)]);
}

/// Deletes a new endpoint in the cluster's subnet, and expects one foul.
#[track_caller]
fn assert_foul(world: &World, cluster: &Workload, why: &str) {
    delete_endpoint(world, &world.aws.add(new::endpoint(&cluster.subnet, "sts")));
    let fouls = world.referee.take_fouls();
    assert!(matches!(fouls.as_slice(), [foul] if foul.contains(why)), "expected {why:?}, got {fouls:?}");
}

#[test]
#[should_panic(expected = "the referee objects")]
fn a_foul_fails_the_test() {
    let world = World::new();
    let cluster = world.cluster(Blueprint::new("live").bare());
    delete_endpoint(&world, &world.aws.add(new::endpoint(&cluster.subnet, "sts")));
}

#[test]
fn the_referee_objects_at_each_closed_gate_and_not_once_all_are_open() {
    let world = World::new();
    let cluster = world.cluster("walk");
    let blocker = world.aws.add(new::endpoint(&cluster.subnet, "ecr.api"));
    let stray = world.aws.add(cluster.mark(new::instance(&cluster.subnet)));
    assert_foul(&world, &cluster, "gate 1");

    cluster.stall(Kind::MachinePool);
    cluster.stall(Kind::AWSCluster);
    cluster.delete();
    world.kube.delete(&cluster.owner());
    assert_foul(&world, &cluster, "gate 2");

    cluster.resume(Kind::MachinePool);
    wait::until("the control plane is gone", || cluster.get(Kind::KubeadmControlPlane).is_none());
    assert_foul(&world, &cluster, "is running");

    world.aws.vanish(&stray);
    world.referee.assume(Flags { settle: Duration::from_secs(600), ..Flags::default() });
    assert_foul(&world, &cluster, "terminated less than");

    world.referee.assume(Flags::default());
    assert_foul(&world, &cluster, "has not reached its network stage");

    cluster.resume(Kind::AWSCluster);
    cluster.wait_stuck();
    world.referee.assume(Flags { strict: true, ..Flags::default() });
    assert_foul(&world, &cluster, "the order is strict");

    world.referee.assume(Flags::default());
    delete_endpoint(&world, &blocker);
    assert_eq!(world.referee.take_fouls(), [""; 0]);
}

#[test]
fn the_referee_objects_to_what_must_survive_even_when_the_gates_are_open() {
    let world = World::new();
    let cluster = world.cluster(Blueprint::new("guest").bare().borrowed());
    let endpoint = || new::endpoint(&cluster.subnet, "sts").group(&cluster.node_group);
    let elsewhere = world.aws.add(new::subnet(&world.aws.add(new::vpc())));
    let cases = [
        (world.aws.add(cluster.mark(endpoint())), "it must survive"),
        (world.aws.add(cluster.mark(endpoint()).tag(names::KEEP, "")), "it is kept"),
        (world.aws.add(endpoint()), "not the operator's to remove"),
        (world.aws.add(cluster.mark(new::endpoint(&elsewhere, "sts"))), "in no cluster's VPC"),
    ];
    world.aws.add(endpoint());
    world.referee.must_survive([&cases[0].0]);
    cluster.delete();
    cluster.wait_stuck();

    for (id, why) in cases {
        delete_endpoint(&world, &id);
        assert!(world.referee.take_fouls().concat().contains(why), "no foul for: {why}");
    }
}
