//! Writes a value with a seeded mix of syntax damage, none of which changes what it means.

use serde_json::Value;

/// A writer whose choices follow from its seed.
pub struct Damage {
    state: u64,
    out: String,
}

impl Damage {
    /// A writer for one reply.
    pub fn new(seed: u64) -> Damage {
        Damage { state: seed, out: String::new() }
    }

    /// Half of the time the first option, which is the undamaged one.
    fn pick<'a>(&mut self, options: &[&'a str]) -> &'a str {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        options.get((self.state >> 33) as usize % (2 * options.len())).unwrap_or(&options[0])
    }

    fn put(&mut self, options: &[&str]) {
        let choice = self.pick(options);
        self.out.push_str(choice);
    }

    /// The reply.
    pub fn write(mut self, value: &Value) -> String {
        let dress = self.pick(&[
            "|",
            "```json\n|\n```",
            "Here it is: | Enjoy!",
            "<think>{\"a\": 1}</think>\n|",
            "\u{feff}|\r\n",
        ]);
        self.value(value);
        dress.replacen('|', &self.out, 1)
    }

    fn string(&mut self, text: &str) {
        let json = Value::from(text).to_string();
        let inside = &json[1..json.len() - 1];
        let has_escapes = text.contains(['\\', '"', '“', '”']);
        let written = match self.pick(&["json", "single", "curly", "raw"]) {
            "single" if !has_escapes => format!("'{}'", inside.replace('\'', "\\'")),
            "curly" if !has_escapes => format!("“{inside}”"),
            "raw" if !has_escapes => format!("\"{text}\""),
            _ => json,
        };
        self.out.push_str(&written);
    }

    fn separate(&mut self, is_first: bool) {
        if is_first {
            self.put(&["", " ", "\n  ", "\n/* first */ "]);
        } else {
            self.put(&[", ", ",\n", "\n", ";\n", ",,", ", // next\n", " /* and */, ", "，", ",\u{a0}"]);
        }
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Null => self.put(&["null", "None", "undefined"]),
            Value::Bool(true) => self.put(&["true", "True"]),
            Value::Bool(false) => self.put(&["false", "False"]),
            Value::Number(number) => self.out.push_str(&number.to_string()),
            Value::String(text) => self.string(text),
            Value::Array(items) => {
                self.out.push('[');
                for (index, item) in items.iter().enumerate() {
                    self.separate(index == 0);
                    self.value(item);
                }
                self.put(&["]", ",]", " # end\n]"]);
            }
            Value::Object(members) => {
                self.out.push('{');
                for (index, (key, value)) in members.iter().enumerate() {
                    self.separate(index == 0);
                    let quote = self.pick(&["\"", "'", ""]);
                    self.out.push_str(&format!("{quote}{key}{quote}"));
                    self.put(&[": ", ":", " : ", "："]);
                    self.value(value);
                }
                self.put(&["}", ",}", "\n}"]);
            }
        }
    }
}
