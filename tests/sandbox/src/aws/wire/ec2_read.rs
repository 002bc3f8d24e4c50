//! EC2's Describe, Get and Search actions.

use std::ops::RangeInclusive;

use super::{Context, ec2_filter::shows_vpc, ec2_xml, xml::Xml};
use crate::aws::{
    Kind, Resource, Route,
    error::{Result, refuse_if},
    world::World,
};

/// The list actions: each one's kind, its parameter for ids, and its result element.
const LISTS: [(&str, Kind, &str, &str); 15] = [
    ("Vpcs", Kind::Vpc, "VpcId", "vpcSet"),
    ("Instances", Kind::Instance, "InstanceId", "reservationSet"),
    ("NetworkInterfaces", Kind::Interface, "NetworkInterfaceId", "networkInterfaceSet"),
    ("VpcEndpoints", Kind::Endpoint, "VpcEndpointId", "vpcEndpointSet"),
    ("TransitGatewayVpcAttachments", Kind::Attachment, "TransitGatewayAttachmentIds", "transitGatewayVpcAttachments"),
    ("SecurityGroups", Kind::SecurityGroup, "GroupId", "securityGroupInfo"),
    ("Subnets", Kind::Subnet, "SubnetId", "subnetSet"),
    ("RouteTables", Kind::RouteTable, "RouteTableId", "routeTableSet"),
    ("NetworkAcls", Kind::NetworkAcl, "NetworkAclId", "networkAclSet"),
    ("NatGateways", Kind::NatGateway, "NatGatewayId", "natGatewaySet"),
    ("CarrierGateways", Kind::CarrierGateway, "CarrierGatewayId", "carrierGatewaySet"),
    ("VpcPeeringConnections", Kind::Peering, "VpcPeeringConnectionId", "vpcPeeringConnectionSet"),
    ("VpcEndpointServiceConfigurations", Kind::EndpointService, "ServiceId", "serviceConfigurationSet"),
    ("TransitGatewayRouteTables", Kind::TransitRouteTable, "TransitGatewayRouteTableIds", "transitGatewayRouteTables"),
    ("ManagedPrefixLists", Kind::PrefixList, "PrefixListId", "prefixListSet"),
];

/// The kinds that DescribeTags covers, and its names for them.
const TAGGED: [(Kind, &str); 16] = [
    (Kind::Vpc, "vpc"),
    (Kind::Subnet, "subnet"),
    (Kind::SecurityGroup, "security-group"),
    (Kind::Interface, "network-interface"),
    (Kind::Instance, "instance"),
    (Kind::Endpoint, "vpc-endpoint"),
    (Kind::EndpointService, "vpc-endpoint-service"),
    (Kind::TransitGateway, "transit-gateway"),
    (Kind::Attachment, "transit-gateway-attachment"),
    (Kind::RouteTable, "route-table"),
    (Kind::NetworkAcl, "network-acl"),
    (Kind::NatGateway, "natgateway"),
    (Kind::InternetGateway, "internet-gateway"),
    (Kind::VpnGateway, "vpn-gateway"),
    (Kind::CarrierGateway, "carrier-gateway"),
    (Kind::Peering, "vpc-peering-connection"),
];

pub(super) fn read(world: &World, context: &Context<'_>) -> Result<String> {
    let request = context.request;
    let render = |element: &str, resources: Vec<&Resource>, next: Option<String>| {
        Xml::build(|xml| {
            xml.items(element, resources, |xml, resource| ec2_xml::resource(xml, world, context, resource))
                .maybe("nextToken", next.as_deref())
        })
    };
    match request.action.as_str() {
        // The one list without pages.
        "DescribeVpnGateways" => {
            Ok(render("vpnGatewaySet", select(world, context, Kind::VpnGateway, "VpnGatewayId")?, None))
        }
        "DescribeTags" => tags(world, context),
        "SearchTransitGatewayRoutes" => transit_routes(world, context),
        "DescribeInstanceAttribute" if request.required("Attribute")? == "disableApiTermination" => {
            let instance = context.find(world, Kind::Instance, request.required("InstanceId")?)?;
            Ok(Xml::build(|xml| {
                xml.text("instanceId", &instance.id)
                    .node("disableApiTermination", |xml| xml.flag("value", instance.protected))
            }))
        }
        "GetManagedPrefixListEntries" => {
            let list = context.find(world, Kind::PrefixList, request.required("PrefixListId")?)?;
            let (page, next) = context.page(world, list.cidrs.iter().collect(), |cidr| cidr, 1..=100)?;
            Ok(Xml::build(|xml| {
                xml.items("entrySet", page, |xml, cidr| xml.text("cidr", cidr)).maybe("nextToken", next.as_deref())
            }))
        }
        action => {
            let list = LISTS.into_iter().find(|list| action.strip_prefix("Describe") == Some(list.0));
            let (_, kind, parameter, element) = list.ok_or_else(|| context.unsupported("any"))?;
            let selected = select(world, context, kind, parameter)?;
            let (page, next) = context.page(world, selected, |resource| &resource.id, page_sizes(kind))?;
            Ok(render(element, page, next))
        }
    }
}

