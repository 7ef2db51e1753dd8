//! Runs the command.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

pub const SCHEMA: &str = r#"{"type": "object", "required": ["name", "age"],
    "properties": {"name": {"type": "string"}, "age": {"type": "integer", "minimum": 0}}}"#;

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// The path of a new file that holds `content`.
pub fn file(content: impl AsRef<[u8]>) -> String {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let path =
        format!("{}/{}-{}", env!("CARGO_TARGET_TMPDIR"), std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
    std::fs::write(&path, content).unwrap();
    path
}

pub fn run(args: &[&str], input: impl AsRef<[u8]>) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_llm-output"));
    command.args(args).env_clear().env("LLM_OUTPUT_API_KEY", "key-for-the-mock");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // The command may end without reading.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
    Output { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}
