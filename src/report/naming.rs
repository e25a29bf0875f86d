//! What studies, their folders and the files in them are called.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::{Error, Result};

pub const DEFAULT_PARENT: &str = "flitsim-out";
pub const RUN: &str = "run.json";
pub const SWEEP: &str = "sweep.json";
/// A sweep writes this first, and [`SWEEP`] last.
pub const SWEEP_RECORD: &str = "study.json";
pub const PAGE: &str = "report.html";
/// The page's drawings of the networks.
pub const DRAWINGS: &str = "drawings.json";

/// The SHA-256, in hexadecimal.
pub fn hash(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes))
}

pub fn hash_file(path: &Path) -> Result<String> {
    let digest = || -> io::Result<_> {
        let (mut file, mut hasher) =
            (BufReader::with_capacity(1 << 16, File::open(path)?), Sha256::new());
        while let bytes @ [_, ..] = file.fill_buf()? {
            let count = bytes.len();
            hasher.update(bytes);
            file.consume(count);
        }
        Ok(hex(&hasher.finalize()))
    };
    digest().map_err(|cause| Error::reading(path, cause))
}

fn hex(digest: &[u8]) -> String {
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Text that is safe in a file's name.
pub fn slug(text: &str) -> String {
    let text = text.replace('×', "x").to_lowercase();
    let words = text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    words.collect::<Vec<_>>().join("-").chars().take(60).collect()
}

/// A study's folder under [`DEFAULT_PARENT`]. A number sets it apart from any that are taken.
pub fn default_folder(words: &str, study: &str, is_taken: impl Fn(&Path) -> bool) -> PathBuf {
    let name = format!("{words}-{study:.8}");
    let mut path = Path::new(DEFAULT_PARENT).join(&name);
    let mut attempt = 1;
    while path.exists() && is_taken(&path) {
        attempt += 1;
        path.set_file_name(format!("{name}-{attempt}"));
    }
    path
}
