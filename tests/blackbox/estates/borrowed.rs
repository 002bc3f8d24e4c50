//! VPCs that are not the cluster's own, and the annotations that widen or narrow what is ours.

use sandbox::aws::ACCOUNT;

use super::*;

#[test]
fn b1_in_a_borrowed_vpc_only_the_marked_endpoint_goes_and_only_after_capa() {
    let world = World::new();
    let cluster = world.cluster(Blueprint::new("a").bare().borrowed().private());
    let attachment = cluster.attachment.clone().unwrap();
    let shared = world.aws.add(new::endpoint(&cluster.subnet, "sts").tag(names::kubernetes_tag("a"), "shared"));
    let marked = world.aws.add(cluster.mark(new::endpoint(&cluster.subnet, "ecr.api")));
    world.referee.must_survive([&attachment, &shared]);
    cluster.stall(Kind::AWSCluster);

    let operator = begin(&world, &cluster, &[]);
    cluster.wait_record("has passed gate 3", |record| record.condition("InstancesTerminated")["status"] == "True");
    // CAPA is at its network stage, but nothing here is in its way.
    reach_network_stage(&world, &cluster.owner());
    world.assert_no_change_for_a_while();

    cluster.resume(Kind::AWSCluster);
    Receipt::wait(&operator, &cluster).assert_left([&attachment, &shared]);
    assert_eq!(world.changed(), [marked]);
}

#[test]
fn b2_in_a_vpc_shared_through_ram_only_our_own_marked_interfaces_and_groups_go() {
    let world = World::new();
    let aws = &world.aws;
    // Even CAPA's tag does not make another account's VPC ours.
    let vpc = aws.add(new::vpc().account(OTHER_ACCOUNT).shared_with(ACCOUNT).tag(names::capa_tag("a"), "owned"));
    let subnet = aws.add(new::subnet(&vpc));
    let cluster = world.cluster(Blueprint::new("a").in_vpc(&vpc));
    let group = aws.add(new::security_group(&vpc, "pods").account(ACCOUNT).tag("elbv2.k8s.aws/cluster", "a"));
    let interface = aws.add(cluster.mark(new::interface(&subnet).account(ACCOUNT).group(&group)));
    world.referee.must_survive([
        aws.add(new::interface(&subnet).account(ACCOUNT)),
        aws.add(cluster.mark(new::interface(&subnet))),
        aws.add(cluster.mark(new::endpoint(&subnet, "sts"))),
        aws.add(new::attachment(&subnet, &aws.add(new::transit_gateway().account(OTHER_ACCOUNT)))),
    ]);

    finish(&world, &cluster, &[]);
    assert_eq!(world.changed(), [interface, group]);
}

#[test]
fn b10_two_hundred_anonymous_interfaces_all_go_from_an_owned_vpc() {
    let world = World::new();
    world.aws.configure(|settings| settings.page_size = 30);
    let cluster = world.cluster("a");
    let interfaces: Vec<_> = (0..200).map(|_| world.aws.add(new::interface(&cluster.subnet))).collect();

    assert_eq!(finish(&world, &cluster, &[]).0["removedCount"], 200);
    world.assert_gone(interfaces.iter().chain([&cluster.vpc]));
}

#[test]
fn b10_in_a_borrowed_vpc_anonymous_interfaces_go_only_if_all_their_groups_are_marked() {
    let world = World::new();
    let cluster = world.cluster(Blueprint::new("a").borrowed());
    let foreign = world.aws.add(new::security_group(&cluster.vpc, "database"));
    let marked = world.aws.add(new::security_group(&cluster.vpc, "pods").tag("io.cilium/cluster-name", "a"));
    let add = |count: usize, groups: &[&str]| -> Vec<_> {
        let interface = groups.iter().fold(new::interface(&cluster.subnet), |interface, group| interface.group(group));
        (0..count).map(|_| world.aws.add(interface.clone())).collect()
    };
    let ours = [add(85, &[&cluster.node_group]), add(85, &[&cluster.node_group, &marked])].concat();
    let theirs = [add(10, &[]), add(10, &[&foreign]), add(10, &[&marked, &foreign])].concat();
    world.referee.must_survive(theirs.iter().chain([&foreign, &marked]));

    finish(&world, &cluster, &[]).assert_left([&marked]);
    world.assert_gone(ours);
}

