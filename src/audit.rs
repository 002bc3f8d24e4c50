//! Audit lines: JSON on standard output, whatever the log's format and level, so that they outlive the namespace.

use crate::{
    aws::Reply,
    model::{
        change::Action,
        cloud::Class,
        status::{Kind, Resource, Status, Verdict},
    },
};
use serde_json::{Value, json};
use std::{collections::BTreeMap, io::Write};

/// Log collectors split or drop much longer lines. Each removal also has lines of its own.
const MAX_LISTED: usize = 200;

/// The fields that every line about one cluster has.
#[derive(Debug, Clone)]
pub struct Subject(Value);

impl Subject {
    pub fn new(namespace: &str, name: &str, status: &Status) -> Self {
        let target = status.target.clone().unwrap_or_default();
        Self(json!({
            "namespace": namespace, "cluster": name, "clusterUID": status.cluster_uid, "account": target.account,
            "region": target.region, "vpcID": target.vpc_id,
        }))
    }

    fn with(&self, fields: Value) -> Self {
        let mut all = self.0.clone();
        if let (Some(all), Value::Object(fields)) = (all.as_object_mut(), fields) {
            all.extend(fields);
        }
        Self(all)
    }

    /// `account` is the one that the call is made in, which for a gateway's routes may not be the cluster's.
    pub fn doing(&self, action: &Action, account: &str) -> Self {
        self.with(json!({
            "account": account, "action": action.change.operation(), "kind": action.kind, "resource": action.id,
            "evidence": action.evidence,
        }))
    }

    fn write(&self, audit: &str, fields: Value) {
        let line = self.with(fields).with(json!({"audit": audit, "time": jiff::Timestamp::now()})).0;
        if let Err(error) = writeln!(std::io::stdout().lock(), "{line}") {
            tracing::error!(%error, %line, "cannot write an audit line");
        }
    }

    /// Written first, so that a crash in the middle of a call still leaves a trace.
    pub fn attempt(&self) {
        self.write("attempt", json!({}));
    }

    pub fn change(&self, reply: &Reply) {
        let result = match &reply.failure {
            None => "accepted",
            Some(failure) if failure.class == Class::Gone => "already-gone",
            Some(_) => "failed",
        };
        self.write(
            "change",
            json!({
                "result": result, "requestID": reply.request_id,
                "error": reply.failure.as_ref().map(ToString::to_string),
            }),
        );
    }

    /// `removed` is what this process read back; the status adds what earlier ones did.
    pub fn receipt(&self, outcome: &str, status: &Status, removed: &BTreeMap<String, Kind>) {
        let with =
            |wanted: fn(Verdict) -> bool| status.resources.iter().filter(move |resource| wanted(resource.verdict));
        let mut removed = removed.clone();
        removed
            .extend(with(|verdict| verdict == Verdict::Removed).map(|resource| (resource.id.clone(), resource.kind)));
        let removed: Vec<Value> =
            removed.iter().take(MAX_LISTED).map(|(id, kind)| json!({"id": id, "kind": kind})).collect();
        let left: Vec<&Resource> = with(|verdict| verdict != Verdict::Removed).collect();
        let left_count = left.len() + status.resources_omitted as usize;
        self.write(
            "receipt",
            json!({
                "outcome": outcome, "message": status.message, "removed": removed,
                "removedCount": status.progress.removed, "left": left, "leftCount": left_count,
            }),
        );
    }
}
