//! The tools of an agent: an enum's variants, or ones that are known only at run time.

mod offer;
mod set;
mod variants;

use std::any::TypeId;
use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, LazyLock, Mutex};

pub(super) use offer::{Named, Offer, is_plain_text};
use serde::de::DeserializeOwned;
use set::Tool;
pub(super) use set::{GoodCall, Toolset};
use variants::Variant;

use super::waiting::lock;
use crate::parser::{Checked, deserialize};
use crate::{Error, Grade, LlmOutput, Parser, Schema};

type Maker<C> = Arc<dyn Fn(&Checked) -> Result<C, Error> + Send + Sync>;

/// The tools of an agent, each of whose calls becomes a `C`. Needed only for tools that are known at run time.
///
/// ```
/// use llm_output::Schema;
/// use llm_output::ask::{Client, Reply, Scripted, Tools, Turn};
/// use llm_output::serde_json::{Value, json};
///
/// // As an MCP server lists it.
/// let schema: Schema = r#"{"type": "object", "properties": {"n": {"type": "integer"}}}"#.parse()?;
/// let tools = Tools::new().with("math.square", "Squares a number.", &schema, |_, arguments: Value| arguments);
///
/// let client = Client::new(Scripted::new([Reply::new("").with_call("math_square", "{n: '4'}")]).with_tools());
/// let Turn::Calls(calls) = client.turn_with::<_, String>(&tools, "Square 4.").wait()?.into_value() else { panic!() };
/// assert_eq!((calls[0].name(), calls[0].value()), ("math.square", &json!({"n": 4})));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Tools<C> {
    pub(super) set: Toolset,
    makers: Vec<Maker<C>>,
}

type Variants = Result<Vec<Variant>, String>;

fn variants_of<C: LlmOutput>() -> Variants {
    static KNOWN: LazyLock<Mutex<HashMap<TypeId, Variants>>> = LazyLock::new(Mutex::default);
    if let Some(known) = lock(&KNOWN).get(&TypeId::of::<C>()) {
        return known.clone();
    }
    let variants = match C::llm_schema().flaw() {
        Some(flaw) => Err(flaw.to_string()),
        None => variants::split(C::KEYS, &crate::schema::own::root_schema::<C>),
    };
    lock(&KNOWN).insert(TypeId::of::<C>(), variants.clone());
    variants
}

impl<C: LlmOutput> Tools<C> {
    /// One tool for each variant of the enum `C`. Its doc comment describes it, and serde names it.
    pub fn of() -> Tools<C> {
        let mut tools = Tools::new();
        let variants = variants_of::<C>().inspect_err(|flaw| tools.set.flaw = Some(flaw.clone()));
        for Variant { tool, tagging } in variants.unwrap_or_default() {
            // The enum's own validators run here, on the tagged value.
            let exact = Parser::new().check_quotes(false).max_grade(Grade::Exact).max_size(usize::MAX);
            tools = tools.add(
                Tool { tagging: Some(tagging.clone()), ..tool },
                Arc::new(move |arguments| Ok(exact.parse(&tagging.around(&arguments.view().json(0)))?.into_value())),
            );
        }
        tools
    }
}

impl<C: 'static> Tools<C> {
    /// No tools yet.
    pub fn new() -> Tools<C> {
        Tools { set: Toolset::default(), makers: Vec::new() }
    }

    /// Adds a tool. `make` gets its name and the checked arguments, and may be called more than once for a call.
    ///
    /// A name that providers would reject is changed for the model alone. A name that is given twice fails the call.
    pub fn with<A: DeserializeOwned>(
        self,
        name: impl Into<String>,
        description: impl Into<String>,
        arguments: &Schema,
        make: impl Fn(&str, A) -> C + Send + Sync + 'static,
    ) -> Tools<C> {
        let name = name.into();
        let tool = Tool::new(&name, description.into(), arguments.clone());
        let tool = Tool { verify: |view| deserialize::<A>(view).map(drop), ..tool };
        self.add(tool, Arc::new(move |arguments| Ok(make(&name, arguments.value()?))))
    }

    fn add(mut self, tool: Tool, maker: Maker<C>) -> Tools<C> {
        self.makers.push(maker.clone());
        self.set.add(Tool { check: Arc::new(move |arguments| maker(arguments).map(drop)), ..tool });
        self
    }
}

impl<C> Tools<C> {
    pub(super) fn make(&self, call: &GoodCall) -> Result<C, Error> {
        self.makers[call.tool](&call.arguments)
    }
}

impl<C: 'static> Default for Tools<C> {
    fn default() -> Tools<C> {
        Tools::new()
    }
}

impl<C> Clone for Tools<C> {
    fn clone(&self) -> Tools<C> {
        Tools { set: self.set.clone(), makers: self.makers.clone() }
    }
}

impl<C> fmt::Debug for Tools<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.set.list.iter().map(|tool| &tool.name)).finish()
    }
}
