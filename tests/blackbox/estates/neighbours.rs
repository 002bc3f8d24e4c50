//! Several Clusters in one VPC, and several with one name.

use super::*;

/// A cluster in a VPC that exists already, with one marked endpoint.
fn lodger(world: &World, blueprint: Blueprint, vpc: &str) -> (Workload, String) {
    let cluster = world.cluster(blueprint.in_vpc(vpc));
    let endpoint = world.aws.add(cluster.mark(new::endpoint(&cluster.subnet, "sts")));
    (cluster, endpoint)
}

#[test]
fn b13_two_clusters_in_one_vpc_both_finish_and_nothing_goes_while_either_has_an_instance() {
    let world = World::new();
    let (host, untagged) = world.blocked(Blueprint::new("host").private());
    let (guest, marked) = lodger(&world, Blueprint::new("guest"), &host.vpc);
    let slow = guest.worker_instance.clone().unwrap();
    world.aws.hold(&slow);

    let _operator = begin(&world, &host, &[]);
    guest.wait_held();
    guest.delete();
    host.wait_stuck();
    world.assert_no_change_for_a_while();

    world.aws.release(&slow);
    host.wait_gone();
    guest.wait_gone();
    world.assert_gone([&untagged, &marked, &host.vpc]);
}

#[test]
fn a_live_cluster_in_any_namespace_is_a_tenant_even_with_no_instance() {
    let world = World::new();
    let (host, untagged) = world.blocked(Blueprint::new("host").private());
    let elsewhere = sandbox::unique("elsewhere");
    let guest = world.cluster(Blueprint::new("guest").bare().namespace(&elsewhere).in_vpc(&host.vpc));
    let marked = world.aws.add(host.mark(new::endpoint(&host.subnet, "sts")));
    let plumbing = [&untagged, host.attachment.as_ref().unwrap(), &guest.node_group];
    world.referee.must_survive(plumbing);

    let _operator = begin(&world, &host, &[]);
    wait::until("the marked endpoint is gone", || !world.aws.exists(&marked));
    let record = host.wait_phase("NeedsAttention");
    assert_mentions(&record["status"].to_string(), &format!("{elsewhere}/guest"));

    world.referee.may_go(plumbing);
    guest.delete();
    host.wait_gone();
}

#[test]
fn also_remove_does_not_apply_while_another_cluster_shares_the_vpc() {
    let world = World::new();
    let (leaving, listed) = world.blocked(Blueprint::new("leaving").borrowed());
    let (_staying, theirs) = lodger(&world, Blueprint::new("staying"), &leaving.vpc);
    leaving.annotate(names::ALSO_REMOVE, format!("{listed},{theirs}").as_str());
    world.referee.must_survive([&listed, &theirs]);

    finish(&world, &leaving, &["--allow", "named-resources"]).assert_left([listed]);
}

#[test]
fn a_namesake_in_the_same_vpc_makes_tags_worthless_for_removal_but_they_still_hold_gate_3() {
    let world = World::new();
    let leaving = world.cluster(Blueprint::new("a").bare().borrowed().annotate(names::ALSO_REMOVE, "instances"));
    let namesake = Blueprint::new("a").bare().namespace(&sandbox::unique("elsewhere"));
    let (staying, endpoint) = lodger(&world, namesake, &leaving.vpc);
    let instance = world.aws.add(staying.mark(new::instance(&staying.subnet)));
    world.referee.must_survive([&endpoint, &instance]);
    grant(&world, &["default", "addon-instances"]);

    let operator = begin(&world, &leaving, &["--allow", "instances"]);
    wait_at_gate_3(&leaving);
    world.assert_no_change_for_a_while();

    world.aws.delete(&instance).unwrap();
    Receipt::wait(&operator, &leaving).assert_left([endpoint]);
}

#[test]
fn a_namesake_in_another_vpc_is_neither_touched_nor_waited_for() {
    let world = World::new();
    let (leaving, endpoint) = world.blocked("a");
    let staying = world.cluster(Blueprint::new("a").namespace(&sandbox::unique("elsewhere")));
    world.referee.must_survive([
        world.aws.add(staying.mark(new::endpoint(&staying.subnet, "sts"))),
        world.aws.add(staying.mark(new::balancer(&staying.subnet, "classic", "ingress"))),
        world.aws.add(staying.mark(new::target_group(&staying.vpc, "ingress"))),
    ]);

    finish(&world, &leaving, &[]);
    assert_eq!(world.changed(), [endpoint]);
    world.assert_exist(&staying.worker_instance);
}
