//! An MCP server whose tool takes damaged arguments: `Lenient` repairs and checks them, and publishes their rules.
//!
//! `cargo run --manifest-path rig/Cargo.toml --example mcp` serves on standard input and output. The test below
//! is the other side: an agent that is given the server's tools at run time.

use llm_output::{Lenient, LlmOutput};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServiceExt, tool, tool_router};

#[derive(serde::Deserialize, LlmOutput)]
struct Booking {
    guest_name: String,
    #[llm(range(min = 1, max = 12))]
    seats: u8,
}

#[derive(Clone)]
struct Restaurant;

#[tool_router(server_handler)]
impl Restaurant {
    #[tool(description = "Books a table.")]
    fn book(&self, Parameters(Lenient(booking)): Parameters<Lenient<Booking>>) -> String {
        format!("{} seats for {}", booking.seats, booking.guest_name)
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    Restaurant.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}

#[tokio::test]
async fn the_server_repairs_arguments_and_an_agent_uses_its_tools() -> Result<(), Box<dyn std::error::Error>> {
    use llm_output::ask::{Client, Reply, Scripted, Tools};
    use rmcp::model::{CallToolRequestParams, JsonObject};
    use serde_json::json;

    let (near, far) = tokio::io::duplex(1 << 16);
    let (_server, mcp) = tokio::join!(Restaurant.serve(far), ().serve(near));
    let mcp = &mcp?;
    let call = |(name, arguments): (String, JsonObject)| async move {
        let result = mcp.call_tool(CallToolRequestParams::new(name).with_arguments(arguments)).await;
        let result = result.map_err(|error| error.to_string())?;
        let text = result.content.iter().filter_map(|part| Some(part.as_text()?.text.as_str())).collect::<String>();
        if result.is_error == Some(true) { Err(text) } else { Ok(text) }
    };
    let book = |arguments| call(("book".to_owned(), serde_json::from_value(arguments).unwrap()));
    assert_eq!(book(json!({"guestName": "Bo", "seats": "4"})).await?, "4 seats for Bo");
    assert!(book(json!({"guest_name": "Bo", "seats": 40})).await.unwrap_err().contains("from 1 to 12"));

    let mut tools = Tools::new();
    for tool in mcp.list_all_tools().await? {
        let schema = serde_json::to_string(&tool.input_schema)?.parse()?;
        let description = tool.description.unwrap_or_default();
        tools = tools.with(tool.name, description, &schema, |name, arguments: JsonObject| (name.to_owned(), arguments));
    }
    let model = Scripted::new([Reply::new("").with_call("book", "{guest_name: Al, seats: 2}"), Reply::new("Booked.")]);
    let answer = Client::new(model.with_tools()).ask::<String>("A table for two.").tools_with(&tools, call).await?;
    assert_eq!(answer.history()[2].text(), "2 seats for Al");
    Ok(())
}
