//! Markup that several sections use.

use maud::{Markup, PreEscaped, html};
use serde::Serialize;

use super::markers::swatch;
use super::subject::Entry;
use crate::report::run::load_text;
use crate::report::text::{TextTable, grouped};

/// The most rows of a table. The folder's files have them all.
const MOST_ROWS: usize = 500;

/// How good a piece of news is. Each has a sign of its own, as well as a colour.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Good,
    Doubtful,
    Bad,
}

pub fn badge(tone: Tone, text: &str) -> Markup {
    let (class, sign) = match tone {
        Tone::Good => ("good", "✓"),
        Tone::Doubtful => ("doubtful", "!"),
        Tone::Bad => ("bad", "✕"),
    };
    html! { span class={ "badge " (class) } { span aria-hidden="true" { (sign) } (text) } }
}

/// JSON for the script. With no `<` left in it, no text can end the element.
pub fn data(value: &impl Serialize) -> Markup {
    let json = serde_json::to_string(value).expect("the page's data has only text keys");
    html! { script type="application/json" { (PreEscaped(json.replace('<', "\\u003c"))) } }
}

/// Text in which backticks enclose commands.
pub fn prose(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// A curve's marker and label.
pub fn name(entry: &Entry) -> Markup {
    html! { span.name { (swatch(entry.colour)) span { (entry.label()) } } }
}

/// A number with about four digits, or all those of a whole number.
pub fn number(value: f64) -> String {
    let sign = if value < 0.0 { "−" } else { "" };
    let digits = match value.abs() {
        size if size.fract() == 0.0 || size >= 1000.0 => grouped(size.round() as u64),
        size @ 1.0.. => format!("{size:.2}"),
        size => load_text(size),
    };
    format!("{sign}{digits}")
}

/// Columns of numbers are set to the right.
pub fn table(table: &TextTable) -> Markup {
    let is_number =
        |cell: &String| cell.starts_with(|it: char| it.is_ascii_digit() || "–−".contains(it));
    let class = |column: usize| table.rows.iter().all(|row| is_number(&row[column])).then_some("n");
    let classes: Vec<_> = (0..table.header.len()).map(class).collect();
    html! {
        div.scroll { table {
            thead { tr { @for (title, class) in table.header.iter().zip(&classes) {
                th class=[class] { (title) }
            } } }
            tbody { @for row in table.rows.iter().take(MOST_ROWS) { tr {
                @for (cell, class) in row.iter().zip(&classes) { td class=[class] { (cell) } }
            } } }
        } }
        (left_out(table.rows.len(), MOST_ROWS, "rows"))
    }
}

/// Says so if only some of a number of things are shown.
pub fn left_out(all: usize, shown: usize, things: &str) -> Markup {
    html! {
        @if all > shown {
            p.note {
                "Only " (grouped(shown as u64)) " of the " (grouped(all as u64)) " " (things)
                " are shown. The files of the study have them all."
            }
        }
    }
}

/// A panel for each curve, one of which is shown at a time.
pub fn tabs(panels: Vec<(Entry, Markup)>) -> Option<Markup> {
    let markup = html! {
        div.tabs {
            @if panels.len() > 1 {
                div.choices role="group" aria-label="Curve" {
                    @for (index, (entry, _)) in panels.iter().enumerate() {
                        button type="button" aria-pressed=(index == 0) { (name(entry)) }
                    }
                }
            }
            @for (index, (_, panel)) in panels.iter().enumerate() {
                div.panel hidden[index > 0] { (panel) }
            }
        }
    };
    (!panels.is_empty()).then_some(markup)
}

/// The place for a drawing of a network, with its buttons.
pub fn paper(description: &str) -> Markup {
    html! {
        div.paper {
            canvas role="img" aria-label=(description) {}
            div.zoom {
                button type="button" data-zoom="1.6" aria-label="Zoom in" { "+" }
                button type="button" data-zoom="0.625" aria-label="Zoom out" { "−" }
            }
        }
    }
}
