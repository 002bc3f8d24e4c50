//! What annotations and flags let a user decide.

use crate::support::*;

fn bare(name: &str) -> Blueprint {
    Blueprint::new(name).bare()
}

#[test]
fn observe_reports_what_would_go_and_holds_nothing() {
    let world = World::new();
    let (cluster, endpoint) = world.blocked(bare("observed").annotate(names::MODE, " Observe "));
    world.operator(&[]);
    cluster.delete();
    cluster.wait_record("lists the endpoint", |record| record.resource(&endpoint).is_object());
    world.assert_no_change_for_a_while();
    assert_eq!(cluster.holds(), []);

    cluster.annotate(names::MODE, "enforce");
    cluster.wait_gone();
}

#[test]
fn switching_to_observe_or_off_drops_the_holds() {
    let world = World::new();
    let cluster = world.cluster(bare("switched"));
    world.operator(&[]);
    for mode in ["observe", "OFF"] {
        cluster.annotate(names::MODE, None);
        cluster.wait_held();
        cluster.annotate(names::MODE, mode);
        cluster.wait_unheld();
    }
    cluster.wait_phase("Skipped");
}

#[test]
fn the_more_cautious_of_two_values_wins() {
    let world = World::new();
    let clusters = [
        bare("off").annotate(names::MODE, "enforce").annotate_owner(names::MODE, "off"),
        bare("observe").annotate(names::MODE, "observe").annotate_owner(names::MODE, "enforce"),
        bare("strict").annotate(names::ORDER, "unblock").annotate_owner(names::ORDER, "strict"),
    ]
    .map(|blueprint| world.blocked(blueprint).0);
    world.operator(&[]);
    clusters.iter().for_each(Workload::delete);
    assert_eq!(clusters[2].wait_phase("NeedsAttention").reason(), "StrictOrder");
    world.assert_no_change_for_a_while();
}

#[test]
fn the_default_mode_and_order_apply_only_without_an_annotation() {
    for (flag, value, key, chosen) in
        [("--default-mode", "observe", names::MODE, "enforce"), ("--default-order", "strict", names::ORDER, "unblock")]
    {
        let world = World::new();
        let (silent, kept) = world.blocked(bare("silent"));
        let (explicit, removed) = world.blocked(bare("explicit").annotate(key, chosen));
        world.operator(&[flag, value]);
        silent.delete();
        world.tear_down(&explicit);
        silent.wait_record("lists the endpoint", |record| record.resource(&kept).is_object());
        wait::throughout(A_WHILE, "only one endpoint goes", || world.changed() == [removed.as_str()]);
    }
}

#[test]
fn strict_order_sweeps_a_borrowed_vpc_once_capa_has_finished() {
    let world = World::new();
    let cluster = world.cluster(bare("guest").borrowed().annotate(names::ORDER, "strict"));
    let endpoint = world.aws.add(cluster.mark(new::endpoint(&cluster.subnet, "sts")));
    world.operator(&[]);
    world.tear_down(&cluster);
    assert_eq!(world.changed(), [endpoint]);
}

#[test]
fn keep_takes_ids_kinds_and_a_tag_and_outlives_the_network_owner() {
    let world = World::new();
    let cluster = world.cluster(bare("keeper").borrowed());
    let endpoint = || cluster.mark(new::endpoint(&cluster.subnet, "sts"));
    let [on_cluster, on_owner, unkept] = [(); 3].map(|()| world.aws.add(endpoint()));
    let tagged = world.aws.add(endpoint().tag(names::KEEP, "false"));
    let interface = world.aws.add(cluster.mark(new::interface(&cluster.subnet)));
    cluster.annotate(names::KEEP, format!(" Network-Interfaces;\n{},", on_cluster.to_uppercase()).as_str());
    cluster.annotate_owner(names::KEEP, on_owner.as_str());
    world.operator(&[]);
    world.tear_down(&cluster);
    assert_eq!(world.changed(), [unkept]);
    world.assert_exist([on_cluster, on_owner, tagged, interface]);
}

