//! The frame of the page: its heading, its sections in order, and the embedded style and script.

use maud::{DOCTYPE, PreEscaped, html};

use super::Saved;
use super::views::{SECTIONS, Subject, data, overview};

/// By this a file is known to be one of these pages.
pub const GENERATOR: &str = r#"<meta name="generator" content="flitsim">"#;
/// The browser itself sees to it that the page loads nothing.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

const STYLE: &str = concat!(
    include_str!("assets/theme.css"),
    include_str!("assets/page.css"),
    include_str!("assets/figures.css"),
);

/// One module, in which each file may use those before it.
const SCRIPT: &str = concat!(
    include_str!("assets/dom.js"),
    include_str!("assets/theme.js"),
    include_str!("assets/controls.js"),
    include_str!("assets/plot.js"),
    include_str!("assets/geometry.js"),
    include_str!("assets/paper.js"),
    include_str!("assets/network.js"),
    include_str!("assets/deadlock.js"),
    include_str!("assets/reel.js"),
    include_str!("assets/flits.js"),
    include_str!("assets/timeline.js"),
    include_str!("assets/stepper.js"),
);

pub fn page(studies: Vec<Saved>) -> String {
    let subject = Subject::new(studies);
    let shown = SECTIONS.iter().filter_map(|(id, title, view)| Some((id, title, view(&subject)?)));
    let sections: Vec<_> = shown.collect();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                (PreEscaped(GENERATOR))
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (subject.title()) " · flitsim" }
                style { (PreEscaped(STYLE)) }
            }
            body {
                nav {
                    a.brand href="#" { "flitsim" }
                    @for (id, title, _) in &sections { a href={ "#" (id) } { (title) } }
                    button #theme type="button" { "Light / dark" }
                }
                main {
                    header { (overview(&subject)) }
                    @for (id, title, body) in &sections {
                        section id=(id) { h2 { (title) } (body) }
                    }
                    noscript { p.note { "The networks are drawn by a script, which is turned off." } }
                }
                div #tip role="status" hidden {}
                div #drawings hidden { (data(&subject.drawings())) }
                script type="module" { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string() + "\n"
}
