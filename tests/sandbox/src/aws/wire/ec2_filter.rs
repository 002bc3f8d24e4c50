//! What an account can see in EC2, and what each filter matches.

use super::Context;
use crate::aws::{
    Error, Kind, Resource,
    error::{Result, refuse_if},
    policy::glob,
    world::World,
};

const MOST_FILTER_VALUES: usize = 200;

impl Context<'_> {
    pub(super) fn owns(&self, resource: &Resource) -> bool {
        resource.account == self.account()
    }

    pub(super) fn sees(&self, world: &World, resource: &Resource) -> bool {
        let owns = |id: &String| world.get(id).is_some_and(|other| self.owns(other));
        let shared = |other: &Resource| other.shared_with.iter().any(|account| account == self.account());
        let through_another = || match resource.kind {
            Kind::Vpc | Kind::Subnet | Kind::RouteTable | Kind::NetworkAcl | Kind::InternetGateway => {
                world.get(&resource.vpc).is_some_and(shared)
            }
            Kind::Interface | Kind::SecurityGroup => owns(&resource.vpc),
            Kind::Attachment => resource.parent.iter().any(owns),
            Kind::Peering => resource.links.iter().any(owns),
            Kind::PrefixList | Kind::TransitGateway => shared(resource),
            _ => false,
        };
        resource.region == self.request.region && (self.owns(resource) || through_another())
    }

    pub(super) fn find<'w>(&self, world: &'w World, kind: Kind, id: &str) -> Result<&'w Resource> {
        let found = world.get(id).filter(|resource| resource.kind == kind && self.sees(world, resource));
        found.ok_or_else(|| Error::not_found(kind, id))
    }

    /// The request's filters, once each is known to be implemented.
    pub(super) fn filters(&self, known: impl Fn(&str) -> bool) -> Result<Filters<'_>> {
        let filters = self.request.filters();
        let count: usize = filters.iter().map(|(_, values)| values.len()).sum();
        let message = format!("The maximum number of filter values specified on a single call is {MOST_FILTER_VALUES}");
        refuse_if(count > MOST_FILTER_VALUES, "FilterLimitExceeded", message)?;
        match filters.iter().find(|(name, values)| !known(name) || values.is_empty()) {
            Some((name, _)) => Err(self.unsupported(&format!("the filter '{name}' with these values"))),
            None => Ok(Filters(filters)),
        }
    }

    /// What a filter is compared with, or `None` if this kind has no such filter.
    pub(super) fn attribute<'r>(&self, world: &World, resource: &'r Resource, filter: &str) -> Option<Vec<&'r str>> {
        use Kind::*;
        let tags = || resource.tags.iter().filter(|_| self.owns(resource));
        let one = |value: &'r String| vec![value.as_str()];
        let many = |values: &'r [String]| values.iter().map(String::as_str).collect();
        Some(match (resource.kind, filter) {
            (Instance, "vpc-id" | "subnet-id") if !shows_vpc(world, resource) => Vec::new(),
            (Peering, "requester-vpc-info.vpc-id") | (VpnGateway, "attachment.vpc-id") => one(&resource.vpc),
            (Peering, "accepter-vpc-info.vpc-id") => many(&resource.links),
            (Peering | VpnGateway | EndpointService | TransitRouteTable | PrefixList, "vpc-id") => return None,
            (_, "vpc-id") => one(&resource.vpc),
            (Instance | Interface | NatGateway, "subnet-id") => one(&resource.subnet),
            (Instance, "instance-id")
            | (Interface, "network-interface-id")
            | (Endpoint, "vpc-endpoint-id")
            | (SecurityGroup, "group-id")
            | (PrefixList, "prefix-list-id")
            | (Attachment, "transit-gateway-attachment-id") => one(&resource.id),
            (Instance, "instance-state-name")
            | (Interface, "status")
            | (Endpoint, "vpc-endpoint-state")
            | (Peering, "status-code")
            | (Attachment | NatGateway | TransitRouteTable | VpnGateway, "state") => one(&resource.state),
            (Attachment | TransitRouteTable, "transit-gateway-id") => many(resource.parent.as_slice()),
            (Interface, "group-id") => many(&resource.groups),
            (Interface, "attachment.instance-id") => resource.instance().into_iter().collect(),
            (Attachment | TransitRouteTable | PrefixList, _) => return None,
            (_, "tag-key") => tags().map(|(key, _)| key.as_str()).collect(),
            _ => {
                let wanted = filter.strip_prefix("tag:")?;
                tags().filter(|(key, _)| *key == wanted).map(|(_, value)| value.as_str()).collect()
            }
        })
    }
}

pub(super) fn shows_vpc(world: &World, instance: &Resource) -> bool {
    instance.is_live() && !(world.settings.strip_vpc_early && instance.state == "shutting-down")
}

pub(super) struct Filters<'a>(Vec<(&'a str, Vec<&'a str>)>);

impl Filters<'_> {
    /// Filters are ANDed and their values ORed.
    pub fn accept<'r>(&self, attribute: impl Fn(&str) -> Vec<&'r str>) -> bool {
        self.0.iter().all(|(name, patterns)| {
            attribute(name).iter().any(|value| patterns.contains(value) || patterns.iter().any(|p| glob(p, value)))
        })
    }

    /// Takes out a filter that names exact values, so that an index can serve it.
    pub fn take_exact(&mut self, wanted: &str) -> Option<Vec<&str>> {
        let exact = |values: &[&str]| values.iter().all(|value| !value.contains('*'));
        let index = self.0.iter().position(|(name, values)| *name == wanted && exact(values))?;
        let mut values = self.0.remove(index).1;
        values.sort_unstable();
        values.dedup();
        Some(values)
    }
}
