//! Settings as given, and the record of which were used.
//!
//! Every module declares its own settings with [`keys!`](crate::keys) and reads them from a
//! [`Settings`]. Whatever nobody read is reported, so no setting is silently ignored.

mod declare;
mod extensions;
mod imported;
mod key;
mod sweep_table;
mod typed;
mod value;

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::Value;

pub(crate) use imported::{LoadLimit, MeanPath, Translator};
pub(crate) use key::keys_of;
pub use key::{Entry, Key, KeyInfo};
pub(crate) use sweep_table::SWEEP_PREFIX;
pub use typed::Typed;
pub use value::List;
pub(crate) use value::{parse_value, plain_name, split_list};

use crate::memory::Appetite;
use crate::{Error, Result};

/// Where a setting was given.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// A line of a file or a preset.
    Line(PathBuf, u64),
    /// A `KEY=VALUE` argument.
    Argument(String),
    /// A BookSim file that leaves a key at its default.
    Default(PathBuf),
}

impl Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(path, line) => write!(f, "{}:{line}", path.display()),
            Self::Argument(text) => write!(f, "argument `{text}`"),
            Self::Default(path) => write!(f, "{}, by default", path.display()),
        }
    }
}

/// The settings that a user gave, by dotted name.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Settings {
    given: BTreeMap<String, (Value, Origin)>,
    /// Every value that was read, defaults included, in the order of reading.
    #[serde(skip)]
    used: Vec<(&'static str, Value)>,
    /// Whether the file may have settings that end up unused: it is a preset, or an argument picked
    /// a registry entry.
    pub(crate) allows_leftovers: bool,
    /// The BookSim file that these settings override, if any.
    #[serde(skip)]
    pub(crate) translator: Option<Arc<dyn Translator>>,
    /// The settings that a sweep varies. They pick as an argument does.
    varied: Vec<String>,
    /// Every path that was read.
    pub(crate) files: Vec<PathBuf>,
    /// For each setting that was translated from a BookSim file, the key that it came from.
    imported: BTreeMap<String, String>,
    /// What the user should know about that translation.
    notes: Vec<String>,
    /// Absent if the translation holds at any load.
    #[serde(skip)]
    pub(crate) load_limit: Option<Arc<dyn LoadLimit>>,
    /// If these settings are read for a run, the least memory that it will take.
    #[serde(skip)]
    pub(crate) appetite: Option<Appetite>,
    /// Registry entries from other crates.
    #[serde(skip)]
    added: Vec<extensions::Added>,
}

impl Settings {
    /// Gives a setting, and returns the origin of any value that it replaces.
    pub fn set(&mut self, name: &str, value: Value, origin: Origin) -> Option<Origin> {
        let name = name.trim().to_lowercase().replace('-', "_");
        self.imported.remove(&name);
        self.given.insert(name, (value, origin)).map(|(_, origin)| origin)
    }

    /// Gives a setting as `KEY=VALUE`.
    pub fn apply(&mut self, argument: &str) -> Result<()> {
        let origin = Origin::Argument(argument.to_owned());
        let Some((name, text)) = argument.split_once('=') else {
            let remedy = "write a setting as KEY=VALUE with no spaces, such as router.vcs=4";
            return Err(Error::new("this is not a setting", remedy).at(origin));
        };
        self.set(name, parse_value(text), origin);
        Ok(())
    }

    /// Settings from `KEY=VALUE` arguments separated by white space.
    pub fn from_arguments(arguments: &str) -> Result<Self> {
        let mut settings = Self::default();
        arguments.split_whitespace().try_for_each(|argument| settings.apply(argument))?;
        Ok(settings)
    }

    /// Where the user gave this setting, if at all. Asking does not count as using it.
    pub fn origin<T>(&self, key: &Key<T>) -> Option<&Origin> {
        self.given.get(key.info.name).map(|(_, origin)| origin)
    }

