//! Installs a `tracing` subscriber while other tests are running.

use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Record};
use tracing::{Dispatch, Event, Id, Metadata, Subscriber};

struct Deaf;

impl Subscriber for Deaf {
    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(LevelFilter::OFF)
    }
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        false
    }
    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }
    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

/// Makes `subscriber` the global one.
///
/// While there is only one, `tracing` asks the default about each new event. A thread that comes just before the
/// default is set would turn that event off for good. With a second one alive, it asks all that were made.
pub fn install(subscriber: impl Subscriber + Send + Sync + 'static) {
    let _second: Dispatch = Dispatch::new(Deaf);
    tracing::subscriber::set_global_default(subscriber).expect("only one test installs a subscriber");
}
