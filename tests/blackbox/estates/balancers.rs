//! Load balancers that the cloud provider or the AWS Load Balancer Controller left behind.

use sandbox::aws::{Kind as Aws, Resource};

use super::*;

/// A load balancer, its target group and its security group, as the AWS Load Balancer Controller tags them.
fn ingress(world: &World, cluster: &Workload, flavor: &str, change: fn(Resource) -> Resource) -> [String; 3] {
    let add = |resource: Resource| world.aws.add(resource.tag("elbv2.k8s.aws/cluster", &cluster.cloud_name));
    let name = sandbox::unique("k8s-web");
    let group = add(new::security_group(&cluster.vpc, &name));
    let balancer = add(change(new::balancer(&cluster.subnet, flavor, &name).group(&group).public()));
    let targets = add(new::target_group(&cluster.vpc, &name).link(&balancer));
    [balancer, targets, group]
}

#[test]
fn b3_network_and_application_balancers_go_before_their_target_groups_and_security_groups() {
    let world = World::new();
    let cluster = world.cluster(Blueprint::new("a").eks());
    let ingresses = ["network", "application"].map(|flavor| ingress(&world, &cluster, flavor, |it| it));

    finish(&world, &cluster, &[]);
    for [balancer, targets, group] in &ingresses {
        assert_order(&world, &[balancer, targets]);
        assert_order(&world, &[balancer, group]);
    }
    world.assert_gone(ingresses.as_flattened().iter().chain([&cluster.vpc]));
    assert_eq!(world.aws.changes().iter().find_map(|call| call.error), None);
}

#[test]
fn b3_a_protected_balancer_stays_and_is_named_until_a_person_lifts_the_protection() {
    let world = World::new();
    let cluster = world.cluster("a");
    let all @ [balancer, ..] = &ingress(&world, &cluster, "network", Resource::protected);
    world.referee.must_survive(all);

    let _operator = begin(&world, &cluster, &[]);
    assert_mentions(&wait_blocking(&cluster, balancer), "protect");
    world.assert_no_change_for_a_while();

    world.referee.may_go(all);
    world.aws.edit(balancer, |balancer| balancer.protected = false);
    cluster.wait_gone();
    world.assert_gone(all);
}

#[test]
fn b3_balancers_stay_and_are_named_when_capas_collector_is_turned_off() {
    let world = World::new();
    let cluster = world.cluster(Blueprint::new("a").annotate_owner(names::EXTERNAL_RESOURCE_GC, "false"));
    let all = ingress(&world, &cluster, "network", |it| it);
    world.referee.must_survive(&all);

    let _operator = begin(&world, &cluster, &[]);
    assert_mentions(&wait_blocking(&cluster, &all[0]), "external-resource-gc");
    world.assert_no_change_for_a_while();
}

#[test]
fn b4_the_interfaces_of_a_deleted_balancer_are_waited_for_with_ever_slower_polls() {
    let world = World::new();
    let cluster = world.cluster(Blueprint::new("a").bare());
    let [balancer, _, group] = ingress(&world, &cluster, "network", |it| it);
    let interface = world.aws.list(&cluster.vpc, Aws::Interface).remove(0).id;
    world.aws.hold(&balancer);
    world.referee.must_survive([&interface, &group]);

    let _operator = begin(&world, &cluster, &["--max-poll", "2s"]);
    wait::until("the balancer is gone", || !world.aws.exists(&balancer));
    let record = cluster.wait_record("waits for the interface", |record| {
        record.phase() == "Waiting" && record.verdict(&interface) == "Waiting"
    });
    assert_eq!(record.resource(&interface)["clearsByItself"], true);
    wait::until("the looks are a second apart", || {
        let looks = calls_of(&world, "ec2:DescribeNetworkInterfaces");
        let after_delete = |look: &Call| Some(look.at) > world.aws.gone_at(&balancer);
        looks.windows(2).any(|pair| after_delete(&pair[0]) && (pair[1].at - pair[0].at).as_secs() >= 1)
    });

    world.referee.may_go([&group]);
    world.aws.release(&balancer);
    cluster.wait_gone();
}

#[test]
fn lingering_balancer_interfaces_delay_the_release_in_a_borrowed_vpc_too() {
    let world = World::new();
    let cluster = world.cluster(Blueprint::new("a").bare().borrowed());
    let balancer = world.aws.add(cluster.mark(new::balancer(&cluster.subnet, "network", "web")));
    world.aws.hold(&balancer);

    let _operator = begin(&world, &cluster, &[]);
    wait::until("the balancer is gone", || !world.aws.exists(&balancer));
    wait::throughout(A_WHILE, "the Cluster is held", || cluster.holds().contains(&Kind::Cluster));
    world.aws.release(&balancer);
    cluster.wait_gone();
}

#[test]
fn marked_classic_balancers_go_from_among_many_that_are_not_ours() {
    let world = World::new();
    world.aws.configure(|settings| settings.page_size = 10);
    let cluster = world.cluster(Blueprint::new("a").borrowed());
    let classic = |name: &str| new::balancer(&cluster.subnet, "classic", &sandbox::unique(name));
    let ours = [(); 3].map(|()| world.aws.add(cluster.mark(classic("ours"))));
    // More than one DescribeTags call takes.
    world.referee.must_survive([(); 25].map(|()| world.aws.add(classic("theirs"))));
    world.referee.must_survive([world.aws.add(new::target_group(&cluster.vpc, "theirs"))]);

    finish(&world, &cluster, &[]);
    world.assert_gone(ours);
}

#[test]
fn an_unmarked_balancer_is_a_tenant_even_of_an_owned_vpc() {
    let world = World::new();
    let (cluster, endpoint) = world.blocked("a");
    let balancer = world.aws.add(new::balancer(&cluster.subnet, "application", "billing"));
    world.referee.must_survive([&endpoint, &balancer]);

    let _operator = begin(&world, &cluster, &[]);
    wait_blocking(&cluster, &balancer);
    world.assert_no_change_for_a_while();
    let asked = calls_of(&world, "elasticloadbalancing:DescribeLoadBalancerAttributes");
    assert!(asked.iter().all(|call| !call.ids.contains(&balancer)), "a call was spent on its protection");
}

#[test]
fn a_balancer_with_no_tag_goes_when_its_arn_is_listed() {
    let world = World::new();
    let cluster = world.cluster(Blueprint::new("a").borrowed());
    let balancer = world.aws.add(new::balancer(&cluster.subnet, "application", "legacy"));
    cluster.annotate_owner(names::ALSO_REMOVE, balancer.as_str());

    finish(&world, &cluster, &["--allow", "named-resources"]);
    assert_eq!(world.changed(), [balancer]);
}

#[test]
fn an_endpoint_service_that_pins_a_balancer_is_named() {
    let world = World::new();
    let cluster = world.cluster("a");
    let [balancer, ..] = ingress(&world, &cluster, "network", |it| it);
    let service = world.aws.add(new::endpoint_service(&balancer));

    let _operator = begin(&world, &cluster, &[]);
    wait_blocking(&cluster, &service);
    world.aws.delete(&service).unwrap();
    cluster.wait_gone();
}
