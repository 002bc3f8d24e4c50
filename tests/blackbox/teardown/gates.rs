//! Each gate, closed on its own while all the others are open.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::*;

/// A cluster whose CAPA is stuck on an endpoint, so that an operator would remove it at once.
fn stuck(world: &World, name: &str) -> Workload {
    let (cluster, _) = world.blocked(Blueprint::new(name).bare());
    cluster.delete();
    cluster.wait_stuck();
    cluster
}

#[test]
fn a_pause_or_a_move_in_any_form_stops_a_teardown_until_it_is_lifted() {
    let world = World::new();
    let switches: [fn(&Workload, bool); 5] = [
        |cluster, on| cluster.pause(on),
        |cluster, on| cluster.annotate(names::PAUSED, on.then_some("")),
        |cluster, on| cluster.annotate_owner(names::PAUSED, on.then_some("false")),
        |cluster, on| cluster.annotate(names::DELETE_FOR_MOVE, on.then_some("")),
        |cluster, on| cluster.annotate_owner(names::DELETE_FOR_MOVE, on.then_some("")),
    ];
    let clusters = switches.map(|switch| (stuck(&world, &sandbox::unique("paused")), switch));
    clusters.iter().for_each(|(cluster, switch)| switch(cluster, true));
    world.operator(&[]);
    world.assert_no_change_for_a_while();

    clusters.iter().for_each(|(cluster, switch)| switch(cluster, false));
    clusters.iter().for_each(|(cluster, _)| cluster.wait_gone());
}

#[test]
fn a_pause_that_the_watches_have_not_delivered_still_stops_the_teardown() {
    let world = World::new();
    let (cluster, _) = world.blocked(Blueprint::new("lagging").bare());
    let instance = world.aws.add(cluster.mark(new::instance(&cluster.subnet)).state("shutting-down"));
    world.operator(&[]);
    cluster.wait_held();
    cluster.delete();
    cluster.wait_stuck();
    cluster.wait_between("WorkloadGone", "InstancesTerminated");

    world.proxy.hold_watches(true);
    cluster.pause(true);
    world.aws.vanish(&instance);
    world.assert_no_change_for_a_while();

    world.proxy.hold_watches(false);
    cluster.pause(false);
    cluster.wait_gone();
}

#[test]
fn deleting_only_the_network_owner_is_not_a_teardown() {
    let world = World::new();
    let (cluster, _) = world.blocked(Blueprint::new("half").bare());
    world.operator(&[]);
    cluster.wait_held();
    world.kube.delete(&cluster.owner());
    cluster.wait_stuck();
    world.assert_no_change_for_a_while();

    cluster.delete();
    cluster.wait_gone();
}

#[test]
fn any_one_workload_object_keeps_the_second_gate_closed() {
    let world = World::new();
    let cases = [
        (Kind::Machine, Blueprint::new("machine").workers(Workers::Deployment)),
        (Kind::MachineSet, Blueprint::new("set").workers(Workers::Deployment)),
        (Kind::MachineDeployment, Blueprint::new("deployment").workers(Workers::Deployment)),
        (Kind::MachinePool, Blueprint::new("pool")),
        (Kind::AWSMachine, Blueprint::new("aws-machine").workers(Workers::None)),
        (Kind::AWSMachinePool, Blueprint::new("aws-pool")),
        (Kind::AWSManagedMachinePool, Blueprint::new("managed-pool").eks()),
        (Kind::KubeadmControlPlane, Blueprint::new("control-plane")),
    ];
    let clusters = cases.map(|(kind, blueprint)| (kind, world.blocked(blueprint).0));
    world.operator(&[]);
    for (kind, cluster) in &clusters {
        cluster.wait_held();
        cluster.behave(|behaviour| behaviour.stalled = Kind::WORKLOAD.into());
        cluster.delete();
        world.kube.delete(&cluster.owner());
        // Leave that one object, no instance, and a CAPA that has finished.
        let last = cluster.get(*kind).unwrap();
        world.kube.delete(&last);
        for object in cluster.live_objects().iter().filter(|object| object.uid() != last.uid()) {
            world.kube.delete(object);
            world.kube.strip(object, |finalizer| finalizer != names::HOLD);
        }
        for id in [&cluster.worker_instance, &cluster.control_plane_instance, &cluster.eks].into_iter().flatten() {
            world.aws.vanish(id);
        }
    }
    for (_, cluster) in &clusters {
        cluster.wait_between("Intent", "WorkloadGone");
    }
    world.assert_no_change_for_a_while();

    for (kind, cluster) in &clusters {
        world.kube.strip(&cluster.get(*kind).unwrap(), |_| true);
    }
    clusters.iter().for_each(|(_, cluster)| cluster.wait_gone());
}

