//! STS: who am I, and AssumeRole.

use std::time::Duration;

use jiff::Timestamp;

use super::{Context, xml::Xml};
use crate::aws::{
    Error, Policy, State,
    error::{Result, refuse_if},
    iam::Assumption,
};

const HOUR: u64 = 3600;

pub(super) fn answer(state: &mut State, context: &Context<'_>) -> Result<String> {
    match context.request.action.as_str() {
        "GetCallerIdentity" => Ok(Xml::build(|xml| {
            let caller = context.caller;
            xml.text("Arn", &caller.arn).text("UserId", &context.request.access_key).text("Account", caller.account())
        })),
        "AssumeRole" => assume_role(state, context),
        _ => Err(context.unsupported("any")),
    }
}

fn assume_role(state: &mut State, context: &Context<'_>) -> Result<String> {
    let Context { request, caller, .. } = context;
    let session_name = request.required("RoleSessionName")?;
    let well_formed = (2..=64).contains(&session_name.len())
        && session_name.chars().all(|c| c.is_ascii_alphanumeric() || "_+=,.@-".contains(c));
    refuse_if(!well_formed, "ValidationError", "Value at 'roleSessionName' failed to satisfy constraint")?;

    let seconds = request.get("DurationSeconds").map_or(HOUR, |seconds| seconds.parse().unwrap_or(0));
    let longest = if caller.is_session() { HOUR } else { 12 * HOUR };
    let message = format!("DurationSeconds must be between 900 and {longest}");
    refuse_if(!(900..=longest).contains(&seconds), "ValidationError", message)?;
    let lifetime = state.world.settings.session_lifetime.unwrap_or(Duration::from_secs(seconds));

    let policy = request.get("Policy").map(Policy::parse).transpose();
    let policy = policy.map_err(|error| Error::new("MalformedPolicyDocument", error.to_string()))?;
    let (role, external_id) = (request.required("RoleArn")?, request.get("ExternalId"));
    let expiration = Timestamp::now() + lifetime;
    let (keys, token, arn) =
        state.iam.assume(caller, Assumption { role, session_name, external_id, policy, lifetime })?;
    Ok(Xml::build(|xml| {
        xml.node("Credentials", |xml| {
            xml.text("AccessKeyId", &keys.access_key_id)
                .text("SecretAccessKey", &keys.secret_access_key)
                .text("SessionToken", &token)
                .text("Expiration", &format!("{expiration:.3}"))
        })
        .node("AssumedRoleUser", |xml| xml.text("Arn", &arn).text("AssumedRoleId", &format!("AROA:{session_name}")))
    }))
}
