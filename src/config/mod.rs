//! Reads settings from a TOML file, a BookSim file or a preset, and from `KEY=VALUE` arguments.

mod booksim;
#[doc(hidden)]
pub mod presets;
pub(crate) mod snapshot;
mod toml_file;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::settings::{Origin, Settings, nearest};
use crate::study::catalogue;
use crate::topology::{KIND, families, graph};
use crate::{Error, Result};

const MOST_FILE_BYTES: u64 = 1 << 24;

/// Reads a command's `[CONFIG] [KEY=VALUE]...`.
pub fn from_command_line(words: &[String]) -> Result<Settings> {
    match words {
        [first, rest @ ..] if !first.contains('=') || Path::new(first).is_file() => {
            load_with(first, rest)
        }
        _ => overridden(Settings::default(), words),
    }
}

/// Reads a TOML or BookSim file or, if there is no such file, the preset of that name.
pub fn load(name: &str) -> Result<Settings> {
    load_with(name, &[])
}

/// As [`load`], with `KEY=VALUE` overrides. After a BookSim file they may use BookSim's keys too.
pub fn load_with(name: &str, arguments: &[String]) -> Result<Settings> {
    let path = Path::new(name);
    if !path.is_file() {
        if let Some(preset) = presets::find(name) {
            return overridden(preset.settings()?, arguments);
        }
        if let Some(remedy) = guess_meaning(name) {
            return Err(Error::new("there is no such file or preset", remedy).at(name));
        }
    }
    if graph::is_listing(path)? {
        return overridden(of_listing(path), arguments);
    }
    if path.extension().is_some_and(|it| it == "csv" || it == "tra" || it == "bz2") {
        let remedy = format!("name it in a setting: workload.kind=trace workload.file={name}");
        return Err(Error::new("this is data, and not a configuration", remedy).at(name));
    }
    let text = read_text(path)?;
    if booksim::recognises(path, &text) {
        return booksim::translate(path, &text, arguments);
    }
    overridden(toml_file::parse(path, &text)?, arguments)
}

/// What a word that is neither a file nor a preset was probably meant to be.
fn guess_meaning(word: &str) -> Option<String> {
    if catalogue().iter().any(|key| key.name == word) {
        return Some(format!("write a setting with no spaces, as {word}=VALUE"));
    } else if families().any(|family| family.names.contains(&word)) {
        return Some(format!("choose a topology with {KIND}={word}"));
    }
    let guess = nearest(word, presets::PRESETS.iter().map(|preset| preset.name))?;
    Some(format!("did you mean `{guess}`?"))
}

/// An anynet listing alone is a network, with flitsim's defaults for all else.
fn of_listing(path: &Path) -> Settings {
    let (mut settings, name) =
        (Settings::default(), path.file_name().unwrap_or_default().to_string_lossy());
    for (key, value) in [(KIND.info.name, graph::GRAPH.name()), (graph::FILE.info.name, &name)] {
        settings.set(key, value.into(), Origin::Line(path.to_owned(), 1));
    }
    settings
}

fn overridden(mut settings: Settings, arguments: &[String]) -> Result<Settings> {
    arguments.iter().try_for_each(|argument| settings.apply(argument))?;
    Ok(settings)
}

fn read_text(path: &Path) -> Result<String> {
    let failed = |cause| Error::reading(path, cause);
    let file = File::open(path).map_err(failed)?.take(MOST_FILE_BYTES + 1);
    let mut bytes = Vec::new();
    DecodeReaderBytesBuilder::new()
        .strip_bom(true)
        .build(file)
        .read_to_end(&mut bytes)
        .map_err(failed)?;
    if bytes.len() as u64 > MOST_FILE_BYTES {
        let cause = format!("the file is larger than {MOST_FILE_BYTES} bytes");
        return Err(Error::new(cause, "check that it is a configuration").at(path.display()));
    }
    // Comments in older files come in any encoding.
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
