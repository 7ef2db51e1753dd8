//! How the command ends when it does not succeed.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

/// The exit codes, from the mildest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blame {
    Reply = 1,
    Caller = 2,
    Provider = 3,
    /// As a shell reports SIGINT and SIGTERM.
    Interrupted = 130,
    Terminated = 143,
}

pub struct Failure {
    pub blame: Blame,
    pub message: String,
}

impl Failure {
    /// `message` starts with `error[kind]: `.
    pub fn refused(message: String) -> Failure {
        Failure { blame: Blame::Reply, message }
    }

    pub fn usage(message: impl Display) -> Failure {
        Failure { blame: Blame::Caller, message: inert(&format!("error: {message}")) }
    }

    pub fn report(self) -> ExitCode {
        say(&self.message);
        ExitCode::from(self.blame as u8)
    }
}

/// Writes a line to standard error, which may be closed.
pub fn say(message: &str) {
    let _ = writeln!(std::io::stderr(), "{message}");
}

/// `text` with every control character but the line break as a JSON escape, so that a terminal acts on none.
/// Compact JSON keeps its value.
pub fn inert(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() && c != '\n' { shown += &format!("\\u{:04x}", u32::from(c)) } else { shown.push(c) }
    }
    shown
}

/// As [`inert`], for a text that must not start a line of its own.
pub fn one_line(text: &str) -> String {
    inert(text).replace('\n', "\\n").replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
}
