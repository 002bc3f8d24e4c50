//! Gathers the facts that the planner asks for. The controller and `plan` share it, so a preview cannot differ.

use crate::{
    aws::{Aws, Session},
    k8s::{Fleet, Key, Kube, Snapshot},
    model::{
        cloud::{Answer, GatewayRoutes, Obstacles},
        facts::{Facts, Need, Question},
        identity::Chain,
        names,
        policy::Policy,
        status::{IdentityRef, Target},
    },
    plan::{Plan, plan},
};
use jiff::Timestamp;
use std::{collections::BTreeMap, sync::Arc, time::Instant};

pub struct Observer {
    pub kube: Arc<Kube>,
    pub aws: Aws,
    pub fleet: Arc<Fleet>,
}

/// One cluster's facts, as far as they have been gathered.
pub struct Inquiry {
    pub key: Key,
    pub facts: Facts,
    /// The identities resolved so far.
    pub chains: Chains,
    /// The kinds of obstacle that need not be looked up again.
    pub known_obstacles: Obstacles,
    /// The credentials and region that the answers from AWS were got with.
    source: Option<(Chain, String)>,
}

pub type Chains = BTreeMap<Option<IdentityRef>, Chain>;

impl Inquiry {
    /// `None` if there is no Cluster.
    pub fn new(key: &Key, snapshot: &Snapshot) -> Option<Self> {
        Some(Self {
            key: key.clone(),
            facts: snapshot.facts(Timestamp::now())?,
            chains: Chains::new(),
            known_obstacles: Obstacles::new(),
            source: None,
        })
    }
}

impl Observer {
    /// Asks what the planner needs until it has a plan. A question that fails is a fact like any other.
    pub async fn plan(&self, inquiry: &mut Inquiry, policy: &Policy) -> Plan {
        loop {
            inquiry.facts.now = Timestamp::now();
            match plan(&inquiry.facts, policy) {
                Ok(plan) => return plan,
                Err(Need::Workload) => {
                    inquiry.facts.answers.workload =
                        Some(self.kube.workload(&inquiry.key, &inquiry.facts.cluster).await)
                }
                Err(Need::Neighbours { vpc }) => {
                    inquiry.facts.answers.neighbours = Some(self.fleet.neighbours(&inquiry.key, &vpc))
                }
                // Boxed, so that a pass that never calls AWS stays small.
                Err(Need::Aws(target, question)) => Box::pin(self.ask(inquiry, &target, question)).await,
            }
        }
    }

    /// The session of the target's identity or, if one is given, of the AWSClusterRoleIdentity `role`.
    pub async fn session(&self, inquiry: &mut Inquiry, target: &Target, role: Option<&str>) -> Answer<Arc<Session>> {
        let identity = role
            .map(|name| IdentityRef { kind: "AWSClusterRoleIdentity".to_owned(), name: name.to_owned() })
            .or_else(|| target.identity.clone());
        let chain = match inquiry.chains.get(&identity) {
            Some(chain) => chain.clone(),
            None => self.kube.resolve(identity.as_ref(), &inquiry.key.namespace).await?,
        };
        inquiry.chains.insert(identity, chain.clone());
        // What other credentials saw says nothing about what these see.
        let source = (chain, target.region.clone());
        if role.is_none() && inquiry.source.replace(source.clone()).is_some_and(|earlier| earlier != source) {
            (inquiry.facts.answers, inquiry.known_obstacles) = Default::default();
        }
        self.aws.session(&source.0, &source.1).await
    }

    async fn ask(&self, inquiry: &mut Inquiry, target: &Target, question: Question) {
        let started = Instant::now();
        let role = if let Question::GatewayRoutes { identity, .. } = &question { identity.as_deref() } else { None };
        let session = self.session(inquiry, target, role).await;
        let session = || session.clone();
        let vpc = target.vpc_id.as_deref().unwrap_or_default();
        let annotations = [&inquiry.facts.cluster.meta.annotations, &target.annotations];
        let lists_ids = annotations.iter().any(|annotations| annotations.contains_key(names::ALSO_REMOVE));
        let answers = &mut inquiry.facts.answers;
        match &question {
            Question::Vpc => answers.vpc = Some(async { session()?.vpc(target, vpc).await }.await),
            Question::Eks { name } => answers.eks = Some(async { session()?.eks_cluster(name).await }.await),
            Question::Instances { ids, tag_keys } => {
                answers.instances = Some(async { session()?.instances(vpc, ids, tag_keys).await }.await)
            }
            Question::Network => {
                answers.network = Some(async { session()?.network(target, vpc, lists_ids).await }.await)
            }
            Question::Protection { instances } => answers.protection.extend(match session() {
                Ok(session) => session.protection(instances).await,
                Err(failure) => instances.iter().map(|id| (id.clone(), Err(failure.clone()))).collect(),
            }),
            Question::GatewayRoutes { attachments, prefix_list, .. } => {
                answers.gateway_routes = Some(match session() {
                    Ok(session) => session.gateway_routes(attachments, prefix_list.as_deref()).await,
                    Err(failure) => GatewayRoutes {
                        tables: attachments.iter().map(|(id, _)| (id.clone(), Err(failure.clone()))).collect(),
                        prefix_list: prefix_list.as_ref().map(|_| Err(failure.clone())),
                    },
                });
            }
            Question::Obstacles => {
                answers.obstacles = Some(match session() {
                    Ok(session) => session.obstacles(vpc, std::mem::take(&mut inquiry.known_obstacles)).await,
                    Err(failure) => Session::obstacle_kinds().map(|kind| (kind, Err(failure.clone()))).collect(),
                });
            }
        }
        tracing::debug!(?question, seconds = started.elapsed().as_secs_f64(), "asked AWS");
    }
}
