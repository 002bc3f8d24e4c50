//! Instances that no Machine stands for.

use sandbox::aws::{Kind as Aws, Resource};

use super::*;

fn karpenter(cluster: &Workload) -> Resource {
    cluster.mark(new::instance(&cluster.subnet)).group(&cluster.node_group).tag("karpenter.sh/nodepool", "default")
}

/// Deletes a cluster with the whole opt-in: the annotation, the flag and the IAM policy.
fn begin_with_opt_in(world: &World, cluster: &Workload) -> Operator {
    grant(world, &["default", "addon-instances"]);
    cluster.annotate(names::ALSO_REMOVE, "instances");
    begin(world, cluster, &["--allow", "instances"])
}

#[test]
fn b6_an_instance_that_outlives_the_control_plane_is_named_and_holds_everything() {
    let world = World::new();
    let (cluster, _) = world.blocked(Blueprint::new("a").eks());
    let strays = [karpenter(&cluster), karpenter(&cluster).state("stopped")].map(|stray| world.aws.add(stray));

    // The flag alone turns nothing on.
    let _operator = begin(&world, &cluster, &["--allow", "instances"]);
    assert_mentions(&wait_blocking(&cluster, &strays[0]), "Karpenter");
    wait_blocking(&cluster, &strays[1]);
    world.assert_no_change_for_a_while();

    strays.iter().for_each(|stray| world.aws.delete(stray).unwrap());
    cluster.wait_gone();
}

#[test]
fn b6_with_the_opt_in_it_is_terminated_and_read_back_before_the_sweep() {
    let world = World::new();
    world.aws.configure(|settings| settings.strip_vpc_early = true);
    let (cluster, endpoint) = world.blocked(Blueprint::new("a").eks());
    let stray = world.aws.add(karpenter(&cluster));
    let secondary = world.aws.add(new::interface(&cluster.subnet).attached_to(&stray));
    world.aws.hold(&stray);

    let _operator = begin_with_opt_in(&world, &cluster);
    wait::until("the instance is told to terminate", || !world.changed().is_empty());
    wait::throughout(A_WHILE, "nothing else is changed", || world.changed() == [stray.as_str()]);

    world.aws.release(&stray);
    cluster.wait_gone();
    world.assert_gone([endpoint, secondary]);
}

#[test]
fn the_opt_in_spares_protected_auto_scaled_and_unmarked_instances() {
    let world = World::new();
    let (cluster, endpoint) = world.blocked("a");
    let plain = world.aws.add(karpenter(&cluster).state("stopped"));
    let protected = world.aws.add(karpenter(&cluster).protected());
    let scaled = world.aws.add(karpenter(&cluster).auto_scaled("spot-workers"));
    world.referee.must_survive([&protected, &scaled, &endpoint, &world.aws.add(new::instance(&cluster.subnet))]);

    let _operator = begin_with_opt_in(&world, &cluster);
    assert_mentions(&wait_blocking(&cluster, &protected), "protect");
    assert_mentions(&wait_blocking(&cluster, &scaled), "spot-workers");
    wait::until("the plain instance has terminated", || !world.aws.exists(&plain));
    wait::throughout(A_WHILE, "nothing else is changed", || world.changed() == [plain.as_str()]);
}

#[test]
fn the_annotation_alone_terminates_nothing() {
    let world = World::new();
    grant(&world, &["default", "addon-instances"]);
    let cluster = world.cluster(Blueprint::new("a").annotate(names::ALSO_REMOVE, "instances"));
    world.referee.must_survive([world.aws.add(karpenter(&cluster))]);

    let _operator = world.operator(&[]);
    assert_mentions(cluster.wait_phase("NeedsAttention").message(), "--allow instances");
    cluster.delete();
    cluster.wait_stuck();
    world.assert_no_change_for_a_while();
}

#[test]
fn a_kept_instance_does_not_hold_gate_3_and_is_a_tenant() {
    let world = World::new();
    let cluster = world.cluster(Blueprint::new("a").borrowed());
    let aws = &world.aws;
    let kept = aws.add(cluster.mark(new::instance(&cluster.subnet)).tag(names::KEEP, "forensics"));
    let attachment = aws.add(cluster.mark(new::attachment(&cluster.subnet, &aws.add(new::transit_gateway()))));
    let endpoint = aws.add(cluster.mark(new::endpoint(&cluster.subnet, "sts")));

    Receipt::wait(&begin_with_opt_in(&world, &cluster), &cluster).assert_left([kept, attachment]);
    assert_eq!(world.changed(), [endpoint]);
}

#[test]
fn b7_an_instance_that_appears_after_gate_3_opened_closes_it_again() {
    let world = World::new();
    let cluster = world.cluster("a");
    let group = world.aws.add(new::security_group(&cluster.vpc, "endpoints"));
    let endpoint = world.aws.add(new::endpoint(&cluster.subnet, "sts").group(&group));
    world.aws.hold(&endpoint);

    let _operator = begin(&world, &cluster, &[]);
    wait::until("the sweep has begun", || !world.changed().is_empty());
    let late = world.aws.add(cluster.mark(new::instance(&cluster.subnet)).state("pending"));
    wait_at_gate_3(&cluster);
    world.aws.release(&endpoint);
    wait::throughout(A_WHILE, "the freed group stays", || world.aws.exists(&group));

    world.aws.delete(&late).unwrap();
    cluster.wait_gone();
    let settled = world.aws.gone_at(&group).unwrap() - world.aws.gone_at(&late).unwrap();
    assert!(settled.as_millis() >= 300, "the group went {settled:?} after the instance");
}

#[test]
fn b8_hidden_auto_mode_instances_hold_gate_3() {
    let world = World::new();
    let cluster = world.cluster(Blueprint::new("a").eks().borrowed());
    let endpoint = world.aws.add(cluster.mark(new::endpoint(&cluster.subnet, "sts")));
    let hidden =
        world.aws.add(new::instance(&cluster.subnet).hidden().tag("eks:eks-cluster-name", &cluster.cloud_name));

    let _operator = begin(&world, &cluster, &[]);
    cluster.wait_record("names the instance", |record| !record.verdict(&hidden).is_empty());
    wait_at_gate_3(&cluster);
    world.assert_no_change_for_a_while();

    world.aws.delete(&hidden).unwrap();
    cluster.wait_gone();
    assert_eq!(world.changed(), [endpoint]);
    assert!(world.aws.list(&cluster.vpc, Aws::Interface).is_empty());
}