#[test]
fn a_kept_resource_that_blocks_capa_is_named() {
    let world = World::new();
    let (cluster, endpoint) = world.blocked(bare("keeper").annotate(names::KEEP, "vpc-endpoints"));
    world.operator(&[]);
    cluster.wait_held();
    cluster.delete();
    let record = cluster.wait_record("names the endpoint", |record| record.verdict(&endpoint) == "Blocking");
    assert_eq!(record.phase(), "NeedsAttention");
    assert!(record.resource(&endpoint)["nextStep"].is_string());

    cluster.annotate(names::KEEP, None);
    cluster.wait_gone();
}

#[test]
fn release_gives_up_the_holds_only_once_the_cluster_is_deleting() {
    let world = World::new();
    let cluster = world.cluster(bare("released").borrowed());
    let instance = world.aws.add(cluster.mark(new::instance(&cluster.subnet)));
    let operator = world.operator(&[]);
    cluster.wait_held();
    cluster.annotate(names::RELEASE, "the account is being closed");
    wait::throughout(A_WHILE, "a live cluster stays held", || cluster.holds().len() == 3);

    cluster.annotate(names::RELEASE, None);
    cluster.delete();
    cluster.wait_record("names the instance", |record| record.verdict(&instance) == "Blocking");
    cluster.annotate(names::RELEASE, "the account is being closed");
    cluster.wait_gone();
    assert!(world.aws.changes().is_empty());
    let receipt = operator.wait_receipt();
    assert_eq!(receipt["outcome"], "released-by-request");
    assert!(receipt["left"].to_string().contains(&instance), "{receipt}");
}

#[test]
fn read_only_changes_nothing_and_holds_nothing_whatever_annotations_say() {
    let world = World::new();
    let (cluster, endpoint) = world.blocked(bare("eager").annotate(names::MODE, "enforce"));
    world.operator(&["--read-only"]);
    cluster.wait_record("has a target", |record| record.text("/status/target/vpcID") == cluster.vpc);
    cluster.delete();
    cluster.wait_record("lists the endpoint", |record| record.resource(&endpoint).is_object());
    world.assert_no_change_for_a_while();
    assert!(world.proxy.writes().iter().all(|write| write.sets_hold() != Some(true)));
}

#[test]
fn an_annotation_that_is_not_understood_stops_changes_and_is_named() {
    let world = World::new();
    let cases = [
        (names::MODE, "enforced"),
        (names::ORDER, "fast"),
        (names::KEEP, "vpce-oops"),
        (names::ALSO_REMOVE, "everything"),
        ("teardown.cluster.x-k8s.io/kep", "vpc-endpoints"),
    ];
    let clusters =
        cases.map(|(key, value)| (key, world.blocked(bare(&sandbox::unique("typo")).annotate(key, value)).0));
    world.operator(&[]);
    for (key, cluster) in &clusters {
        cluster.delete();
        cluster.wait_stuck();
        let record = cluster.wait_phase("NeedsAttention");
        assert_eq!(record.reason(), "InvalidAnnotation");
        assert!(record.message().contains(key), "{record}");
    }
    world.assert_no_change_for_a_while();

    clusters.iter().for_each(|(key, cluster)| cluster.annotate(key, None));
    clusters.iter().for_each(|(_, cluster)| cluster.wait_gone());
}

#[test]
fn a_bad_annotation_hinders_neither_a_release_nor_a_teardown_with_nothing_to_remove() {
    let world = World::new();
    let [clean, dirty] = ["clean", "dirty"].map(|name| world.cluster(bare(name).borrowed()));
    let endpoint = world.aws.add(dirty.mark(new::endpoint(&dirty.subnet, "sts")));
    world.referee.must_survive([&endpoint]);
    world.operator(&[]);
    for cluster in [&clean, &dirty] {
        cluster.wait_held();
        cluster.annotate(names::ORDER, "fast");
        cluster.delete();
    }
    clean.wait_gone();
    wait::throughout(A_WHILE, "the other stays held", || dirty.cluster().is_held());
    dirty.annotate(names::RELEASE, "it can stay");
    dirty.wait_gone();
}