#[test]
fn each_tag_that_names_the_cluster_marks_and_a_near_miss_does_not() {
    let world = World::new();
    let cluster = world.cluster(Blueprint::new("a").eks().borrowed());
    let eks = cluster.cloud_name.as_str();
    let add = |(key, value): (String, &str)| world.aws.add(new::interface(&cluster.subnet).tag(key, value));
    let by_key = [names::capa_tag("a"), names::capa_tag(eks), names::kubernetes_tag(eks)].map(|key| (key, "owned"));
    let by_value = [
        "aws:eks:cluster-name",
        "eks:cluster-name",
        "eks:eks-cluster-name",
        "elbv2.k8s.aws/cluster",
        "cluster.k8s.amazonaws.com/name",
        "io.cilium/cluster-name",
    ];
    let ours: Vec<_> = by_key.into_iter().chain(by_value.map(|key| (key.into(), eks))).map(add).collect();
    let near_misses = [
        (names::kubernetes_tag("a"), "owned"),
        (names::kubernetes_tag(&format!("{eks}2")), "owned"),
        (names::capa_tag("a"), "shared"),
        ("eks:cluster-name".into(), "a"),
    ];
    world.referee.must_survive(near_misses.map(add));

    finish(&world, &cluster, &[]);
    world.assert_gone(ours);
}

#[test]
fn also_remove_marks_ids_in_the_vpc_and_never_one_outside_it() {
    let world = World::new();
    let cluster = world.cluster(Blueprint::new("a").borrowed().private());
    let attachment = cluster.attachment.clone().unwrap();
    let endpoint = world.aws.add(new::endpoint(&cluster.subnet, "sts"));
    let elsewhere = world.aws.add(new::gateway_endpoint(&world.aws.add(new::vpc()), "s3"));
    // A listed attachment goes in spite of a tenant.
    world.referee.must_survive([&elsewhere, &world.aws.add(new::instance(&cluster.subnet))]);
    cluster.annotate(names::ALSO_REMOVE, format!(" {};\n{endpoint}, {elsewhere}", attachment.to_uppercase()).as_str());

    finish(&world, &cluster, &["--allow", "named-resources"]);
    world.assert_gone([attachment, endpoint]);
}

#[test]
fn also_remove_does_nothing_unless_the_operator_allows_it() {
    let world = World::new();
    let (cluster, endpoint) = world.blocked(Blueprint::new("a").borrowed());
    cluster.annotate(names::ALSO_REMOVE, endpoint.as_str());
    world.referee.must_survive([&endpoint]);

    let _operator = world.operator(&["--allow", "instances,prefix-lists"]);
    assert_mentions(cluster.wait_phase("NeedsAttention").message(), "named-resources");
    cluster.delete();
    wait::until("CAPA has finished", || !world.aws.exists(&cluster.node_group));
    world.assert_no_change_for_a_while();
}

#[test]
fn keep_wins_over_marks_and_also_remove_and_what_it_pins_holds_nothing_back() {
    let world = World::new();
    let aws = &world.aws;
    let cluster = world.cluster(Blueprint::new("a").borrowed());
    let pinned = aws.add(new::security_group(&cluster.vpc, "endpoints").tag("elbv2.k8s.aws/cluster", "a"));
    let by_tag = aws.add(cluster.mark(new::endpoint(&cluster.subnet, "sts")).group(&pinned).tag(names::KEEP, ""));
    let by_id = aws.add(new::endpoint(&cluster.subnet, "ecr.api"));
    let by_kind = aws.add(cluster.mark(new::interface(&cluster.subnet)));
    let not_kept = aws.add(cluster.mark(new::endpoint(&cluster.subnet, "ecr.dkr")));
    cluster.annotate(names::ALSO_REMOVE, by_id.as_str());
    cluster.annotate(names::KEEP, by_id.as_str());
    cluster.annotate_owner(names::KEEP, "Network-Interfaces");

    finish(&world, &cluster, &["--allow", "named-resources"]).assert_left([&pinned, &by_tag, &by_id, &by_kind]);
    assert_eq!(world.changed(), [not_kept]);
}

#[test]
fn groups_that_name_each_other_go_and_a_group_that_is_left_is_never_edited() {
    let world = World::new();
    let aws = &world.aws;
    let cluster = world.cluster(Blueprint::new("a").borrowed());
    let marked = |name| new::security_group(&cluster.vpc, name).tag("elbv2.k8s.aws/cluster", "a");
    let first = aws.add(marked("first").ingress_from("10.0.0.0/8"));
    let second = aws.add(marked("second").ingress_from(&first));
    aws.edit(&first, |group| *group = group.clone().egress_to(&second).ingress_from(&first));
    let named = aws.add(marked("named"));
    let foreign = aws.add(new::security_group(&cluster.vpc, "database").ingress_from(&named));
    world.referee.must_survive([&named, &foreign]);

    finish(&world, &cluster, &[]).assert_left([&named]);
    world.assert_gone([first, second]);
}
