//! Settings that were translated from a BookSim file, and so may be given its keys too.

use std::any::Any;
use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use toml::Value;

use super::{Origin, Settings};
use crate::Result;

/// A file in another program's terms.
pub(crate) trait Translator: Any + Debug + Send + Sync + RefUnwindSafe {
    /// Adds the file's translation to `own`, with `foreign` values in place of the file's.
    fn translate(&self, own: Settings, foreign: Vec<(String, (Value, Origin))>)
    -> Result<Settings>;
}

/// Up to which load a translation gives the other program's results.
pub(crate) trait LoadLimit: Debug + Send + Sync + RefUnwindSafe {
    /// Refuses a load past the limit. `None` stands for as much as the network will take.
    fn check(&self, path: MeanPath, load: Option<f64>) -> Result<()>;
}

/// The way of an average packet under uniform traffic, and who shares it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct MeanPath {
    pub routers: f64,
    pub hop_cycles: f64,
    pub nodes_per_router: f64,
    pub nodes_per_port: f64,
}

impl Settings {
    /// Adds a file's translation to these settings, which override it.
    pub(crate) fn over(self, translator: impl Translator) -> Result<Self> {
        Self { translator: Some(Arc::new(translator)), ..self }.translated()
    }

    /// Lets `reader` use a copy of these settings, and places its error. A BookSim file is
    /// translated afresh, since what was given after it may change the translation.
    pub(crate) fn read<T>(&self, reader: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut settings = self.clone().translated()?;
        reader(&mut settings).map_err(|error| settings.locate(error))
    }

    fn translated(mut self) -> Result<Self> {
        let Some(translator) = self.translator.clone() else { return Ok(self) };
        let (imported, given) =
            (std::mem::take(&mut self.imported), std::mem::take(&mut self.given));
        let by_user = given.into_iter().filter(|(name, _)| !imported.contains_key(name));
        let (own, foreign): (Vec<_>, _) = by_user.partition(|(name, _)| name.contains('.'));
        translator.translate(
            Self { given: own.into_iter().collect(), notes: Vec::new(), load_limit: None, ..self },
            foreign,
        )
    }

    /// Gives a setting that stands for a BookSim key, unless it has been given already.
    pub(crate) fn import(&mut self, name: &str, value: Value, origin: Origin, key: &str) {
        if !self.given.contains_key(name) {
            self.set(name, value, origin);
            self.imported.insert(name.to_owned(), key.to_owned());
        }
    }

    /// The value that a setting has from the translation, unless the user replaced it.
    pub(crate) fn translation(&self, name: &str) -> Option<&Value> {
        self.imported.get(name).and(self.given.get(name)).map(|(value, _)| value)
    }

    /// Adds to the notes that [`refuse_unused`](Self::refuse_unused) returns.
    pub(crate) fn note(&mut self, text: String) {
        if !self.notes.contains(&text) {
            self.notes.push(text);
        }
    }

    /// An origin, with the BookSim key that the setting stands for.
    pub(super) fn place(&self, name: &str, origin: &Origin) -> String {
        let key = self.imported.get(name).filter(|_| !matches!(origin, Origin::Argument(_)));
        key.map_or(origin.to_string(), |key| format!("{origin} ({key})"))
    }
}
