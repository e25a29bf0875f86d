//! The studies on one page, with a name and a colour for each curve.

use std::collections::BTreeSet;

use crate::report::html::Saved;
use crate::report::html::atlas::{MOST_SHEETS, Sheet};
use crate::report::html::drawing::Drawing;
use crate::report::html::saved::setting;
use crate::study::sweep::{Curve, Point};

/// The most strokes in all the drawings of a page, which take about 25 bytes each.
const MOST_STROKES: usize = 64_000;
/// Studies that differ in more settings than this go by their folders' names.
const MOST_NAMING_SETTINGS: usize = 2;

pub struct Subject {
    pub studies: Vec<Saved>,
    /// What tells each study from the others.
    pub names: Vec<String>,
    drawings: Vec<Drawing>,
    /// For each sheet that is shown: its study, its index there, and its drawing here.
    sheets: Vec<[usize; 3]>,
}

/// One curve, or one run.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub study: &'a Saved,
    pub curve: &'a Curve,
    pub network: &'a str,
    pub colour: usize,
    /// If it is shown in detail: its sheet, and the number of its drawing on the page.
    pub sheet: Option<(&'a Sheet, usize)>,
}

impl Subject {
    pub fn new(mut studies: Vec<Saved>) -> Self {
        let names = names_of(&studies);
        let is_overlay = studies.len() > 1;
        for (study, name) in studies.iter_mut().zip(&names) {
            for (curve, network) in study.curves.iter_mut().zip(&study.atlas.networks) {
                curve.label = match (is_overlay, study.varied.is_empty()) {
                    (false, true) => network.clone(),
                    (false, false) => continue,
                    (true, true) => name.clone(),
                    (true, false) => format!("{name}: {}", curve.label),
                };
            }
        }
        let mut subject = Self { studies, names, drawings: Vec::new(), sheets: Vec::new() };
        subject.choose_sheets();
        subject
    }

    /// The studies take turns, while there is room for their drawings.
    fn choose_sheets(&mut self) {
        let turns = (0..MOST_SHEETS).flat_map(|at| (0..self.studies.len()).map(move |it| (it, at)));
        for (study, at) in turns {
            let atlas = &self.studies[study].atlas;
            let Some(sheet) = atlas.sheets.get(at).filter(|_| self.sheets.len() < MOST_SHEETS)
            else {
                continue;
            };
            let drawing = &atlas.drawings[sheet.drawing];
            let strokes: usize = self.drawings.iter().map(|it| it.strokes.len()).sum();
            let number = match self.drawings.iter().position(|known| known == drawing) {
                Some(number) => number,
                None if strokes > 0 && strokes + drawing.strokes.len() > MOST_STROKES => continue,
                None => {
                    self.drawings.push(drawing.clone());
                    self.drawings.len() - 1
                }
            };
            self.sheets.push([study, at, number]);
        }
    }

    /// Every curve of every study.
    pub fn entries(&self) -> Vec<Entry<'_>> {
        let mut entries = Vec::new();
        for (number, study) in self.studies.iter().enumerate() {
            let first = entries.len();
            for (curve, network) in study.curves.iter().zip(&study.atlas.networks) {
                entries.push(Entry { study, curve, network, colour: entries.len(), sheet: None });
            }
            for &[_, at, drawing] in self.sheets.iter().filter(|sheet| sheet[0] == number) {
                let sheet = &study.atlas.sheets[at];
                entries[first + sheet.curve].sheet = Some((sheet, drawing));
            }
        }
        entries
    }

    /// Those that are shown in detail.
    pub fn detailed(&self) -> Vec<Entry<'_>> {
        self.entries().into_iter().filter(|entry| entry.sheet.is_some()).collect()
    }

    pub fn drawing(&self, number: usize) -> &Drawing {
        &self.drawings[number]
    }

    pub fn drawings(&self) -> &[Drawing] {
        &self.drawings
    }

    /// What all the curves have in common: `8×8 mesh, dimension-order routing, uniform traffic`.
    pub fn title(&self) -> String {
        let described: Vec<_> = self.entries().iter().map(Entry::describe).collect();
        let shared =
            described[0].iter().filter(|&part| described.iter().all(|it| it.contains(part)));
        let networks = BTreeSet::from_iter(described.iter().map(|parts| &parts[0])).len();
        let several = (networks > 1).then(|| format!("{networks} networks"));
        several.into_iter().chain(shared.cloned()).collect::<Vec<_>>().join(", ")
    }
}

impl<'a> Entry<'a> {
    pub fn label(&self) -> &'a str {
        &self.curve.label
    }

    /// Its one point, unless it is a curve over the load.
    pub fn only_point(&self) -> Option<&'a Point> {
        self.curve.points.first().filter(|point| self.study.is_run || point.load.is_none())
    }

    pub fn setting(&self, section: &str, name: &str) -> Option<&'a toml::Value> {
        setting(&self.curve.config, section, name)
    }

    fn describe(&self) -> Vec<String> {
        let text = |section, name| self.setting(section, name)?.as_str();
        let parts = [
            Some(self.network.to_owned()),
            text("routing", "algorithm").map(|name| format!("{name} routing")),
            text("workload", "kind").filter(|&kind| kind != "synthetic").map(str::to_owned),
            text("workload", "pattern").map(|name| format!("{name} traffic")),
        ];
        parts.into_iter().flatten().collect()
    }
}

/// The settings in which the studies differ, if they are few and tell them apart.
fn names_of(studies: &[Saved]) -> Vec<String> {
    let words = |study: &Saved| -> Vec<String> {
        let sections = study.config.iter().filter_map(|(name, it)| Some((name, it.as_table()?)));
        let leaves = sections.flat_map(|(name, it)| it.iter().map(move |leaf| (name, leaf)));
        let word = |(section, (name, value)): (&String, (&String, &toml::Value))| {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            format!("{section}.{name}={text}")
        };
        leaves.map(word).collect()
    };
    let all: Vec<_> = studies.iter().map(words).collect();
    let own = |words: &Vec<String>| {
        let is_own = |word: &&String| !all.iter().all(|other| other.contains(word));
        let own: Vec<_> = words.iter().filter(is_own).cloned().collect();
        (1..=MOST_NAMING_SETTINGS).contains(&own.len()).then(|| own.join(" "))
    };
    let are_distinct = |names: &Vec<String>| BTreeSet::from_iter(names).len() == names.len();
    let by_settings: Option<Vec<_>> = all.iter().map(own).collect();
    let by_folders = Some(studies.iter().map(|study| study.name.clone()).collect());
    let numbered = || (1..).zip(studies).map(|(at, it)| format!("{} ({at})", it.name)).collect();
    [by_settings, by_folders].into_iter().flatten().find(are_distinct).unwrap_or_else(numbered)
}
