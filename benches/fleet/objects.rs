//! A Cluster and an AWSCluster as large as those of a real three-zone cluster.

use sandbox::{Blueprint, Sandbox, Workload, names};
use serde_json::{Map, Value, json};

const CLUSTER_CONDITIONS: &str = "Available RemoteConnectionProbe InfrastructureReady ControlPlaneInitialized \
    ControlPlaneAvailable WorkersAvailable ControlPlaneMachinesReady WorkerMachinesReady ControlPlaneMachinesUpToDate \
    WorkerMachinesUpToDate RollingOut Remediating ScalingDown ScalingUp Paused Deleting";
const OWNER_CONDITIONS: &str = "Ready BastionHostReady ClusterSecurityGroupsReady InternetGatewayReady \
    LoadBalancerReady NatGatewaysReady PrincipalCredentialRetrieved PrincipalUsageAllowed RouteTablesReady \
    S3BucketCreated SubnetsReady VpcEndpointsReadyCondition VpcReady";
const GROUP_ROLES: [&str; 5] = ["apiserver-lb", "bastion", "controlplane", "lb", "node"];

/// The API server adds the managed fields.
pub fn live_cluster(sandbox: &Sandbox, name: &str) -> Workload {
    let endpoint = json!({"host": format!("{name}-apiserver-1234567890.eu-west-1.elb.amazonaws.com"), "port": 6443});
    let network = json!({"pods": {"cidrBlocks": ["100.64.0.0/12"]}, "services": {"cidrBlocks": ["172.31.0.0/16"]}});
    let cluster_spec = json!({"controlPlaneEndpoint": endpoint, "clusterNetwork": network});
    let owner_spec = json!({
        "controlPlaneEndpoint": endpoint,
        "sshKeyName": "default",
        "additionalTags": {"environment": "production", "team": "platform", "cost-center": "4711"},
        "network": {"subnets": Value::from_iter((0..6).map(|index| subnet(name, index)))},
    });
    let groups = Map::from_iter(GROUP_ROLES.map(|role| (role.into(), security_group(name, role))));
    let blueprint = Blueprint::new(name)
        .bare()
        .label("app.kubernetes.io/managed-by", "Helm")
        .label("app.kubernetes.io/instance", name)
        .label("helm.sh/chart", "workload-cluster-3.14.1")
        .patch_cluster(applied(cluster_spec))
        .patch_owner(applied(owner_spec))
        .patch_owner_status(
            json!({"conditions": conditions(OWNER_CONDITIONS), "networkStatus": {"securityGroups": groups}}),
        );

    let cluster = sandbox.cluster(blueprint);
    let status = json!({"status": {"phase": "Provisioned", "conditions": conditions(CLUSTER_CONDITIONS)}});
    sandbox.kube.try_patch(&cluster.cluster(), "/status", &status).expect("the Cluster's status was refused");
    cluster
}

/// With the copy of itself that `kubectl apply` leaves.
fn applied(spec: Value) -> Value {
    let copy = json!({"spec": spec}).to_string();
    json!({"metadata": {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": copy}}, "spec": spec})
}

fn conditions(types: &str) -> Value {
    let condition = |name| json!({"type": name, "status": "True", "reason": name, "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"});
    types.split_whitespace().map(condition).collect()
}

fn tags(cluster: &str, name: &str, role: &str) -> Value {
    json!({
        "Name": name, names::capa_tag(cluster): "owned", names::kubernetes_tag(cluster): "owned", names::ROLE_TAG: role,
        "environment": "production", "team": "platform", "cost-center": "4711",
    })
}

fn subnet(cluster: &str, index: usize) -> Value {
    let (zone, role) = (["a", "b", "c"][index / 2], ["public", "private"][index % 2]);
    let name = format!("{cluster}-subnet-{role}-eu-west-1{zone}");
    json!({
        "id": name, "resourceID": format!("subnet-{index:017}"), "routeTableId": format!("rtb-{index:017}"),
        "availabilityZone": format!("eu-west-1{zone}"), "cidrBlock": format!("10.0.{}.0/20", index * 16),
        "isPublic": role == "public", "zoneType": "availability-zone", "tags": tags(cluster, &name, role),
    })
}

fn security_group(cluster: &str, role: &str) -> Value {
    let rule = |port| {
        json!({
            "description": "Kubernetes", "protocol": "tcp", "fromPort": port, "toPort": port,
            "sourceSecurityGroupIds": ["sg-00000000000000001", "sg-00000000000000002"],
        })
    };
    let name = format!("{cluster}-{role}");
    json!({
        "id": format!("sg-{:017}", role.len()), "name": name, "tags": tags(cluster, &name, role),
        "ingressRule": ([22, 179, 2379, 6443, 10250].map(rule)),
    })
}
