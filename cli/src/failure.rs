//! How the command ends when it does not succeed.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

pub struct Failure {
    code: u8,
    message: String,
}

impl Failure {
    /// `message` starts with `error[kind]: `.
    pub fn refused(message: String) -> Failure {
        Failure { code: 1, message }
    }

    pub fn usage(message: impl Display) -> Failure {
        Failure { code: 2, message: format!("error: {message}") }
    }

    pub fn report(self) -> ExitCode {
        say(&self.message);
        ExitCode::from(self.code)
    }
}

/// Writes a line to standard error, which may be closed.
pub fn say(message: &str) {
    let _ = writeln!(std::io::stderr(), "{message}");
}