    /// The value given or the key's default, if there is either.
    pub fn optional<T: DeserializeOwned>(&mut self, key: &Key<T>) -> Result<Option<T>> {
        let given = self.given.get(key.info.name).map(|(value, _)| value.clone());
        let Some(value) = given.or_else(|| key.info.default.map(parse_value)) else {
            return Ok(None);
        };
        check_range(key, &value)?;
        let (converted, value) =
            value::convert(&value).map_err(|cause| key.error(cause, remedy_for(key, &value)))?;
        check_range(key, &value)?;
        self.record(key, value);
        Ok(Some(converted))
    }

    /// The value given or the key's default. It is an error to have neither.
    pub fn get<T: DeserializeOwned>(&mut self, key: &Key<T>) -> Result<T> {
        let missing = || key.error("this setting is needed but not given", key.info.doc);
        self.optional(key)?.ok_or_else(missing)
    }

    /// The value given, or a default that depends on other settings.
    pub fn get_or<T: DeserializeOwned + Serialize>(
        &mut self,
        key: &Key<T>,
        default: T,
    ) -> Result<T> {
        if let Some(value) = self.optional(key)? {
            return Ok(value);
        }
        if let Ok(value) = Value::try_from(&default) {
            self.record(key, value);
        }
        Ok(default)
    }

    /// A file's path. One given in a file is relative to that file.
    pub fn path(&mut self, key: &Key<PathBuf>) -> Result<PathBuf> {
        let mut path = self.get(key)?;
        if let Some(Origin::Line(file, _)) = self.origin(key) {
            path = file.parent().unwrap_or(Path::new("")).join(path);
        }
        self.record(key, Value::String(path.display().to_string()));
        self.files.push(path.clone());
        Ok(path)
    }

