use sandbox::aws::{OPERATOR, Policy};

use super::*;

#[test]
fn only_what_is_tagged_for_no_cluster_here_is_reported() {
    let world = World::new();
    world.aws.set_policy(OPERATOR, Policy::shipped(&["read-only"]));
    let cluster = world.cluster(Blueprint::new("web").eks());
    let elsewhere = world.cluster(Blueprint::new("in-another-namespace").namespace(&sandbox::unique("other")).bare());
    let (aws, subnet) = (&world.aws, &cluster.subnet);
    aws.add(elsewhere.mark(new::interface(&elsewhere.subnet)));
    aws.add(new::vpc().tag("sigs.k8s.io/cluster-api-provider-aws/cluster/retired", "owned"));
    aws.add(new::balancer(subnet, "network", "shop").tag("elbv2.k8s.aws/cluster", "retired"));
    aws.add(new::subnet(&cluster.vpc).tag("kubernetes.io/cluster/retired", "shared"));
    aws.add(new::security_group(&cluster.vpc, "odd").tag("kubernetes.io/cluster/a\nb", "owned"));
    aws.add(cluster.mark(new::security_group(&cluster.vpc, "both")).tag("kubernetes.io/cluster/retired", "shared"));
    aws.add(new::instance(subnet).tag("kubernetes.io/cluster/retired", "owned").state("terminated"));

    let args = ["orphans", "-n", &cluster.namespace];
    assert_snapshot("orphans", &run(&world, &args, 0));
    assert_snapshot("orphans_json_data", &run(&world, &[&args[..], &["-o", "json"]].concat(), 0));
    assert_read_only(&world);
}

#[test]
fn another_region_can_be_named_and_a_failed_search_is_not_a_clean_one() {
    let world = World::new();
    let cluster = world.cluster(Blueprint::new("web").bare());
    let vpc = world.aws.add(new::vpc().region("us-west-2").tag("kubernetes.io/cluster/retired", "owned"));
    let args = ["orphans", "-n", &cluster.namespace, "--region", "us-west-2"];
    assert_eq!(json(&world, &args, 0)["items"][0]["resources"][0]["id"], vpc);

    world.aws.set_policy(OPERATOR, Policy::shipped(&["read-only"]).without("ec2:DescribeTags"));
    let text = run(&world, &args, 1);
    assert!(text.starts_with("Not searched") && text.contains("ec2:DescribeTags"), "{text}");
}
