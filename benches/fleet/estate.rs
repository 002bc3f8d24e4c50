//! What each timed cluster leaves in CAPA's way.

use std::time::Instant;

use sandbox::aws::{Aws, new};

pub const ENDPOINTS: usize = 3;
pub const INTERFACES: usize = 5;

/// One attachment, three endpoints that share a security group, and five interfaces that share another.
#[derive(Clone)]
pub struct Estate {
    pub vpc: String,
    pub attachment: String,
    pub endpoints: [String; ENDPOINTS],
    pub interfaces: [String; INTERFACES],
    pub groups: [String; 2],
}

impl Estate {
    pub fn add(aws: &Aws, vpc: &str, subnet: &str, gateway: &str) -> Self {
        let groups = ["endpoints", "pods"].map(|name| aws.add(new::security_group(vpc, name)));
        Self {
            vpc: vpc.into(),
            attachment: aws.add(new::attachment(subnet, gateway)),
            endpoints: ["sts", "ecr.api", "ecr.dkr"].map(|name| aws.add(new::endpoint(subnet, name).group(&groups[0]))),
            interfaces: [(); INTERFACES].map(|()| aws.add(new::interface(subnet).group(&groups[1]))),
            groups,
        }
    }

    /// When the last of it went, once all of it has.
    pub fn cleared_at(&self, aws: &Aws) -> Option<Instant> {
        let ids = [&self.attachment].into_iter().chain(&self.endpoints).chain(&self.interfaces).chain(&self.groups);
        ids.map(|id| aws.gone_at(id)).collect::<Option<Vec<_>>>()?.into_iter().max()
    }
}