    /// The registry entry that a setting names, or else the one named `default`.
    pub fn pick<'a, Build: 'static>(
        &mut self,
        key: &Key<String>,
        default: &str,
        registry: impl IntoIterator<Item = &'a Entry<Build>>,
    ) -> Result<&'a Entry<Build>> {
        let mut registry: Vec<_> = registry.into_iter().collect();
        self.added().for_each(|entry| registry.push(entry));
        let name = plain_name(&self.get_or(key, default.to_owned())?);
        let Some(entry) = registry.iter().find(|entry| entry.names.contains(&name.as_str())) else {
            let names: Vec<_> = registry.iter().map(|entry| entry.name()).collect();
            let guess = nearest(&name, names.iter().copied())
                .map_or(String::new(), |guess| format!("did you mean `{guess}`? "));
            let remedy = format!("{guess}choose one of {}", names.join(", "));
            return Err(key.error(format!("`{name}` is not known"), remedy));
        };
        self.allows_leftovers |= matches!(self.origin(key), Some(Origin::Argument(_)))
            || self.varied.iter().any(|name| name == key.info.name);
        self.record(key, Value::String(entry.name().to_owned()));
        Ok(entry)
    }

    fn record<T>(&mut self, key: &Key<T>, value: Value) {
        match self.used.iter_mut().find(|(name, _)| *name == key.info.name) {
            Some((_, recorded)) => *recorded = value,
            None => self.used.push((key.info.name, value)),
        }
    }

    /// Refuses a name that is not in the catalogue of all settings.
    pub(crate) fn refuse_unknown(&self, catalogue: &[&KeyInfo]) -> Result<()> {
        let catalogue = self.known(catalogue);
        let names = || catalogue.iter().map(|key| key.name);
        let is_known =
            |name: &str| name.starts_with(SWEEP_PREFIX) || names().any(|known| known == name);
        let Some((name, (_, origin))) = self.given.iter().find(|(name, _)| !is_known(name)) else {
            return Ok(());
        };
        let leaf = |name: &str| name.rsplit('.').next().map(str::to_owned);
        // A section's name alone stands for its first setting, such as `topology.kind`.
        let in_section = |known: &&str| known.split_once('.').is_some_and(|it| it.0 == name);
        let guess = names().find(|known| leaf(known) == leaf(name));
        let guess = guess.or(names().find(in_section)).or(nearest(name, names()));
        let remedy = guess.map_or("`flitsim settings` lists them all".to_owned(), |guess| {
            format!("did you mean `{guess}`?")
        });
        Err(Error::new(format!("there is no setting `{name}`"), remedy).at(origin))
    }

    /// Refuses a setting that nothing read. A preset's leftover settings are returned as notes
    /// instead. So are imported ones, and a file's where an argument replaced the kind of thing
    /// that it describes.
    pub fn refuse_unused(&self, catalogue: &[&KeyInfo]) -> Result<Vec<String>> {
        let mut notes = self.notes.clone();
        for (name, (_, origin)) in &self.given {
            if self.used.iter().any(|(used, _)| used == name) {
                continue;
            }
            if name.starts_with(SWEEP_PREFIX) {
                sweep_table::note_unused(name, origin, &mut notes)?;
                continue;
            }
            let cause = "it has no effect with the other settings";
            let is_left_over = self.allows_leftovers && matches!(origin, Origin::Line(..));
            if is_left_over || self.imported.contains_key(name) {
                notes.push(format!("{}: {name} is not used: {cause}", self.place(name, origin)));
                continue;
            }
            let known = self.known(catalogue);
            let doc = known.iter().find(|key| key.name == name).map_or("", |key| key.doc);
            let remedy = format!("remove it, or change what it depends on. {doc}");
            return Err(Error::new(cause, remedy).about(name).at(origin));
        }
        Ok(notes)
    }

    /// Drops the unread settings of some sections. A file's are returned as a note; an argument
    /// is an error.
    pub(crate) fn leave_out(&mut self, sections: &[&str], reason: &str) -> Result<Option<String>> {
        let is_left_out = |name: &&String| {
            name.split_once('.').is_some_and(|(section, _)| sections.contains(&section))
                && self.used.iter().all(|(used, _)| used != name)
        };
        let names: Vec<_> = self.given.keys().filter(is_left_out).cloned().collect();
        for name in &names {
            if let Some((_, origin @ Origin::Argument(_))) = self.given.remove(name) {
                let cause = format!("it has no effect, as {reason}");
                return Err(Error::new(cause, "remove it").about(name).at(origin));
            }
        }
        Ok((!names.is_empty()).then(|| format!("not used, as {reason}: {}", names.join(", "))))
    }

    /// Gives an error about a setting the place where that setting was given.
    pub(crate) fn locate(&self, error: Error) -> Error {
        match error.unplaced_setting().and_then(|name| self.given.get_key_value(name)) {
            Some((name, (_, origin))) => error.at(self.place(name, origin)),
            None => error,
        }
    }

    /// Every value that was read, defaults included, by section.
    pub fn resolved(&self) -> toml::Table {
        let mut sections = toml::Table::new();
        for (name, value) in &self.used {
            let (section, leaf) = name.split_once('.').expect("a key's name has a section");
            let section = sections.entry(section).or_insert_with(|| toml::Table::new().into());
            if let Value::Table(section) = section {
                section.insert(leaf.to_owned(), value.clone());
            }
        }
        sections
    }
}

/// A list of good values, where one is wanted, was probably meant for a sweep.
fn remedy_for<T: DeserializeOwned>(key: &Key<T>, value: &Value) -> String {
    let fits = |item: &Value| value::convert::<T>(item).is_ok();
    match value.clone().try_into() {
        Ok(List(items)) if items.len() > 1 && items.iter().all(fits) => {
            format!("give one value, or compare several with `flitsim sweep --vary {key}=A,B`")
        }
        _ => key.info.doc.to_owned(),
    }
}

fn check_range<T>(key: &Key<T>, value: &Value) -> Result<()> {
    let Some(range) = &key.info.range else { return Ok(()) };
    match value::numbers(value).into_iter().find(|number| !range.contains(number)) {
        Some(number) => Err(key.error(
            format!("{number} is out of range"),
            format!("give a value from {} to {}. {}", range.start(), range.end(), key.info.doc),
        )),
        None => Ok(()),
    }
}

/// The known name that `name` is most likely a misspelling of.
pub(crate) fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    known
        .map(|known| (strsim::damerau_levenshtein(name, known), known))
        .min()
        .filter(|(edits, _)| *edits <= name.len().div_ceil(3))
        .map(|(_, known)| known)
}
