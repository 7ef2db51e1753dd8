//! What a validator has against a value.

use std::error::Error;
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

/// An error of someone else's, kept as a source. It is only ever shown, so no panic can leave it half changed.
#[derive(Debug)]
pub struct Failure(AssertUnwindSafe<Arc<dyn Error + Send + Sync>>);

impl Failure {
    pub fn new(error: Box<dyn Error + Send + Sync>) -> Failure {
        Failure(AssertUnwindSafe(error.into()))
    }

    pub fn error(&self) -> &(dyn Error + 'static) {
        &*self.0.0
    }
}

impl Clone for Failure {
    fn clone(&self) -> Failure {
        Failure(AssertUnwindSafe(self.0.0.clone()))
    }
}

impl PartialEq for Failure {
    fn eq(&self, other: &Failure) -> bool {
        self.error().to_string() == other.error().to_string()
    }
}

impl Eq for Failure {}

/// A validator's error that says more than a message: where the mistake is, or that it is not the model's.
///
/// ```
/// use llm_output::{LlmOutput, Objection};
///
/// #[derive(Debug, serde::Deserialize, LlmOutput)]
/// #[llm(validate = Route::has_no_pause)]
/// struct Route {
///     stops: Vec<String>,
/// }
///
/// impl Route {
///     fn has_no_pause(&self) -> Result<(), Objection> {
///         match self.stops.windows(2).position(|pair| pair[0] == pair[1]) {
///             Some(at) => Err(Objection::new("it is the stop before").at(format!("stops[{}]", at + 1))),
///             None => Ok(()),
///         }
///     }
/// }
///
/// let error = Route::from_llm_text("{stops: [Oban, Mull, Mull]}").unwrap_err();
/// assert_eq!(error.problems()[0].path(), "stops[2]");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Objection {
    #[doc(hidden)]
    pub message: String,
    #[doc(hidden)]
    pub path: String,
    #[doc(hidden)]
    pub failure: Option<Failure>,
}

impl Objection {
    /// The value is wrong, and the model is told why.
    pub fn new(message: impl fmt::Display) -> Objection {
        Objection { message: message.to_string(), path: String::new(), failure: None }
    }

    /// The check itself failed, as when a database is down. The call ends, and the model is told nothing.
    ///
    /// `error` is then the [`source`](Error::source) of the call's error.
    pub fn fatal(error: impl Into<Box<dyn Error + Send + Sync>>) -> Objection {
        let failure = Failure::new(error.into());
        Objection { failure: Some(failure.clone()), ..Objection::new(failure.error()) }
    }

    /// Names the value at fault, such as `lines[2].sku`, starting from the one that the validator was given.
    #[must_use]
    pub fn at(mut self, path: impl Into<String>) -> Objection {
        self.path = path.into();
        self
    }

    #[doc(hidden)]
    pub fn __objection(self) -> Objection {
        self
    }
}

impl fmt::Display for Objection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.message)
    }
}

impl Error for Objection {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.failure.as_ref().map(Failure::error)
    }
}

/// Makes an objection of any other error of a validator. [`Objection`]'s own method of this name comes first.
pub trait Objects: fmt::Display {
    #[doc(hidden)]
    fn __objection(&self) -> Objection {
        Objection::new(self)
    }
}

impl<E: fmt::Display + ?Sized> Objects for E {}
