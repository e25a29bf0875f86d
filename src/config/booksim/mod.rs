//! Translates a BookSim 2 configuration into flitsim's own settings.

mod gaps;
mod import;
mod keys;
mod lanes;
mod network;
mod pattern;
mod router;
mod routing;
mod syntax;
mod traffic;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toml::Value;

use crate::Result;
use crate::settings::{Origin, Settings, Translator};
use import::Import;
use syntax::Statement;

/// Whether a file is BookSim's rather than TOML. Its name need not tell: most have no extension.
pub(super) fn recognises(path: &Path, text: &str) -> bool {
    let has_extension = |name| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(name));
    let is_booksim =
        |line: &str| line.trim_start().starts_with("//") || syntax::code(line).contains(';');
    !has_extension("toml")
        && (has_extension("cfg") || text.lines().any(is_booksim))
        && !text.parse::<toml::Table>().is_ok_and(|table| !table.is_empty())
}

/// Reads a file and the arguments after it. A key with a dot is flitsim's and overrides the
/// translation. Any other is BookSim's and overrides what came before, as a further file does.
pub(super) fn translate(path: &Path, text: &str, arguments: &[String]) -> Result<Settings> {
    let in_file = |path: &Path, text: &str| {
        syntax::statements(text, |line| Origin::Line(path.to_owned(), line))
    };
    let (mut statements, mut overrides) = (in_file(path, text)?, Settings::default());
    for argument in arguments {
        let file = Path::new(argument);
        match argument.split_once('=') {
            Some((key, _)) if !key.contains('.') => {
                statements
                    .extend(syntax::statements(argument, |_| Origin::Argument(argument.clone()))?);
            }
            None if file.is_file() => statements.extend(in_file(file, &super::read_text(file)?)?),
            _ => overrides.apply(argument)?,
        }
    }
    overrides.over(Configuration { path: path.to_owned(), statements })
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Configuration {
    path: PathBuf,
    statements: Vec<Statement>,
}

impl Translator for Configuration {
    fn translate(
        &self,
        own: Settings,
        foreign: Vec<(String, (Value, Origin))>,
    ) -> Result<Settings> {
        let later = foreign.into_iter().map(|(key, (value, origin))| Statement {
            key,
            value: syntax::spelling(&value),
            origin,
        });
        let statements = self.statements.iter().cloned().chain(later);
        let mut import = Import::new(&self.path, statements, own);
        network::translate(&mut import);
        router::translate(&mut import);
        traffic::translate(&mut import);
        routing::translate(&mut import);
        import.finish()
    }
}
