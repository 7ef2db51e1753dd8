//! A type as prompt text, at compile time and at run time.

mod comment;
mod const_writer;
pub mod form;
pub(crate) mod layout;
mod of_shapes;
mod opening;

use crate::schema::Schema;

/// By how many bytes a template may be longer than its schema.
const SLACK: usize = 1024;

impl Schema {
    /// A compact description of the type, to put in a prompt.
    ///
    /// Where unions multiply so that a template would be longer than the schema, it is the schema itself.
    pub fn prompt(&self) -> &str {
        self.prompt_cell().get_or_init(|| {
            let json = self.to_string();
            let template = of_shapes::of_shapes(self.shapes(), json.len() + SLACK);
            template.unwrap_or_else(|| format!("Answer in JSON that fits this JSON Schema:\n{json}"))
        })
    }
}
