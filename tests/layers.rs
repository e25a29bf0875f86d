//! Imports point one way: between folders as docs/architecture.md draws them, and within each.

mod imports;

use std::collections::{BTreeMap, BTreeSet};

use imports::{Import, Sources, words};

/// The modules of the page's diagram, each of which may import only those after it.
fn order() -> Vec<&'static str> {
    let page = include_str!("../docs/architecture.md");
    let rows = page.lines().filter(|line| line.starts_with("    ") && line.contains('→'));
    rows.flat_map(words).collect()
}

fn describe(Import { from, to, name }: &Import<'_>) -> String {
    format!("{} imports {name} from {}", from.join("::"), to.join("::"))
}

/// The two children of one module that an import leads from and to. There are none if one end is
/// inside the other.
fn siblings(Import { from, to, .. }: &Import<'_>) -> Option<(String, String)> {
    let fork = from.iter().zip(to).position(|(from, to)| from != to)?;
    Some((from[..=fork].join("::"), to[..=fork].join("::")))
}

/// The imports that are part of a cycle of siblings.
fn cycles(sources: &Sources) -> BTreeSet<String> {
    let mut imported = BTreeMap::<_, BTreeSet<_>>::new();
    for (from, to) in sources.imports().filter_map(|it| siblings(&it)) {
        imported.entry(from).or_default().insert(to);
    }
    let leads_back = |(from, to): (String, String)| {
        let (mut open, mut seen) = (vec![&to], BTreeSet::new());
        while let Some(module) = open.pop() {
            open.extend(imported.get(module).into_iter().flatten().filter(|it| seen.insert(*it)));
        }
        seen.contains(&from)
    };
    let imports = sources.imports().filter(|it| siblings(it).is_some_and(leads_back));
    imports.map(|it| describe(&it)).collect()
}

#[test]
fn every_import_points_down() {
    let (order, sources) = (order(), Sources::of_flitsim());
    let modules: BTreeSet<_> = sources.modules().filter_map(|it| Some(&**it.first()?)).collect();
    assert_eq!(modules, order.iter().copied().collect(), "the diagram must name every module");
    let place =
        |module: &[String]| order.iter().position(|it| Some(*it) == module.first().map(|it| &**it));
    let up =
        sources.imports().filter(|it| place(&it.to).is_some_and(|to| Some(to) < place(it.from)));
    let wrong: Vec<_> = up.map(|it| describe(&it)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn no_siblings_import_each_other() {
    let wrong = cycles(&Sources::of_flitsim());
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn no_other_report_imports_the_page() {
    for import in Sources::of_flitsim().imports() {
        assert!(siblings(&import).is_none_or(|it| it.1 != "report::html"), "{}", describe(&import));
    }
}

#[test]
fn a_cycle_is_found_through_groups_aliases_and_re_exports() {
    let mut sources = Sources::default();
    sources.add("lib.rs", "");
    sources.add("top/mod.rs", "pub use a::*; pub use c::C as Alias; pub struct Own;");
    sources.add("top/a.rs", "use super::{Own, b::{self, inner}};\npub struct A;");
    sources.add("top/b/mod.rs", "");
    sources.add("top/b/inner.rs", "fn f() { crate::top::Alias::new() }");
    sources.add("top/d.rs", "use super::A;");
    sources.add("top/c.rs", "// super::A\nuse super::Own;\nmod tests {\nuse super::super::A;");
    assert_eq!(cycles(&sources), BTreeSet::new());

    sources.add("top/c.rs", "use super::{Own, A,};");
    let expected = [
        "top::a imports b from top::b",
        "top::a imports inner from top::b::inner",
        "top::b::inner imports new from top::c",
        "top::c imports A from top::a",
    ];
    assert_eq!(cycles(&sources), expected.map(String::from).into());
}
