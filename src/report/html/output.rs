//! Rebuilds a page from saved studies, in a place where it overwrites nothing but another page.

use std::fs;
use std::path::{Path, PathBuf};

use super::Saved;
use super::page::{GENERATOR, page};
use crate::report::naming::{DEFAULT_PARENT, PAGE, RUN, SWEEP, SWEEP_RECORD, hash};
use crate::report::write_file;
use crate::{Error, Result};

/// The most studies on one page.
const MOST_STUDIES: usize = 64;

/// Writes the page of some studies' folders, and says where. `out` is an HTML file or a folder.
pub fn rebuild(folders: &[PathBuf], out: Option<&Path>) -> Result<PathBuf> {
    if folders.len() > MOST_STUDIES {
        let cause = format!("a page holds at most {MOST_STUDIES} studies");
        return Err(Error::new(cause, "name fewer folders, or make one sweep with --vary"));
    }
    let mut studies: Vec<Saved> = Vec::new();
    for folder in folders {
        let study = Saved::open(folder)?;
        if studies.iter().any(|other| other.study == study.study) {
            let cause = "an earlier folder holds the same study";
            return Err(Error::new(cause, "name each study once").at(folder.display()));
        }
        studies.push(study);
    }
    let is_html = |path: &Path| {
        path.extension()
            .is_some_and(|it| ["html", "htm"].iter().any(|end| it.eq_ignore_ascii_case(end)))
    };
    let path = match (out, folders) {
        (Some(file), _) if is_html(file) => file.to_owned(),
        (Some(folder), _) => folder.join(PAGE),
        (None, [folder]) => folder.join(PAGE),
        (None, _) => Path::new(DEFAULT_PARENT).join(overlay_name(&studies)),
    };
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let is_own =
        matches!(folders, [only] if only.canonicalize().ok() == folder.canonicalize().ok());
    if !(is_own && path.ends_with(PAGE)) {
        refuse_others_files(folder, &path)?;
    }
    fs::create_dir_all(folder).map_err(|cause| Error::writing(folder, cause))?;
    write_file(&path, page(studies))?;
    Ok(path)
}

fn overlay_name(studies: &[Saved]) -> String {
    let names: String = studies.iter().map(|study| study.study.as_str()).collect();
    format!("overlay-{:.8}.html", hash(names))
}

fn refuse_others_files(folder: &Path, path: &Path) -> Result<()> {
    let holds_study = [SWEEP, SWEEP_RECORD, RUN].iter().any(|name| folder.join(name).exists());
    let is_page = || fs::read_to_string(path).is_ok_and(|text| text.contains(GENERATOR));
    let cause = if holds_study && path.file_name().is_some_and(|it| it.eq_ignore_ascii_case(PAGE)) {
        "this is the page of the study in its folder"
    } else if path.exists() && !is_page() {
        "this file is there already, and is not a page that flitsim wrote"
    } else {
        return Ok(());
    };
    Err(Error::new(cause, "give --out another name").at(path.display()))
}
