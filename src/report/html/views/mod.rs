//! The sections of the page. Each gives its markup, or nothing if it has nothing to show.

mod curves;
mod deadlock;
mod latency;
mod markers;
mod network;
mod overview;
mod plot;
mod reproduce;
mod results;
mod series;
mod stepper;
mod subject;
mod widgets;
mod workload;

use maud::Markup;

pub use overview::overview;
pub use subject::Subject;
pub use widgets::data;

type View = fn(&Subject) -> Option<Markup>;

/// Each section's anchor, title and view.
pub const SECTIONS: [(&str, &str, View); 9] = [
    ("curves", "Curves", curves::view),
    ("network", "Network", network::view),
    ("latency", "Latency", latency::view),
    ("deadlock", "Deadlock", deadlock::view),
    ("steps", "Cycle by cycle", stepper::view),
    ("time", "Over time", series::view),
    ("workload", "Workload", workload::view),
    ("tables", "Tables", results::view),
    ("reproduce", "Reproduce", reproduce::view),
];
