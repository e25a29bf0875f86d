//! Reads which modules of `src/` name items of which.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The names from the crate's root to a module.
pub type Module = Vec<String>;

/// A path in the code, and the name that it has there.
struct Mention {
    path: Vec<String>,
    name: String,
    is_use: bool,
}

/// A module's file, without its comments and tests.
struct File {
    mentions: Vec<Mention>,
    /// The words that follow a `pub`, which take in the names of all that it offers.
    offered: BTreeSet<String>,
}

/// The files of a crate.
#[derive(Default)]
pub struct Sources(BTreeMap<Module, File>);

/// An item of `to` that `from` names. A re-export counts for the module that defines it.
pub struct Import<'a> {
    pub from: &'a Module,
    pub to: Module,
    pub name: &'a str,
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it| !is_in_word(it)).filter(|word| !word.is_empty())
}

/// Words, `::` and single marks.
fn tokens(mut code: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = code.chars().next() {
        let length = match code.find(|it| !is_in_word(it)).unwrap_or(code.len()) {
            0 if code.starts_with("::") => 2,
            0 => first.len_utf8(),
            length => length,
        };
        tokens.extend((!first.is_whitespace()).then_some(&code[..length]));
        code = &code[length..];
    }
    tokens
}

/// Takes a path from the front of `rest`, or several if it ends in braces.
fn take_paths(rest: &mut &[&str], mut path: Vec<String>, is_use: bool, found: &mut Vec<Mention>) {
    while let [word, "::", after @ ..] = *rest {
        path.push(word.to_string());
        *rest = after;
    }
    let Some(&last) = rest.split_off_first() else { return };
    if last == "{" {
        while rest[0] != "}" {
            take_paths(rest, path.clone(), is_use, found);
            *rest = rest.strip_prefix(&[","]).unwrap_or(rest);
        }
        *rest = &rest[1..];
        return;
    }
    path.extend((last != "self").then(|| last.to_owned()));
    let mut name = path[path.len() - 1].clone();
    if let ["as", alias, after @ ..] = *rest {
        (name, *rest) = (alias.to_string(), after);
    }
    found.push(Mention { path, name, is_use });
}

impl File {
    fn new(text: &str) -> Self {
        let lines = text.lines().map(str::trim).take_while(|line| *line != "mod tests {");
        let lines: Vec<_> = lines.filter(|line| !line.starts_with("//")).collect();
        let code = lines.join("\n");
        let tokens = tokens(&code);
        let (mut rest, mut mentions) = (&tokens[..], Vec::new());
        while let [first, second, ..] = *rest {
            match (first, second) {
                ("use", _) if rest.get(2) == Some(&"::") => {
                    rest = &rest[1..];
                    take_paths(&mut rest, Vec::new(), true, &mut mentions);
                }
                ("in", "crate") => rest = &rest[2..],
                (_, "::") => take_paths(&mut rest, Vec::new(), false, &mut mentions),
                _ => rest = &rest[1..],
            }
        }
        let heads = lines.iter().filter(|line| line.starts_with("pub"));
        let heads = heads.filter_map(|line| line.split([':', '<', '=', '{']).next());
        Self { mentions, offered: heads.flat_map(words).map(str::to_owned).collect() }
    }
}

impl Sources {
    pub fn of_flitsim() -> Self {
        let (src, mut sources) =
            (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Self::default());
        let mut paths = vec![src.clone()];
        while let Some(path) = paths.pop() {
            let inner = path.strip_prefix(&src).unwrap().to_str().unwrap();
            if path.is_dir() {
                paths.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
            } else if inner.ends_with(".rs") && inner != "main.rs" && !inner.ends_with("tests.rs") {
                sources.add(inner, &fs::read_to_string(&path).unwrap());
            }
        }
        sources
    }

    pub fn add(&mut self, path: &str, text: &str) {
        let names = words(path).filter(|word| !["lib", "mod", "rs"].contains(word));
        self.0.insert(names.map(str::to_owned).collect(), File::new(text));
    }

    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        self.0.keys()
    }

    pub fn imports(&self) -> impl Iterator<Item = Import<'_>> {
        self.0.iter().flat_map(move |(from, file)| {
            let mentions = file.mentions.iter();
            mentions.map(move |it| Import { from, to: self.home(from, &it.path), name: &it.name })
        })
    }

    /// The module that defines what `path` means in `module`. Another crate's item is its own.
    fn home(&self, module: &Module, path: &[String]) -> Module {
        let Some((first, rest)) = path.split_first() else { return module.clone() };
        let child = [module.as_slice(), std::slice::from_ref(first)].concat();
        let uses = || self.0[module].mentions.iter().filter(|it| it.is_use);
        if first == "crate" {
            self.home(&Vec::new(), rest)
        } else if first == "super" {
            self.home(&module[..module.len() - 1].to_vec(), rest)
        } else if self.0.contains_key(&child) {
            self.home(&child, rest)
        } else if let Some(found) = uses().find(|it| it.name == *first && it.path[0] != *first) {
            self.home(module, &[&found.path, rest].concat())
        } else {
            let globs = uses().filter(|it| it.name == "*" && it.path[0] != *first && first != "*");
            let mut homes = globs.map(|it| self.home(module, &it.path[..it.path.len() - 1]));
            homes.find(|it| self.0[it].offered.contains(first)).unwrap_or_else(|| module.clone())
        }
    }
}
