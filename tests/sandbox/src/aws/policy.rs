//! IAM policy documents, as far as actions go. Resources and conditions are not evaluated.

use std::{fs, path::Path};

use anyhow::{Context, Result, bail};
use serde_json::Value;

#[derive(Clone, Debug, Default)]
pub struct Policy {
    allowed: Vec<String>,
    denied: Vec<String>,
}

impl Policy {
    pub fn allow_all() -> Self {
        Self { allowed: vec!["*".into()], denied: Vec::new() }
    }

    /// The union of these documents of `config/iam`, such as `default` and `addon-instances`.
    pub fn shipped(names: &[&str]) -> Self {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../config/iam");
        let mut union = Self::default();
        for name in names {
            let path = folder.join(format!("{name}.json"));
            let policy = fs::read_to_string(&path).map_err(Into::into).and_then(|text| Self::parse(&text));
            let policy = policy.unwrap_or_else(|error| panic!("cannot load {}: {error:#}", path.display()));
            union.allowed.extend(policy.allowed);
            union.denied.extend(policy.denied);
        }
        union
    }

    pub fn parse(document: &str) -> Result<Self> {
        let document: Value = serde_json::from_str(document)?;
        let mut policy = Self::default();
        for statement in one_or_many(document.get("Statement").context("no Statement")?) {
            let actions = one_or_many(statement.get("Action").context("no Action")?);
            let actions = actions.iter().filter_map(Value::as_str).map(String::from);
            match statement["Effect"].as_str() {
                Some("Allow") => policy.allowed.extend(actions),
                // It guards certain resources, and does not take the action away.
                Some("Deny") if statement.get("Condition").is_some() => {}
                Some("Deny") => policy.denied.extend(actions),
                _ => bail!("Effect is neither Allow nor Deny"),
            }
        }
        Ok(policy)
    }

    /// Denies an action, or all that match a pattern.
    pub fn without(mut self, action: &str) -> Self {
        self.denied.push(action.into());
        self
    }

    /// The actions that it grants, as written.
    pub fn actions(&self) -> &[String] {
        &self.allowed
    }

    pub fn allows(&self, action: &str) -> bool {
        let action = action.to_ascii_lowercase();
        let named = |patterns: &[String]| patterns.iter().any(|pattern| glob(&pattern.to_ascii_lowercase(), &action));
        named(&self.allowed) && !named(&self.denied)
    }
}

fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Matches `*` as IAM and EC2's filters do.
pub(super) fn glob(pattern: &str, text: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == text };
    text.strip_prefix(head)
        .is_some_and(|rest| (0..=rest.len()).any(|skip| rest.get(skip..).is_some_and(|rest| glob(tail, rest))))
}
