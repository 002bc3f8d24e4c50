//! Without the operator, the stand-ins finish what CAPI and CAPA finish, and hang where they hang.

use crate::support::*;

#[test]
fn a_cluster_with_nothing_in_the_way_goes_without_the_operator() {
    let world = World::new();
    let clusters = [
        world.cluster(Blueprint::new("pool").bastion()),
        world.cluster(Blueprint::new("machines").workers(Workers::Deployment)),
        world.cluster(Blueprint::new("eks").eks()),
        world.cluster(Blueprint::new("bare").bare()),
    ];
    clusters.iter().for_each(Workload::delete);
    clusters.iter().for_each(Workload::wait_gone);
    world.assert_gone(clusters.iter().map(|cluster| &cluster.vpc));
}

#[test]
fn capa_leaves_a_borrowed_vpc_and_deletes_its_own_group() {
    let world = World::new();
    let cluster = world.cluster(Blueprint::new("guest").borrowed());
    cluster.delete();
    cluster.wait_gone();
    world.assert_exist([&cluster.vpc, &cluster.subnet]);
    world.assert_gone([&cluster.node_group]);
}

#[test]
fn a1_hangs_when_the_attachment_goes_early() {
    let world = World::new();
    let cluster = world.cluster(Blueprint::new("private").private());
    world.aws.delete(cluster.attachment.as_ref().unwrap()).unwrap();
    cluster.delete();

    wait::until("the pool's instances are gone", || cluster.get(Kind::AWSMachinePool).is_none());
    wait::throughout(A_WHILE, "the MachinePool hangs", || cluster.get(Kind::MachinePool).is_some());
    assert_eq!(cluster.cluster().condition("Deleting")["reason"], "WaitingForWorkersDeletion");
}

#[test]
fn a2_hangs_without_the_operator_until_somebody_deletes_the_endpoint() {
    let world = World::new();
    let (cluster, endpoint) = world.blocked(Blueprint::new("eks").eks());
    cluster.delete();

    assert!(cluster.wait_stuck().starts_with("DependencyViolation"));
    wait::until("CAPA says so", || cluster.owner().condition("SubnetsReady")["reason"] == "DeletingFailed");
    wait::throughout(A_WHILE, "CAPA's finalizer stands", || cluster.owner().has_own_finalizer());

    world.aws.delete(&endpoint).unwrap();
    cluster.wait_gone();
}
