//! The manual: recipes by task, and then the reference.
//!
//! | recipe | reference |
//! |---|---|
//! | [Extract fields from emails or invoices](extract) | [Types, prompts and schemas](types), [quoted fields and long documents](truth) |
//! | [Classify with a confidence threshold](classify) | [Confidence and examples](confidence), [experience] |
//! | [Validate an agent's tool calls](tool_calls) | [Agents](agents) |
//! | [Repair JSON from a client that you already have](repair_json) | [Reading a reply](reading), [repairs], [streaming] |
//! | [Process 100,000 rows and resume](many_rows) | [The command](command), [performance] |
//! | [Test without a model](testing) | [Asking a model](asking), [providers], [development] |

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[doc = llm_output_macros::__manual_page!($path)]
        pub mod $name {}
    )*};
}

pages! {
    extract: "docs/recipes/extract.md",
    classify: "docs/recipes/classify.md",
    tool_calls: "docs/recipes/tool_calls.md",
    repair_json: "docs/recipes/repair_json.md",
    many_rows: "docs/recipes/many_rows.md",
    testing: "docs/recipes/testing.md",
    types: "docs/types.md",
    reading: "docs/reading.md",
    repairs: "docs/repairs.md",
    asking: "docs/asking.md",
    agents: "docs/agents.md",
    truth: "docs/truth.md",
    confidence: "docs/confidence.md",
    providers: "docs/providers.md",
    streaming: "docs/streaming.md",
    experience: "docs/experience.md",
    command: "docs/command.md",
    performance: "docs/performance.md",
    development: "docs/development.md",
}
