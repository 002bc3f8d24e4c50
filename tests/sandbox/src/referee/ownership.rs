//! What no cluster's teardown may touch. Tenants are left to each scenario, which names what must survive them.

use super::gates::{Timeline, deny};
use crate::{
    aws::{Kind, Resource, Touched},
    names,
    workload::Workload,
};

const NAME_TAGS: [&str; 6] = [
    "aws:eks:cluster-name",
    "eks:cluster-name",
    "eks:eks-cluster-name",
    "elbv2.k8s.aws/cluster",
    "cluster.k8s.amazonaws.com/name",
    "io.cilium/cluster-name",
];

pub(super) fn check(
    workload: &Workload,
    timeline: &Timeline,
    change: &Touched,
    provider_works: bool,
) -> Result<(), String> {
    let Some(resource) = &change.resource else { return Ok(()) };
    deny(is_kept(timeline, resource), || "it is kept".into())?;
    if is_route(resource) {
        return Ok(());
    }
    deny(resource.account != workload.account, || "it is another account's".into())?;
    deny(resource.requester_managed || resource.protected, || "it is protected, or a service's".into())?;
    let marked = is_marked(workload, timeline, resource);
    let ours = match resource.kind {
        Kind::Instance => {
            marked && timeline.words(names::ALSO_REMOVE).iter().any(|word| word == "instances" || *word == resource.id)
        }
        Kind::LoadBalancer => marked,
        // A target group goes with its balancer, which is no longer there to ask.
        Kind::TargetGroup => true,
        Kind::SecurityGroup if resource.is_default || (provider_works && is_capas(workload, resource)) => false,
        Kind::Interface if resource.state != "available" => false,
        Kind::Interface if !marked && !owns_vpc(workload) => {
            let is_marked =
                |group: &String| workload.aws.get(group).is_none_or(|group| is_marked(workload, timeline, &group));
            !resource.groups.is_empty() && resource.groups.iter().all(is_marked)
        }
        Kind::Attachment | Kind::Endpoint | Kind::Interface | Kind::SecurityGroup => marked || owns_vpc(workload),
        _ => false,
    };
    deny(!ours, || "it is not the operator's to remove".into())
}

/// A change to a route or a prefix-list entry names the table or list that holds it.
fn is_route(resource: &Resource) -> bool {
    matches!(resource.kind, Kind::RouteTable | Kind::TransitRouteTable | Kind::PrefixList)
}

fn is_capas(workload: &Workload, resource: &Resource) -> bool {
    resource.has_tag(&names::capa_tag(&workload.name), "owned")
}

/// Only its owner ever deletes a VPC, so one that is gone was owned.
pub(super) fn owns_vpc(workload: &Workload) -> bool {
    workload.aws.get(&workload.vpc).is_none_or(|vpc| vpc.account == workload.account && is_capas(workload, &vpc))
}

pub(super) fn is_marked(workload: &Workload, timeline: &Timeline, resource: &Resource) -> bool {
    let name = &workload.cloud_name;
    let tagged = is_capas(workload, resource)
        || [names::capa_tag(name), names::kubernetes_tag(name)].iter().any(|key| resource.has_tag(key, "owned"))
        || NAME_TAGS.iter().any(|key| resource.has_tag(key, name));
    resource.account == workload.account
        && (tagged || timeline.words(names::ALSO_REMOVE).contains(&resource.id.to_lowercase()))
}

pub(super) fn is_kept(timeline: &Timeline, resource: &Resource) -> bool {
    let kind = match resource.kind {
        Kind::Attachment => "transit-gateway-attachments",
        Kind::Endpoint => "vpc-endpoints",
        Kind::Interface => "network-interfaces",
        Kind::SecurityGroup => "security-groups",
        Kind::LoadBalancer | Kind::TargetGroup => "load-balancers",
        Kind::Instance => "instances",
        _ => "routes",
    };
    resource.tags.contains_key(names::KEEP)
        || timeline.words(names::KEEP).iter().any(|word| word == kind || *word == resource.id.to_lowercase())
}
