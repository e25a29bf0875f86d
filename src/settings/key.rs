//! The definition of a setting, and of a named entry in a registry.

use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::ops::RangeInclusive;

use crate::Error;

/// What is known of a setting, whatever its type.
#[derive(Debug, Clone)]
pub struct KeyInfo {
    /// The dotted name, such as `router.vcs`.
    pub name: &'static str,
    /// What it means, with its unit and where it applies.
    pub doc: &'static str,
    /// The default as a user would type it, unless it depends on other settings.
    pub default: Option<&'static str>,
    /// The bounds on a number, or on each number of a list.
    pub range: Option<RangeInclusive<f64>>,
    /// Its type's [`Typed::schema`](super::Typed::schema).
    pub schema: fn(&Self) -> serde_json::Value,
}

/// A setting whose value is a `T`. Declare one with [`keys!`](crate::keys).
#[derive(Debug)]
pub struct Key<T> {
    /// The part that does not depend on `T`.
    pub info: KeyInfo,
    value: PhantomData<fn() -> T>,
}

impl<T> Key<T> {
    /// A key from its description.
    pub const fn new(info: KeyInfo) -> Self {
        Self { info, value: PhantomData }
    }

    /// An error about this setting. It is given the file and line of the setting later.
    pub fn error(&self, cause: impl Display, remedy: impl Display) -> Error {
        Error::new(cause, remedy).about(self)
    }
}

impl<T> Display for Key<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.info.name)
    }
}

/// A line of a registry: a topology, a routing algorithm, a pattern or a workload.
#[derive(Debug)]
pub struct Entry<Build> {
    /// Its name in settings, then any other spellings.
    pub names: &'static [&'static str],
    /// One sentence for the settings reference.
    pub summary: &'static str,
    /// The settings that its own file declares.
    pub keys: &'static [KeyInfo],
    /// Reads those settings and makes the thing.
    pub build: Build,
}

impl<Build> Entry<Build> {
    /// The name that results show.
    pub fn name(&self) -> &'static str {
        self.names[0]
    }
}

/// The settings of every entry of a registry.
pub(crate) fn keys_of<Build: 'static>(
    registry: impl IntoIterator<Item = &'static Entry<Build>>,
) -> impl Iterator<Item = &'static KeyInfo> {
    registry.into_iter().flat_map(|entry| entry.keys)
}
