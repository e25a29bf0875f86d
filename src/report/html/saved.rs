//! A study as its folder holds it. A run is read as a sweep of one curve with one point.

use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Atlas;
use crate::report::json::FORMAT;
use crate::report::naming::{DRAWINGS, RUN, SWEEP, SWEEP_RECORD};
use crate::study::sweep::{Curve, Point};
use crate::{Error, Result};

#[derive(Deserialize)]
pub struct Saved {
    /// The program that made it.
    pub version: String,
    /// Its fingerprint.
    pub study: String,
    pub command: String,
    /// The settings that its curves share.
    pub config: toml::Table,
    #[serde(default)]
    pub varied: Vec<String>,
    /// The loads, if the user listed them.
    pub loads: Option<Vec<f64>>,
    #[serde(default)]
    pub curves: Vec<Curve>,
    /// A run's workload in its own words.
    #[serde(default)]
    pub workload_summary: Vec<(String, String)>,
    #[serde(skip)]
    pub is_run: bool,
    /// Its folder's name, which tells it from others on one page.
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub atlas: Atlas,
}

impl Saved {
    /// Reads a folder that `sweep` or `run --report` wrote.
    pub fn open(folder: &Path) -> Result<Self> {
        let Some(path) = [SWEEP, RUN].map(|it| folder.join(it)).into_iter().find(|it| it.exists())
        else {
            return Err(no_study(folder).at(folder.display()));
        };
        let read = |path: &Path| fs::read_to_string(path).map_err(|cause| damaged(path, cause));
        let mut study = Self::parse(&path, &read(&path)?)?;
        let path = folder.join(DRAWINGS);
        study.atlas = decode(&path, &read(&path)?)?;
        if !study.atlas.belongs_to(&study.study, &study.curves) {
            return Err(damaged(&path, "these are not the drawings of the results beside them"));
        }
        let full = folder.canonicalize().map_err(|cause| Error::reading(folder, cause))?;
        study.name = full.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(study)
    }

    /// Reads the results alone. The file's name says whether they are a run's.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let mut study: Self = decode(path, text)?;
        study.is_run = path.ends_with(RUN);
        if study.is_run {
            let (mut curve, mut point): (Curve, Point) = (decode(path, text)?, decode(path, text)?);
            let load = setting(&curve.config, "workload", "load");
            point.load = load.and_then(|it| it.as_float().or(it.as_integer().map(|it| it as f64)));
            curve.points.push(point);
            study.curves = vec![curve];
        }
        let is_whole = |curve: &Curve| curve.values.len() == study.varied.len();
        match !study.curves.is_empty() && study.curves.iter().all(is_whole) {
            true => Ok(study),
            false => Err(damaged(path, "its curves are not those of its settings")),
        }
    }
}

/// One of a study's resolved settings.
pub fn setting<'a>(config: &'a toml::Table, section: &str, name: &str) -> Option<&'a toml::Value> {
    config.get(section)?.get(name)
}

fn decode<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    #[derive(Deserialize)]
    struct Frame {
        format: u32,
    }
    let Frame { format } = serde_json::from_str(text).map_err(|cause| damaged(path, cause))?;
    if format > FORMAT {
        let cause = format!("the file has format {format}, and this flitsim reads up to {FORMAT}");
        return Err(Error::new(cause, "use the flitsim that wrote it").at(path.display()));
    }
    serde_json::from_str(text).map_err(|cause| damaged(path, cause))
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    let remedy = "restore the file, or run the study again";
    Error::new(format!("the file is missing or damaged: {cause}"), remedy).at(path.display())
}

fn no_study(folder: &Path) -> Error {
    let remedy = "name a folder that `flitsim sweep` or `flitsim run --report` wrote";
    if folder.join(SWEEP_RECORD).exists() {
        Error::new("the sweep in this folder is unfinished", "its own command resumes it")
    } else if folder.is_dir() {
        Error::new(format!("this folder has neither {SWEEP} nor {RUN}"), remedy)
    } else {
        Error::new("this is not a folder", remedy)
    }
}
