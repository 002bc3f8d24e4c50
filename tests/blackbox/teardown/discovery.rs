//! Management clusters differ: API versions, missing kinds, odd objects, and other installs' clusters.

use serde_json::json;

use crate::support::*;

#[test]
fn a_teardown_works_where_cluster_api_serves_only_v1beta1() {
    let world = World::private(Crds { v1beta1: true, ..Crds::default() });
    let (kubeadm, _) = world.blocked(Blueprint::new("kubeadm").private());
    let (eks, _) = world.blocked(Blueprint::new("eks").eks());
    world.operator(&[]);
    kubeadm.wait_held();
    kubeadm.stall(Kind::KubeadmControlPlane);
    kubeadm.uninstall();
    kubeadm.wait_between("Intent", "WorkloadGone");
    kubeadm.resume(Kind::KubeadmControlPlane);
    kubeadm.wait_gone();
    world.tear_down(&eks);
    world.assert_gone([&kubeadm.vpc, &eks.vpc]);
}

#[test]
fn it_works_without_the_eks_and_pool_kinds_and_picks_them_up_when_they_arrive() {
    let world = World::private(Crds::without(&Kind::EKS_AND_POOLS));
    let operator = world.operator(&[]);
    world.tear_down(&world.blocked(Blueprint::new("before").workers(Workers::Deployment)).0);

    world.plane.install(&Kind::EKS_AND_POOLS).unwrap();
    let (eks, _) = world.blocked(Blueprint::new("after").eks());
    eks.wait_held();
    eks.stall(Kind::MachinePool);
    eks.uninstall();
    eks.wait_record("waits for the new kinds", |record| record.message().contains("AWSManagedMachinePool"));
    eks.resume(Kind::MachinePool);
    eks.wait_gone();
    assert!(operator.exit().is_none());
}

#[test]
fn an_object_that_cannot_be_parsed_stops_only_its_own_cluster() {
    let world = World::private(Crds { schemaless: true, ..Crds::default() });
    let broken = [
        Blueprint::new("bad-cluster").patch_cluster(json!({"spec": {"paused": "perhaps"}})),
        Blueprint::new("bad-owner").patch_owner(json!({"spec": {"network": {"vpc": {"id": 7}}}})),
    ]
    .map(|blueprint| world.blocked(blueprint.bare()));
    world.referee.must_survive(broken.iter().map(|(_, endpoint)| endpoint));
    world.operator(&[]);
    for (cluster, _) in &broken {
        cluster.delete();
        cluster.wait_phase("NeedsAttention");
    }
    world.tear_down(&world.blocked("sound").0);

    let (cluster, endpoint) = &broken[0];
    world.referee.may_go([endpoint]);
    cluster.pause(false);
    cluster.wait_gone();
}

/// Tears `served` down, and checks that the operator did nothing for `other`, which was stuck all along.
#[track_caller]
fn assert_serves_only(world: &World, served: Blueprint, other: Blueprint, flags: &[&str]) {
    let (served, _) = world.blocked(served.bare());
    let (other, endpoint) = world.blocked(other.bare());
    world.referee.must_survive([&endpoint]);
    other.delete();
    other.wait_stuck();
    world.operator(flags);
    world.tear_down(&served);
    assert!(other.record().is_none());
    assert!(world.aws.calls().iter().all(|call| !call.ids.contains(&other.vpc)));
}

#[test]
fn namespace_leaves_clusters_elsewhere_alone() {
    let world = World::new();
    let other = Blueprint::new("other").namespace(&sandbox::unique("elsewhere"));
    assert_serves_only(&world, "served".into(), other, &["--namespace", &world.namespace]);
}

#[test]
fn watch_filter_leaves_clusters_with_another_label_alone() {
    let labelled = |name: &str| Blueprint::new(name).label(names::WATCH_FILTER_LABEL, name);
    assert_serves_only(&World::new(), labelled("blue"), labelled("green"), &["--watch-filter", "blue"]);
}