fn page_sizes(kind: Kind) -> RangeInclusive<usize> {
    match kind {
        Kind::RouteTable => 5..=100,
        Kind::PrefixList => 1..=100,
        _ => 5..=1000,
    }
}

fn select<'w>(world: &'w World, context: &Context<'_>, kind: Kind, parameter: &str) -> Result<Vec<&'w Resource>> {
    let request = context.request;
    let sample = Resource { kind, ..Resource::default() };
    let mut filters = context.filters(|name| context.attribute(world, &sample, name).is_some())?;
    let ids = request.list(parameter);
    let mut found: Vec<&Resource> = if ids.is_empty() {
        let mut found: Vec<_> = match filters.take_exact("vpc-id") {
            Some(vpcs) => {
                let inside = vpcs.into_iter().flat_map(|vpc| world.listed(vpc, kind));
                inside.filter(|resource| kind != Kind::Instance || shows_vpc(world, resource)).collect()
            }
            None => world.all(kind).collect(),
        };
        let show_hidden = request.flag("IncludeManagedResources");
        found.retain(|resource| context.sees(world, resource) && (show_hidden || !resource.hidden));
        found
    } else {
        let exclusive = matches!(kind, Kind::Instance | Kind::Interface | Kind::SecurityGroup);
        let message = format!("The parameter {parameter} cannot be used with the parameter MaxResults");
        refuse_if(exclusive && request.get("MaxResults").is_some(), "InvalidParameterCombination", message)?;
        ids.into_iter().map(|id| context.find(world, kind, id)).collect::<Result<_>>()?
    };
    found.retain(|resource| filters.accept(|name| context.attribute(world, resource, name).unwrap_or_default()));
    Ok(found)
}

fn tags(world: &World, context: &Context<'_>) -> Result<String> {
    const FILTERS: [&str; 4] = ["resource-id", "resource-type", "key", "value"];
    let filters = context.filters(|name| FILTERS.contains(&name))?;
    let mut rows = Vec::new();
    for (kind, name) in TAGGED {
        for resource in world.all(kind).filter(|resource| context.owns(resource) && context.sees(world, resource)) {
            for (key, value) in &resource.tags {
                let row = [resource.id.as_str(), name, key, value];
                if filters.accept(|name| FILTERS.iter().zip(row).filter(|(f, _)| **f == name).map(|f| f.1).collect()) {
                    rows.push((format!("{} {key}", resource.id), row));
                }
            }
        }
    }
    let (page, next) = context.page(world, rows, |(order, _)| order, 5..=1000)?;
    Ok(Xml::build(|xml| {
        xml.items("tagSet", page, |xml, (_, [id, kind, key, value])| {
            xml.text("resourceId", id).text("resourceType", kind).text("key", key).text("value", value)
        })
        .maybe("nextToken", next.as_deref())
    }))
}

fn transit_routes(world: &World, context: &Context<'_>) -> Result<String> {
    const ATTACHMENT: &str = "attachment.transit-gateway-attachment-id";
    const FILTERS: [&str; 5] = [ATTACHMENT, "attachment.resource-id", "type", "state", "route-search.exact-match"];
    let request = context.request;
    let table = context.find(world, Kind::TransitRouteTable, request.required("TransitGatewayRouteTableId")?)?;
    request.required("Filter.1.Name")?;
    let filters = context.filters(|name| FILTERS.contains(&name))?;
    let matches = |route: &&Route| {
        // Once the attachment has gone a static route names it no more, and a propagated one is withdrawn.
        let attachment = world.get(&route.target).filter(|attachment| attachment.is_live());
        (attachment.is_some() || !route.propagated)
            && filters.accept(|name| match name {
                "type" => vec![ec2_xml::route_type(route)],
                "state" => vec![ec2_xml::route_state(world, route)],
                "route-search.exact-match" => vec![&route.destination],
                ATTACHMENT => attachment.iter().map(|attachment| attachment.id.as_str()).collect(),
                _ => attachment.iter().map(|attachment| attachment.vpc.as_str()).collect(),
            })
    };
    let routes = table.routes.iter().filter(matches).collect();
    let (page, next) = context.page(world, routes, |route| &route.destination, 5..=1000)?;
    Ok(Xml::build(|xml| {
        xml.items("routeSet", page, |xml, route| ec2_xml::transit_route(xml, world, route))
            .flag("additionalRoutesAvailable", next.is_some())
            .maybe("nextToken", next.as_deref())
    }))
}
