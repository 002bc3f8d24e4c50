//! A blocking client with an administrator's rights.

use std::{error::Error, fmt, time::Duration};

use axum::http::{self, Method, header::CONTENT_TYPE};
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind};
use serde_json::{Value, json};

use super::{Kind, Object};
use crate::{block_on, wait};

/// The API server's refusal. The code is 0 if it could not be reached.
#[derive(Debug)]
pub struct ApiError {
    pub code: u16,
    pub message: String,
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.message, self.code)
    }
}

impl Error for ApiError {}

/// Calls wait out a restart of the API server. Those that return no `Result` panic when they are refused.
/// The namespace of a cluster-scoped object is "".
#[derive(Clone)]
pub struct Kube {
    client: kube::Client,
    v1beta1: bool,
}

impl Kube {
    pub(super) fn new(client: kube::Client, v1beta1: bool) -> Self {
        Self { client, v1beta1 }
    }

    /// Whether Cluster API's kinds are served as v1beta1 rather than v1beta2.
    pub fn is_v1beta1(&self) -> bool {
        self.v1beta1
    }

    pub fn api_version(&self, kind: Kind) -> String {
        format!("{}/{}", kind.group(), kind.version(self.v1beta1)).trim_start_matches('/').to_owned()
    }

    /// The URL path of a collection.
    pub fn path(&self, kind: Kind, namespace: &str) -> String {
        let root = if kind.group().is_empty() { "api" } else { "apis" };
        let scope = if namespace.is_empty() { String::new() } else { format!("/namespaces/{namespace}") };
        format!("/{root}/{}{scope}/{}", self.api_version(kind), kind.plural())
    }

    fn path_of(&self, object: &Object) -> String {
        format!("{}/{}", self.path(object.kind, object.namespace()), object.name())
    }

    pub(crate) fn everywhere(&self, kind: Kind) -> Api<DynamicObject> {
        let gvk = GroupVersionKind::gvk(kind.group(), kind.version(self.v1beta1), &kind.name());
        Api::all_with(self.client.clone(), &ApiResource::from_gvk_with_plural(&gvk, &kind.plural()))
    }

    /// One attempt at any request.
    pub fn send(&self, method: Method, path: &str, content_type: &str, body: Vec<u8>) -> Result<String, ApiError> {
        let request = http::Request::builder().method(method).uri(path).header(CONTENT_TYPE, content_type).body(body);
        let (client, request) = (self.client.clone(), request.expect("a malformed request"));
        let reply =
            block_on(async move { tokio::time::timeout(Duration::from_secs(30), client.request_text(request)).await });
        match reply {
            Ok(Ok(text)) => Ok(text),
            Ok(Err(kube::Error::Api(status))) => Err(ApiError { code: status.code, message: status.message }),
            Ok(Err(error)) => Err(ApiError { code: 0, message: error.to_string() }),
            Err(elapsed) => Err(ApiError { code: 0, message: elapsed.to_string() }),
        }
    }

    /// Any JSON request, repeated while the server is away. A `PATCH` is a JSON patch if the body is a list,
    /// else a merge patch.
    pub fn request(&self, method: Method, path: &str, body: &Value) -> Result<Value, ApiError> {
        let content_type = match method {
            Method::PATCH if body.is_array() => "application/json-patch+json",
            Method::PATCH => "application/merge-patch+json",
            _ => "application/json",
        };
        let bytes = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
        let attempt = || self.send(method.clone(), path, content_type, bytes.clone());
        let answered = |reply: &Result<_, ApiError>| !matches!(reply, Err(ApiError { code: 0 | 429 | 500.., .. }));
        let text = wait::within(wait::PATIENCE, || Some(attempt()).filter(answered)).unwrap_or_else(attempt)?;
        Ok(serde_json::from_str(&text).unwrap_or(Value::String(text)))
    }

