//! A translation in progress. It goes on past a problem, so that one message can name them all.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use toml::Value;

use super::gaps::{Effect, Gap, Gaps};
use super::keys;
use super::syntax::{self, Statement};
use crate::settings::{Key, Origin, Settings, nearest};
use crate::{Error, Result};

/// Past this many unknown keys the file is no configuration, and the rest go unnamed.
const MOST_UNKNOWN_KEYS: usize = 200;

pub struct Import<'a> {
    path: &'a Path,
    /// The last statement for each key.
    given: BTreeMap<String, Statement>,
    read: BTreeSet<String>,
    /// The first problem with each key.
    problems: BTreeMap<String, String>,
    /// The user's dotted settings, and the translation so far.
    settings: Settings,
    pub gaps: Gaps,
}

impl<'a> Import<'a> {
    pub fn new(
        path: &'a Path,
        statements: impl Iterator<Item = Statement>,
        overrides: Settings,
    ) -> Self {
        let given: BTreeMap<_, _> = statements.map(|it| (it.key.clone(), it)).collect();
        let known: BTreeSet<_> = keys::names().collect();
        let mut problems = BTreeMap::new();
        for key in given.keys().filter(|key| !known.contains(key.as_str())).take(MOST_UNKNOWN_KEYS)
        {
            let hint = nearest(&syntax::shortened(key), keys::names())
                .map_or("it may belong to a fork or an older version".to_owned(), |guess| {
                    format!("did you mean `{guess}`?")
                });
            problems.insert(key.clone(), format!("BookSim 2 has no such key; {hint}"));
        }
        for Statement { key, value, .. } in known.iter().filter_map(|&key| given.get(key)) {
            if keys::is_numeric(key) && syntax::number(value).is_none() {
                problems.insert(key.clone(), "BookSim 2 takes one number here".to_owned());
            }
        }
        Self {
            path,
            given,
            read: BTreeSet::new(),
            problems,
            settings: overrides,
            gaps: Gaps::default(),
        }
    }

