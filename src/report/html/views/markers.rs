//! The colour and marker by which a curve is known.

use maud::{Markup, html};

/// The colours in `theme.css`. Their number is prime to that of the markers.
const COLOURS: usize = 7;
const MARKERS: [&str; 4] = [
    "m-3.6 0a3.6 3.6 0 1 0 7.2 0a3.6 3.6 0 1 0-7.2 0",
    "m-3.3-3.3h6.6v6.6h-6.6z",
    "m0-4.8l4.5 8h-9z",
    "m0-4.8l4.8 4.8l-4.8 4.8l-4.8-4.8z",
];

pub type Pixel = (f64, f64);

pub fn colour_class(colour: usize) -> String {
    format!("c{}", colour % COLOURS)
}

/// Each shape comes filled, then hollow.
pub fn markers(colour: usize, places: &[Pixel]) -> Markup {
    let shape = MARKERS[colour % MARKERS.len()];
    let outline: String = places.iter().map(|(x, y)| format!("M{x} {y}{shape}")).collect();
    let is_hollow = colour / MARKERS.len() % 2 == 1;
    html! { path.marker.hollow[is_hollow].(colour_class(colour)) d=(outline) {} }
}

pub fn swatch(colour: usize) -> Markup {
    html! { svg.swatch viewBox="-7 -7 14 14" aria-hidden="true" { (markers(colour, &[(0.0, 0.0)])) } }
}
