//! The parser and the loop with no threads and no system clock. `tests/wasm/run` runs this in Node.

#![cfg(target_family = "wasm")]

use std::time::Duration;

use llm_output::ask::{AskErrorKind, Client, ModelError, Reply, Request, Scripted, Tools};
use llm_output::{LlmOutput, Schema};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

const BRIEF: Duration = Duration::from_millis(5);

/// Says what came of a repair, a call that has to wait, a deadline, a batch and an agent.
#[wasm_bindgen]
pub async fn story() -> Result<String, JsError> {
    let parsed = Vec::<u8>::from_llm_text("Sure: [1, '2',]")?;

    let limit = ModelError::new(AskErrorKind::RateLimit, "slow down");
    let script = Scripted::default().then_fail(ModelError::transport("down")).then_fail(limit).then("300").then("30");
    let answer = Client::new(script).backoff(BRIEF).cache(1).ask::<u8>("a").await?;

    let stuck = Client::new(|_: Request| std::future::pending::<Result<Reply, ModelError>>());
    let late = stuck.deadline(BRIEF).ask::<u8>("a").await.err().map(|error| error.kind());

    let batch = Client::new(Scripted::new(["1"; 3])).batch::<u8>(["a"; 3], 2).all().await;

    let tools = Tools::new().with("now", "", &Schema::from_keys([""; 0]), |_, _: llm_output::serde_json::Value| ());
    let model = Scripted::new([Reply::new("").with_call("now", ""), Reply::new("Noon.")]).with_tools();
    let agent =
        Client::new(model).ask::<String>("a").tools_with(&tools, |()| async { Ok::<_, String>("12".into()) }).await?;

    Ok(format!(
        "{parsed:?} {} {} {late:?} {} {}",
        *answer,
        answer.attempts().len(),
        batch.iter().flatten().count(),
        *agent
    ))
}
