//! What a caller may say about a reply besides its type.

/// How a reply ended, as the provider tells it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// Not known, so the text itself must show that it is whole.
    #[default]
    Unknown,
    /// The model stopped by itself. Missing closers are supplied.
    Stopped,
    /// The reply hit a token limit. It is truncated however whole it looks.
    Cut,
}

/// What to do with two different answers that fit equally well.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pick {
    /// Refuse the reply as ambiguous.
    #[default]
    Only,
    /// Take the first.
    First,
    /// Take the last.
    Last,
}