    /// Creates an object, filling in `apiVersion` and `kind`.
    #[track_caller]
    pub fn create(&self, kind: Kind, mut json: Value) -> Object {
        json["apiVersion"] = self.api_version(kind).into();
        json["kind"] = kind.name().into();
        let path = self.path(kind, json["metadata"]["namespace"].as_str().unwrap_or_default());
        let json = self.request(Method::POST, &format!("{path}?fieldValidation=Strict"), &json);
        Object { kind, json: json.unwrap_or_else(|error| panic!("cannot create a {kind:?}: {error}")) }
    }

    /// Makes a namespace unless it exists.
    #[track_caller]
    pub fn ensure_namespace(&self, name: &str) {
        let made = self.request(Method::POST, "/api/v1/namespaces", &json!({"metadata": {"name": name}}));
        assert!(matches!(made, Ok(_) | Err(ApiError { code: 409, .. })), "cannot make a namespace: {made:?}");
    }

    #[track_caller]
    pub fn get(&self, kind: Kind, namespace: &str, name: &str) -> Option<Object> {
        let path = format!("{}/{name}", self.path(kind, namespace));
        found(self.request(Method::GET, &path, &Value::Null)).map(|json| Object { kind, json })
    }

    /// The objects that match a label selector, which may be "". A kind that is not served has none.
    #[track_caller]
    pub fn list(&self, kind: Kind, namespace: &str, selector: &str) -> Vec<Object> {
        let selector: String = form_urlencoded::byte_serialize(selector.as_bytes()).collect();
        let path = format!("{}?labelSelector={selector}", self.path(kind, namespace));
        match found(self.request(Method::GET, &path, &Value::Null)).map(|mut list| list["items"].take()) {
            Some(Value::Array(items)) => items.into_iter().map(|json| Object { kind, json }).collect(),
            _ => Vec::new(),
        }
    }

    /// Patches an object, or with `"/status"` its status.
    pub fn try_patch(&self, object: &Object, subresource: &str, patch: &Value) -> Result<Object, ApiError> {
        let json = self.request(Method::PATCH, &(self.path_of(object) + subresource), patch)?;
        Ok(Object { kind: object.kind, json })
    }

    #[track_caller]
    pub fn patch(&self, object: &Object, patch: &Value) -> Object {
        self.try_patch(object, "", patch).expect("a patch was refused")
    }

    /// Removes the finalizers for which `unwanted` holds, unless the object has changed since it was read.
    pub fn try_strip(&self, object: &Object, unwanted: impl Fn(&str) -> bool) -> Result<Object, ApiError> {
        let rest: Vec<_> = object.finalizers().into_iter().filter(|finalizer| !unwanted(finalizer)).collect();
        let patch = json!({"metadata": {"resourceVersion": object.resource_version(), "finalizers": rest}});
        self.try_patch(object, "", &patch)
    }

    /// Removes the finalizers for which `unwanted` holds, if the object still exists.
    #[track_caller]
    pub fn strip(&self, object: &Object, unwanted: impl Fn(&str) -> bool) {
        wait::until("finalizers are stripped", || {
            let live = self.get(object.kind, object.namespace(), object.name());
            live.filter(|live| live.uid() == object.uid()).is_none_or(|live| self.try_strip(&live, &unwanted).is_ok())
        });
    }

    pub fn try_delete(&self, object: &Object, propagation: &str) -> Result<Value, ApiError> {
        let options = json!({"propagationPolicy": propagation, "preconditions": {"uid": object.uid()}});
        self.request(Method::DELETE, &self.path_of(object), &options)
    }

    /// Deletes this very object, if it still exists.
    #[track_caller]
    pub fn delete(&self, object: &Object) {
        self.delete_with(object, "Background");
    }

    /// Deletes with a propagation policy: `Background`, `Foreground` or `Orphan`.
    #[track_caller]
    pub fn delete_with(&self, object: &Object, propagation: &str) {
        let reply = self.try_delete(object, propagation);
        assert!(matches!(reply, Ok(_) | Err(ApiError { code: 404 | 409, .. })), "a delete was refused: {reply:?}");
    }
}

#[track_caller]
fn found(reply: Result<Value, ApiError>) -> Option<Value> {
    match reply {
        Ok(json) => Some(json),
        Err(ApiError { code: 404, .. }) => None,
        Err(error) => panic!("a read was refused: {error}"),
    }
}
