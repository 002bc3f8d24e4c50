//! Elastic Load Balancing, both the classic API and version 2.

use super::{Api, Context, Request, xml::Xml};
use crate::aws::{
    Error, Kind, Resource, Touched,
    error::{Result, refuse_if},
    new::arn,
    world::World,
};

fn classic_arn(request: &Request, account: &str, name: &str) -> String {
    arn("elasticloadbalancing", &request.region, account, &format!("loadbalancer/{name}"))
}

fn sees(context: &Context<'_>, resource: &Resource) -> bool {
    resource.account == context.account()
        && resource.region == context.request.region
        && (resource.flavor == "classic") == (context.request.api == Api::Elb)
}

fn find<'a>(world: &'a World, context: &Context<'_>, id: &str) -> Result<&'a Resource> {
    let kind = if id.contains(":targetgroup/") { Kind::TargetGroup } else { Kind::LoadBalancer };
    world.get(id).filter(|found| found.kind == kind && sees(context, found)).ok_or_else(|| Error::not_found(kind, id))
}

pub(super) fn read(world: &World, context: &Context<'_>) -> Result<String> {
    let request = context.request;
    match (request.action.as_str(), request.api) {
        ("DescribeLoadBalancers", Api::Elb) => {
            list(world, context, Kind::LoadBalancer, "LoadBalancerDescriptions", classic_balancer)
        }
        ("DescribeLoadBalancers", _) => list(world, context, Kind::LoadBalancer, "LoadBalancers", balancer),
        ("DescribeTargetGroups", Api::ElbV2) => list(world, context, Kind::TargetGroup, "TargetGroups", target_group),
        ("DescribeTags", _) => tags(world, context),
        ("DescribeLoadBalancerAttributes", Api::ElbV2) => {
            let balancer = find(world, context, request.required("LoadBalancerArn")?)?;
            let attributes = [("access_logs.s3.enabled", false), ("deletion_protection.enabled", balancer.protected)];
            Ok(Xml::build(|xml| {
                xml.members("Attributes", attributes, |xml, (key, value)| xml.text("Key", key).flag("Value", value))
            }))
        }
        _ => Err(context.unsupported("any")),
    }
}

type Render = for<'x> fn(&'x mut Xml, &Resource) -> &'x mut Xml;

fn list(world: &World, context: &Context<'_>, kind: Kind, element: &str, render: Render) -> Result<String> {
    if !context.request.named_ids().is_empty() || context.request.get("Names.member.1").is_some() {
        return Err(context.unsupported("the selection by name"));
    }
    let visible = world.all(kind).filter(|resource| sees(context, resource)).collect();
    let (page, next) = context.page(world, visible, |resource| &resource.id, 1..=400)?;
    Ok(Xml::build(|xml| xml.members(element, page, render).maybe("NextMarker", next.as_deref())))
}

fn common<'x>(xml: &'x mut Xml, balancer: &Resource) -> &'x mut Xml {
    xml.text("LoadBalancerName", &balancer.name)
        .text("Scheme", if balancer.public { "internet-facing" } else { "internal" })
        .members("SecurityGroups", &balancer.groups, |xml, group| xml.chars(group))
}

fn classic_balancer<'x>(xml: &'x mut Xml, balancer: &Resource) -> &'x mut Xml {
    common(xml, balancer).text("VPCId", &balancer.vpc).members("Subnets", [&balancer.subnet], |xml, id| xml.chars(id))
}

fn balancer<'x>(xml: &'x mut Xml, balancer: &Resource) -> &'x mut Xml {
    common(xml, balancer)
        .text("LoadBalancerArn", &balancer.id)
        .text("VpcId", &balancer.vpc)
        .text("Type", &balancer.flavor)
        .node("State", |xml| xml.text("Code", &balancer.state))
        .members("AvailabilityZones", [&balancer.subnet], |xml, subnet| xml.text("SubnetId", subnet))
}

fn target_group<'x>(xml: &'x mut Xml, group: &Resource) -> &'x mut Xml {
    xml.text("TargetGroupArn", &group.id).text("TargetGroupName", &group.name).text("VpcId", &group.vpc);
    xml.members("LoadBalancerArns", &group.links, |xml, balancer| xml.chars(balancer))
}

fn tags(world: &World, context: &Context<'_>) -> Result<String> {
    let request = context.request;
    let classic = request.api == Api::Elb;
    let (parameter, label) =
        if classic { ("LoadBalancerNames", "LoadBalancerName") } else { ("ResourceArns", "ResourceArn") };
    let names = request.list(&format!("{parameter}.member"));
    refuse_if(!(1..=20).contains(&names.len()), "ValidationError", "Between 1 and 20 resources can be described")?;
    let tagged = names.into_iter().map(|name| {
        let id = if classic { classic_arn(request, context.account(), name) } else { name.into() };
        Ok((name, &find(world, context, &id)?.tags))
    });
    let tagged = tagged.collect::<Result<Vec<_>>>()?;
    Ok(Xml::build(|xml| {
        xml.members("TagDescriptions", tagged, |xml, (name, tags)| {
            xml.text(label, name).members("Tags", tags, |xml, (key, value)| xml.text("Key", key).text("Value", value))
        })
    }))
}

pub(super) fn aim(request: &Request, account: &str) -> Option<Vec<String>> {
    let id = match (request.action.as_str(), request.api) {
        ("DeleteLoadBalancer", Api::Elb) => classic_arn(request, account, request.get("LoadBalancerName")?),
        ("DeleteLoadBalancer", _) => request.get("LoadBalancerArn")?.into(),
        ("DeleteTargetGroup", Api::ElbV2) => request.get("TargetGroupArn")?.into(),
        _ => return None,
    };
    Some(vec![id])
}

/// Deleting what is not there succeeds.
pub(super) fn change(world: &mut World, context: &Context<'_>, touched: &mut [Touched]) -> Result<String> {
    for target in touched {
        if find(world, context, &target.id).is_ok() {
            world.delete(&target.id)?;
            target.accepted = true;
        }
    }
    Ok(String::new())
}
