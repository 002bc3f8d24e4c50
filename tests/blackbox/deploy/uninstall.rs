//! `helm uninstall`, with the test as the kubelet of its hook.

use serde_json::json;

use super::{
    chart::{NAME, chart},
    site::{Pod, Site},
};
use crate::support::*;

const FOREIGN: &str = "example.com/backup";

fn wait_scaled_to_zero(site: &Site, hook: &Operator) {
    wait::until("the hook scales the controller to zero", || {
        assert!(hook.exit().is_none(), "{}", hook.wait());
        site.deployment().unwrap()["spec"]["replicas"] == 0
    });
}

/// Every finalizer on the cluster's objects but ours.
fn other_finalizers(cluster: &Workload) -> Vec<(Kind, String)> {
    let objects = cluster.live_objects();
    let all =
        objects.iter().flat_map(|object| object.finalizers().into_iter().map(|name| (object.kind, name.to_owned())));
    all.filter(|(_, name)| name != names::HOLD).collect()
}

/// Uninstalls, stopping the controller's Pod when the hook asks for it.
fn uninstall(site: &Site, pod: &Pod, while_it_still_runs: impl FnOnce()) {
    let (helm, hook) = site.uninstall(|hook| {
        wait_scaled_to_zero(site, hook);
        while_it_still_runs();
        site.stop(pod);
    });
    hook.expect(0);
    helm.expect(0);
    assert!(site.deployment().is_none());
}

#[test]
fn c4_an_uninstall_leaves_no_finalizer_of_ours_and_everybody_elses() {
    let site = Site::with_chart(&[]);
    let foreign = json!({"metadata": {"finalizers": ["cluster.cluster.x-k8s.io", FOREIGN]}});
    let clusters = [
        site.cluster(Blueprint::new("a").patch_cluster(foreign)),
        site.cluster(Blueprint::new("b").eks().namespace("another")),
    ];
    let others = clusters.each_ref().map(other_finalizers);
    assert!(others[0].contains(&(Kind::Cluster, FOREIGN.into())));
    let pod = site.start_replica();
    clusters.iter().for_each(Workload::wait_held);

    // A running controller would put back whatever the hook removed.
    let revisions = || clusters.each_ref().map(|cluster| cluster.cluster().resource_version().to_owned());
    let before = revisions();
    uninstall(&site, &pod, || wait::throughout(A_WHILE, "the hook waits for the Pod", || revisions() == before));

    for (cluster, others) in clusters.iter().zip(others) {
        assert_eq!(cluster.holds(), []);
        assert_eq!(other_finalizers(cluster), others);
        assert!(cluster.record().is_some(), "the CRD was not kept");
        site.kube.strip(&cluster.cluster(), |finalizer| finalizer == FOREIGN);
        cluster.delete();
        cluster.wait_gone();
    }
    for account in [NAME, "capa-teardown-uninstall"] {
        assert!(!site.may(account, "patch clusters -A"), "{account} kept its rights");
    }
}

#[test]
fn c4_an_uninstall_is_refused_in_mid_teardown_until_it_is_forced() {
    let site = Site::with_chart(&[]);
    let (deleting, _) = site.blocked("half-gone");
    let live = site.cluster("live");
    let pod = site.start_replica();
    live.wait_held();
    deleting.wait_held();
    deleting.stall(Kind::MachinePool);
    deleting.delete();
    deleting.wait_phase("Waiting");

    let (helm, hook) = site.uninstall(|_| {});
    hook.expect(3);
    assert!(hook.to_string().contains("half-gone"), "{hook}");
    helm.expect(1);
    assert_eq!(site.deployment().unwrap()["spec"]["replicas"], 2);
    assert_eq!([deleting.holds().len(), live.holds().len()], [3, 3]);

    // The way out that docs/install.md gives.
    site.helm(&["rollback", NAME, "1"]).expect(0);
    site.helm(&["upgrade", NAME, &chart(), "--reuse-values", "--set", "uninstall.force=true"]).expect(0);
    uninstall(&site, &pod, || {});
    assert_eq!([deleting.holds(), live.holds()], [[], []]);
    assert!(site.aws.changes().is_empty());
}

#[test]
fn c4_uninstalling_a_limited_install_leaves_the_holds_of_another() {
    let site = Site::with_chart(&["--set", "settings.namespace=test,settings.watchFilter=blue"]);
    let cluster = |name, filter| Blueprint::new(name).bare().label(names::WATCH_FILTER_LABEL, filter);
    let ours = site.cluster(cluster("ours", "blue"));
    let theirs = [site.cluster(cluster("green", "green")), site.cluster(cluster("far", "blue").namespace("another"))];
    // Stopped once it has placed its holds, so that it cannot hide a wrong release by putting them back.
    let another_install = site.operator(&[]);
    theirs.iter().chain([&ours]).for_each(Workload::wait_held);
    another_install.kill();

    uninstall(&site, &site.start_replica(), || {});
    assert_eq!(ours.holds(), []);
    assert_eq!(theirs.map(|cluster| cluster.holds().len()), [3, 3]);
}
