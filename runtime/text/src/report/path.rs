//! Paths such as `lines[2].sku`.

use std::fmt::Write;

/// One step from a value to a value inside it.
#[derive(Clone, Debug)]
pub enum Step {
    Key(String),
    Index(usize),
}

/// Keys are the reply's own text and can be of any length.
const LONGEST_KEY: usize = 80;

pub fn push_key(path: &mut String, key: &str) {
    let key = &key[..key.floor_char_boundary(LONGEST_KEY)];
    if !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '$' | '@')) {
        if !path.is_empty() {
            path.push('.');
        }
        path.push_str(key);
    } else {
        let _ = write!(path, "[{}]", serde_json::Value::from(key));
    }
}

pub fn push_index(path: &mut String, index: usize) {
    let _ = write!(path, "[{index}]");
}