#[test]
fn an_eks_cluster_that_is_still_deleting_keeps_the_second_gate_closed() {
    let world = World::new();
    let (cluster, _) = world.blocked(Blueprint::new("eks").eks().bare());
    world.aws.hold(cluster.eks.as_ref().unwrap());
    world.operator(&[]);
    cluster.wait_held();
    cluster.delete();
    cluster.wait_between("Intent", "WorkloadGone");
    world.assert_no_change_for_a_while();

    world.aws.release(cluster.eks.as_ref().unwrap());
    cluster.wait_gone();
}

#[test]
fn a_stopped_instance_keeps_the_third_gate_closed_and_settle_counts_from_its_end() {
    let world = World::new();
    let (cluster, _) = world.blocked(Blueprint::new("stopped").bare());
    let instance = world.aws.add(cluster.mark(new::instance(&cluster.subnet)).state("stopped"));
    world.operator(&["--settle", "2s"]);
    cluster.wait_held();
    cluster.delete();
    cluster.wait_record("names the instance", |record| record.verdict(&instance) == "Blocking");
    world.assert_no_change_for_a_while();

    let terminated = Instant::now();
    world.aws.delete(&instance).unwrap();
    cluster.wait_gone();
    assert!(world.aws.changes()[0].at > terminated + Duration::from_secs(2));
}

#[test]
fn nothing_goes_before_capa_has_reached_its_network_stage() {
    let world = World::new();
    let (cluster, _) = world.blocked(Blueprint::new("early").bare());
    world.operator(&[]);
    cluster.wait_held();
    cluster.stall(Kind::AWSCluster);
    cluster.delete();
    cluster.wait_between("InstancesTerminated", "ProviderDone");
    world.assert_no_change_for_a_while();

    cluster.resume(Kind::AWSCluster);
    cluster.wait_gone();
}

#[test]
fn a_vpc_id_that_changes_during_a_teardown_stops_it() {
    let world = World::new();
    let (cluster, _) = world.blocked(Blueprint::new("eks").eks());
    let other = world.aws.add(new::vpc().tag(names::capa_tag("eks"), "owned"));
    world.aws.add(new::endpoint(&world.aws.add(new::subnet(&other)), "sts"));
    let point_at = |vpc: &str| world.kube.patch(&cluster.owner(), &json!({"spec": {"network": {"vpc": {"id": vpc}}}}));
    world.operator(&[]);
    cluster.wait_held();
    cluster.stall(Kind::MachinePool);
    cluster.delete();
    cluster.wait_phase("Waiting");

    point_at(&other);
    cluster.resume(Kind::MachinePool);
    cluster.wait_stuck();
    let record = cluster.wait_phase("NeedsAttention");
    assert!(record.message().contains(&other) && record.message().contains(&cluster.vpc), "{record}");
    world.assert_no_change_for_a_while();

    point_at(&cluster.vpc);
    cluster.wait_gone();
}

#[test]
fn one_write_wakes_capa_from_its_backoff() {
    let world = World::new();
    let (cluster, endpoint) = world.blocked(Blueprint::new("asleep").eks().bare());
    cluster.behave(|behaviour| (behaviour.retry, behaviour.flip) = (Duration::from_secs(1000), None));
    world.operator(&[]);
    world.tear_down(&cluster);

    let mut nudges = world.proxy.writes();
    nudges.retain(|write| {
        write.status == Some(200) && write.body["metadata"]["annotations"][names::CLEARED_AT].is_string()
    });
    assert_eq!(nudges.len(), 1);
    assert!(world.aws.gone_at(&endpoint).unwrap() < nudges[0].at);
}
