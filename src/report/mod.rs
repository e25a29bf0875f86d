//! Results as text, CSV, JSON, plots and HTML.

pub mod check;
pub(crate) mod html;
pub(crate) mod json;
pub(crate) mod naming;
pub mod plot;
pub(crate) mod run;
pub mod scaling;
pub(crate) mod settings;
pub(crate) mod sweep;
pub mod text;
pub(crate) mod topology;

use std::path::Path;

use crate::{Error, Result};

/// Writes a file, or says which could not be written.
pub fn write_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    std::fs::write(path, contents).map_err(|cause| Error::writing(path, cause))
}

/// A file's name and contents.
pub(crate) type File = (String, Vec<u8>);
