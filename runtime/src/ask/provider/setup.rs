//! What the caller has said of a provider.

use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;

use super::protocol::Protocol;
use crate::ask::failure::{AskErrorKind, ModelError};

type Fetch = dyn Fn() -> BoxFuture<'static, Result<String, Box<dyn std::error::Error + Send + Sync>>> + Send + Sync;

#[derive(Clone)]
pub(super) struct Setup {
    pub protocol: &'static dyn Protocol,
    pub model: String,
    pub base_url: Option<String>,
    pub key: Option<String>,
    pub fetch_key: Option<Arc<Fetch>>,
    pub certificates: Vec<Vec<u8>>,
    pub effort: Option<String>,
    pub headers: Vec<(String, String)>,
    pub options: Vec<(String, serde_json::Value)>,
    pub http: Arc<OnceLock<reqwest::Client>>,
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Setup {
    pub fn new(protocol: &'static dyn Protocol, model: String) -> Setup {
        let (base_url, fetch_key, certificates, effort, headers, options, http) = Default::default();
        let key = variable(protocol.home().key_variable);
        Setup { protocol, model, base_url, key, fetch_key, certificates, effort, headers, options, http }
    }

    pub fn origin(&self) -> String {
        format!("{}:{}", self.protocol.home().name, self.model)
    }

    pub async fn with_fresh_key(&self) -> Result<Setup, ModelError> {
        let Some(fetch) = &self.fetch_key else { return Ok(self.clone()) };
        let key = fetch().await.map_err(|error| {
            ModelError::new(AskErrorKind::Authentication, format!("cannot get a key: {error}")).with_source(error)
        })?;
        Ok(Setup { key: Some(key.trim().to_owned()), ..self.clone() })
    }
}
