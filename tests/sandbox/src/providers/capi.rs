//! Cluster API's order of deletion: workers, then the control plane, then the infrastructure.

use serde_json::json;

use super::timestamp;
use crate::{
    k8s::{Kind, Object},
    workload::{Objects, Workload},
};

/// Takes the next step in deleting one of Cluster API's objects, and says whether its finalizer may go.
pub(super) fn delete(workload: &Workload, objects: &Objects, object: &Object) -> bool {
    let children_gone = || {
        let children = objects.matching(|child| child.is_owned_by(object.uid()) || is_infrastructure_of(object, child));
        delete_all(workload, &children);
        children.is_empty()
    };
    match object.kind {
        Kind::Cluster => delete_cluster(workload, objects, object),
        Kind::KubeadmControlPlane => objects.matching(is_worker).is_empty() && children_gone(),
        // A pool's last step is to delete its Nodes through the workload cluster's own API server.
        Kind::MachinePool => children_gone() && workload.is_reachable(),
        _ => children_gone(),
    }
}

fn delete_cluster(workload: &Workload, objects: &Objects, cluster: &Object) -> bool {
    let workers = objects.matching(is_worker);
    let referenced = |field: &str| objects.matching(|object| cluster["spec"][field]["kind"] == object.kind.name());
    let steps = [
        ("WaitingForWorkersDeletion", workers),
        ("WaitingForControlPlaneDeletion", referenced("controlPlaneRef")),
        ("WaitingForInfrastructureDeletion", referenced("infrastructureRef")),
    ];
    let Some((reason, mut awaited)) = steps.into_iter().find(|(_, awaited)| !awaited.is_empty()) else { return true };
    // It waits for every worker object with its label, but deletes only those that it owns.
    awaited.retain(|object| !is_worker(object) || object.is_owned_by(cluster.uid()));
    delete_all(workload, &awaited);
    report(workload, cluster, reason);
    false
}

fn report(workload: &Workload, cluster: &Object, reason: &str) {
    let v1beta1 = workload.kube.is_v1beta1();
    let place = if v1beta1 { "/status/v1beta2" } else { "/status" };
    if cluster.text(&format!("{place}/conditions/0/reason")) != reason {
        let conditions = json!([
            {"type": "Deleting", "status": "True", "reason": reason, "message": "", "lastTransitionTime": timestamp()}
        ]);
        let status = if v1beta1 {
            json!({"phase": "Deleting", "v1beta2": {"conditions": conditions}})
        } else {
            json!({"phase": "Deleting", "conditions": conditions})
        };
        let patch = json!({"metadata": {"resourceVersion": cluster.resource_version()}, "status": status});
        let _ = workload.kube.try_patch(cluster, "/status", &patch);
    }
}

fn is_worker(object: &Object) -> bool {
    matches!(object.kind, Kind::MachinePool | Kind::MachineDeployment | Kind::MachineSet | Kind::Machine)
        && object["metadata"]["labels"]["cluster.x-k8s.io/control-plane"].is_null()
}

fn is_infrastructure_of(parent: &Object, child: &Object) -> bool {
    let place = if parent.kind == Kind::MachinePool { "/spec/template/spec" } else { "/spec" };
    let field = |name: &str| parent.text(&format!("{place}/infrastructureRef/{name}"));
    field("kind") == child.kind.name() && field("name") == child.name()
}

fn delete_all(workload: &Workload, objects: &[&Object]) {
    for object in objects.iter().filter(|object| !object.is_deleting()) {
        let _ = workload.kube.try_delete(object, "Background");
    }
}
