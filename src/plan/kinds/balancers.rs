//! Load balancers and their target groups. Only marked ones go, even in an owned VPC.

use crate::{
    model::{
        change::Change,
        cloud::{Balancer, Common, Interface, Network, TargetGroup},
        names,
        status::{Kind, Progress},
    },
    plan::{
        finding::{Fate, Finding},
        scope::Scope,
    },
};

const MAX_REMEMBERED: usize = 500;

/// The balancer that an interface serves, spelled as the end of its ARN.
pub fn named_by(interface: &Interface) -> Option<&str> {
    interface.description.strip_prefix("ELB ")
}

pub fn judge(scope: &Scope, network: &Network, progress: &mut Progress) -> Vec<Finding> {
    let mut found: Vec<Finding> =
        network.balancers.iter().map(|balancer| judge_balancer(scope, network, balancer)).collect();
    let groups: Vec<Finding> = network.target_groups.iter().map(|group| judge_group(scope, group, &found)).collect();
    found.extend(groups);
    for ours in found.iter().filter(|finding| finding.holds_release()) {
        if progress.balancers.len() < MAX_REMEMBERED {
            progress.balancers.insert(ours.id.clone());
        }
    }
    found
}

fn judge_balancer(scope: &Scope, network: &Network, balancer: &Balancer) -> Finding {
    let common = &balancer.common;
    let change = if balancer.classic { Change::DeleteClassicBalancer } else { Change::DeleteBalancer };
    let mark = scope.mark(common);
    let tenant = mark.is_none();
    let mut found = Finding { tenant, ..scope.claim_marked(Kind::Balancers, common, mark, Fate::remove(change)) };
    let served = ["kubernetes.io/service-name", "service.k8s.aws/stack", "ingress.k8s.aws/stack"]
        .iter()
        .find_map(|key| common.tags.get(*key));
    found.owner = served.map(|name| format!("Service or Ingress {name}")).or(found.owner);
    found.groups.clone_from(&balancer.groups);
    found.on_provider = scope.is_providers(&common.tags)
        || (scope.is_collected(&common.tags) && common.tags.contains_key("kubernetes.io/service-name"));

    let service = network.endpoint_services.iter().flatten().find(|service| service.balancers.contains(&common.id));
    if !found.is_going() {
        return found;
    } else if balancer.protected {
        found.leave("deletion protection is on", "Turn its deletion protection off, and it goes.");
    } else if let Some(service) = service {
        found.leave(
            &format!("endpoint service {} uses it", service.id),
            format!("It goes after endpoint service {}.", service.id),
        );
    } else {
        defer_to_provider(scope, common, &mut found);
    }
    found
}

fn defer_to_provider(scope: &Scope, resource: &Common, found: &mut Finding) {
    if found.is_going() && scope.is_providers(&resource.tags) && !scope.provider_at_network {
        found.on_provider = true;
        found.becomes(Fate::Clearing { ours: true }, "Wait: CAPA deletes its own before the network.");
    } else if !scope.settings.collector && found.is_going() {
        found.leave(
            "external-resource-gc is false",
            format!("Delete it yourself, or remove the annotation {}.", names::COLLECTOR),
        );
    }
}

fn judge_group(scope: &Scope, group: &TargetGroup, balancers: &[Finding]) -> Finding {
    let common = &group.common;
    let users: Vec<&Finding> = balancers.iter().filter(|balancer| group.balancers.contains(&balancer.id)).collect();
    // Once its balancer is gone, only the record knows whose an untagged group was.
    let remembered = scope.progress.balancers.contains(&common.id) && scope.neighbours.clash().is_none();
    let inherited = remembered || users.iter().any(|balancer| balancer.holds_release());
    let mark =
        scope.mark(common).or_else(|| inherited.then(|| "a target group of the cluster's load balancer".to_owned()));
    let mut found = scope.claim_marked(Kind::TargetGroups, common, mark, Fate::remove(Change::DeleteTargetGroup));
    defer_to_provider(scope, common, &mut found);
    if !found.is_going() {
        return found;
    }
    let staying = users
        .iter()
        .find(|balancer| balancer.fate == Fate::Leave)
        .map(|balancer| format!("used by {}, which stays", balancer.label()));
    if let Some(cause) = scope.kept(Kind::Balancers, common).map(str::to_owned).or(staying) {
        found.leave(&cause, "It goes with its load balancer.");
    } else if let Some(balancer) = users.first() {
        found.becomes(Fate::Later, format!("It goes after {}.", balancer.label()));
    }
    found
}