    /// The configuration file.
    pub fn path(&self) -> &'a Path {
        self.path
    }

    pub fn origin(&self, key: &str) -> Origin {
        let default = || Origin::Default(self.path.to_owned());
        self.given.get(key).map_or_else(default, |statement| statement.origin.clone())
    }

    /// Whether the user gave a setting of flitsim's, which replaces its translation.
    pub fn is_overridden<T>(&self, key: &Key<T>) -> bool {
        self.settings.origin(key).is_some() && self.settings.translation(key.info.name).is_none()
    }

    /// The value that the user gave such a setting, if it is a name.
    pub fn overriding_name(&self, key: &Key<String>) -> Option<String> {
        self.is_overridden(key).then(|| self.settings.clone().optional(key).ok()?)?
    }

    fn value(&self, key: &str) -> &str {
        self.given.get(key).map_or_else(|| keys::default_of(key), |it| it.value.as_str())
    }

    /// The value given, or BookSim's default.
    pub fn text(&mut self, key: &str) -> String {
        self.read.insert(key.to_owned());
        self.value(key).to_owned()
    }

    /// A number that is part of a key's value. A bad one is refused, and stands in as the least.
    pub fn number_in(&mut self, key: &str, text: &str, range: RangeInclusive<f64>) -> f64 {
        syntax::number(text).filter(|number| range.contains(number)).unwrap_or_else(|| {
            let (text, least, most) = (syntax::shortened(text), range.start(), range.end());
            self.refuse(key, format!("`{text}` is not a number from {least} to {most}"));
            *least
        })
    }

    /// As [`number_in`](Self::number_in), for a whole number.
    pub fn whole_in(&mut self, key: &str, text: &str, range: RangeInclusive<u32>) -> u32 {
        let number = self.number_in(key, text, f64::from(*range.start())..=f64::from(*range.end()));
        if number.fract() != 0.0 {
            self.refuse(key, format!("{number} is not a whole number"));
        }
        number as u32
    }

    pub fn whole(&mut self, key: &str, range: RangeInclusive<u32>) -> u32 {
        let text = self.text(key);
        self.whole_in(key, &text, range)
    }

    /// A whole number, or `None` for a negative one, with which BookSim leaves a key unset.
    pub fn whole_if_set(&mut self, key: &str) -> Option<u32> {
        let is_unset = syntax::number(&self.text(key)).is_some_and(|number| number < 0.0);
        (!is_unset).then(|| self.whole(key, 0..=u32::MAX))
    }

    pub fn flag(&mut self, key: &str) -> bool {
        self.whole(key, 0..=u32::MAX) > 0
    }

    /// A key's value for each traffic class. The last item of a vector holds for the rest.
    pub fn per_class(&mut self, key: &str, classes: usize) -> Vec<String> {
        let text = self.text(key);
        let items = syntax::items(&text);
        if items.len() > classes {
            self.note(key, format!("an item is for one class, so only the first {classes} apply"));
        }
        (0..classes).map(|class| items[class.min(items.len() - 1)].to_owned()).collect()
    }

    /// Gives a setting of flitsim's, which errors then trace to `key`.
    pub fn put(&mut self, key: &str, name: &str, value: impl Into<Value>) {
        self.settings.import(name, value.into(), self.origin(key), key);
    }

    /// Translates a whole number as it stands. The setting's own range applies.
    pub fn copy(&mut self, key: &str, name: &str) {
        let value = self.whole(key, 0..=u32::MAX);
        self.put(key, name, value);
    }

    /// Refuses any value but BookSim's default, since `feature` is not modelled.
    pub fn need_default(&mut self, key: &str, feature: &str) {
        let (value, default) = (self.text(key), keys::default_of(key));
        let is_same_number = syntax::number(&value).is_some_and(|it| default.parse() == Ok(it));
        if value != default && !is_same_number {
            self.refuse(key, format!("{feature} is not modelled; use {default}"));
        }
    }

    pub fn refuse(&mut self, key: &str, cause: impl Display) {
        self.problems.entry(key.to_owned()).or_insert_with(|| cause.to_string());
    }

    pub fn note(&mut self, key: &str, text: impl Display) {
        self.settings.note(self.about(key, text));
    }

    /// Limits the load, because the setting `name` that was put for `key` lacks BookSim's `rule`.
    /// A user who gives that setting has chosen flitsim's.
    pub fn limit_load(&mut self, key: &str, name: &str, rule: &str, effect: Effect) {
        let Some(value) = self.settings.translation(name) else { return };
        let consent = format!("{name}={}", value.to_string().trim_matches('"'));
        let cause = self.about(key, format!("not modelled: {rule}"));
        self.settings.note(match effect {
            Effect::Batches { .. } => format!("{cause}; the two agree only under light load"),
            Effect::AtAnyLoad => cause.clone(),
        });
        self.gaps.list.push(Gap { cause, consent, effect });
    }

    fn about(&self, key: &str, text: impl Display) -> String {
        let [name, value] = [key, self.value(key)].map(syntax::shortened);
        format!("{}: {name} = {value}: {text}", self.origin(key))
    }

    /// The settings, or all the problems.
    pub fn finish(mut self) -> Result<Settings> {
        if !self.problems.is_empty() {
            return Err(self.refusal());
        }
        let unread = self.given.keys().map(String::as_str).filter(|key| !self.read.contains(*key));
        let (reporting, idle): (Vec<_>, Vec<_>) = unread.partition(|it| keys::is_for_reporting(it));
        let reasons = [
            (reporting, "only for BookSim's sampling or printing"),
            (idle, "without effect on this run, in BookSim too"),
        ];
        for (keys, reason) in reasons.into_iter().filter(|(keys, _)| !keys.is_empty()) {
            self.settings.note(format!("{}: {reason}: {}", self.path.display(), keys.join(", ")));
        }
        if !self.gaps.list.is_empty() {
            self.settings.load_limit = Some(Arc::new(self.gaps));
        }
        Ok(self.settings)
    }

    fn refusal(&self) -> Error {
        let mut problems: Vec<_> = self.problems.iter().collect();
        problems.sort_by_key(|(key, _)| match self.origin(key) {
            Origin::Line(_, line) => line,
            _ => u64::MAX,
        });
        let lines: Vec<_> = problems.iter().map(|(key, cause)| self.about(key, cause)).collect();
        let remedy = "correct or remove what is named; `key=value` after the file's name \
                      overrides a value";
        match &lines[..] {
            [only] => Error::new(only, remedy),
            _ => {
                let cause = format!("{} settings cannot be imported:", lines.len());
                Error::new(format!("{cause}\n  {}", lines.join("\n  ")), remedy)
                    .at(self.path.display())
            }
        }
    }
}
