//! The ask loop, on models that need no network.

mod account;
mod agents;
mod batches;
mod bounds;
mod confidence;
mod dialects;
mod examples;
mod lasting;
mod mending;
mod order;
mod parts;
mod rounds;
mod streamed;
mod tools;

use llm_output::ask::{Dialect, Model, ModelError, Reply, Request, Scripted, Strategy};
use llm_output_tests::types::Part;

const BOLT: &str = r#"{"name": "bolt", "qty": 2}"#;
const ALL: [Strategy; 4] = [Strategy::Native, Strategy::ToolCall, Strategy::AutoToolCall, Strategy::Text];

fn bolt() -> Part {
    Part { name: "bolt".into(), qty: 2, note: None }
}

/// A scripted model that claims every strategy.
struct Able(Scripted, Dialect);

impl Model for Able {
    async fn complete(&self, request: Request) -> Result<Reply, ModelError> {
        self.0.complete(request).await
    }

    fn strategies(&self) -> Vec<Strategy> {
        ALL.into()
    }

    fn dialect(&self, _: Strategy) -> Dialect {
        self.1
    }
}

fn strategies(script: &Scripted) -> Vec<Strategy> {
    script.requests().iter().map(Request::strategy).collect()
}
