//! Imports point one way, as docs/architecture.md draws them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The modules of the page's diagram, each of which may import only those after it.
fn order() -> Vec<&'static str> {
    let page = include_str!("../docs/architecture.md");
    let rows = page.lines().filter(|line| line.starts_with("    ") && line.contains('→'));
    rows.flat_map(words).collect()
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it| !is_in_word(it)).filter(|word| !word.is_empty())
}

fn sources(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| sources(entry.unwrap().path())).collect(),
        Err(_) => {
            path.extension().is_some_and(|it| it == "rs").then_some(path).into_iter().collect()
        }
    }
}

/// A file without its comments and tests.
fn code_of(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap();
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    lines.filter(|line| !line.trim_start().starts_with("//")).collect()
}

/// The first name of each path that follows `root`, in braces or not.
fn names_after<'a>(root: &str, code: &'a str) -> Vec<&'a str> {
    let mut names = Vec::new();
    for (at, _) in code.match_indices(root) {
        let rest = &code[at + root.len()..];
        names.extend(words(rest).next());
        let mut depth = 0;
        for (at, character) in rest.char_indices() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            match (depth, character) {
                (..=0, _) => break,
                (1, ',') => names.extend(words(rest[at..].split('}').next().unwrap()).next()),
                _ => {}
            }
        }
    }
    names
}

/// The module behind a name at the crate's root.
fn owner(name: &str) -> &str {
    match name {
        "Error" | "Result" => "error",
        "Cancel" => "cancel",
        "Settings" | "keys" => "settings",
        "Delivery" => "network",
        _ if order().contains(&name) => name,
        _ => "api",
    }
}

#[test]
fn every_import_points_down() {
    let (order, src) = (order(), Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    let place = |module: &str| order.iter().position(|&it| it == module);
    let (mut modules, mut wrong) = (BTreeSet::new(), Vec::new());
    for file in sources(src.clone()) {
        let inner = file.strip_prefix(&src).unwrap();
        let module = words(inner.to_str().unwrap()).next().unwrap();
        if ["lib", "main"].contains(&module) || inner.ends_with("tests.rs") {
            continue;
        }
        modules.insert(module.to_owned());
        let code = code_of(&file);
        let depth = inner.components().count() - usize::from(inner.ends_with("mod.rs"));
        for root in ["crate::".to_owned(), "super::".repeat(depth)] {
            let names = names_after(&root, &code).into_iter();
            let above = names.filter(|name| place(owner(name)) < place(module));
            wrong.extend(above.map(|name| format!("{} imports {name}", inner.display())));
        }
    }
    let drawn: BTreeSet<_> = order.iter().map(ToString::to_string).collect();
    assert_eq!(modules, drawn, "the diagram must name every module");
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn no_other_report_imports_the_page() {
    let report = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/report");
    for file in sources(report.clone()).iter().filter(|it| !it.starts_with(report.join("html"))) {
        let code = code_of(file);
        let names = ["report::", "super::"].map(|root| names_after(root, &code)).concat();
        assert!(!names.contains(&"html"), "{}", file.display());
    }
}

#[test]
fn grouped_imports_are_read() {
    let code = "use crate::{a::{b, c}, D, e::F,}; crate::g::h(i, j)";
    assert_eq!(names_after("crate::", code), ["a", "D", "e", "g"]);
}
