//! A chart as inline SVG, which takes its colours from the theme and shows its values on hover.

use std::fmt::Write;

use maud::{Markup, html};

use super::markers::{Pixel, colour_class, markers, swatch};
use super::widgets::data;
use crate::report::plot::{Axis, Point, Reference, Scale};

const WIDTH: f64 = 560.0;
const HEIGHT: f64 = 330.0;
const TOP: f64 = 20.0;
const RIGHT: f64 = WIDTH - 18.0;
const BOTTOM: f64 = HEIGHT - 44.0;
/// The width of a character of a tick's label.
const CHARACTER: f64 = 7.0;
pub struct Plot {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub lines: Vec<Line>,
}

pub struct Line {
    pub label: String,
    pub colour: usize,
    pub shape: Shape,
    pub dots: Vec<Dot>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Markers joined by a line.
    Curve,
    Markers,
    Line,
    /// A histogram with bins of this width.
    Bins(f64),
}

/// A point, and what hovering over it shows: names and values.
pub struct Dot(pub Point, pub Vec<(String, String)>);

impl Plot {
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), x, y, lines: Vec::new() }
    }

    pub fn add(&mut self, label: &str, colour: usize, shape: Shape, dots: Vec<Dot>) {
        if !dots.is_empty() {
            self.lines.push(Line { label: label.to_owned(), colour, shape, dots });
        }
    }

    /// Both scales of the vertical axis, with a switch. Nothing if there are no points.
    pub fn render(&self) -> Option<Markup> {
        let logarithmic = Axis { logarithmic: true, min: None, max: None, ..self.y.clone() };
        let tips = self
            .lines
            .iter()
            .map(|line| (&line.label, line.dots.iter().map(|Dot(_, tip)| tip).collect::<Vec<_>>()));
        let markup = html! {
            figure.card.plot {
                figcaption {
                    h3 { (self.title) }
                    label.switch { input.log type="checkbox"; "log scale" }
                }
                (Frame::new(self, &self.y).svg("linear"))
                (Frame::new(self, &logarithmic).svg("logarithmic"))
                @if self.lines.len() > 1 {
                    div.legend { @for line in &self.lines {
                        button.name type="button" aria-pressed="true" {
                            (swatch(line.colour)) span { (line.label) }
                        }
                    } }
                }
                (data(&tips.collect::<Vec<_>>()))
            }
        };
        (!self.lines.is_empty()).then_some(markup)
    }
}

/// Some plots side by side, or nothing if all are empty.
pub fn grid(plots: impl IntoIterator<Item = Plot>) -> Option<Markup> {
    let figures: Vec<_> = plots.into_iter().filter_map(|plot| plot.render()).collect();
    (!figures.is_empty()).then(|| html! { div.grid { @for figure in &figures { (figure) } } })
}

/// A plot with one choice of scales.
struct Frame<'a> {
    plot: &'a Plot,
    x: Scale,
    y: Scale,
    left: f64,
}

impl<'a> Frame<'a> {
    fn new(plot: &'a Plot, y_axis: &Axis) -> Self {
        let points =
            || plot.lines.iter().flat_map(|it| it.dots.iter().map(|dot| (dot.0, it.shape)));
        let sides = |(point, shape): (Point, Shape)| match shape {
            Shape::Bins(width) => [point.x - width / 2.0, point.x + width / 2.0],
            _ => [point.x; 2],
        };
        let x = Scale::fit(&plot.x, points().flat_map(sides));
        let y =
            Scale::fit(y_axis, points().flat_map(|(it, _)| [it.y, it.y + it.error.unwrap_or(0.0)]));
        let widest = y.ticks.iter().map(|(_, text)| text.chars().count()).max().unwrap_or(0);
        Self { plot, x, y, left: 34.0 + CHARACTER * widest as f64 }
    }

    fn across(&self, position: f64) -> f64 {
        tenths(self.left + position * (RIGHT - self.left))
    }

    fn up(&self, position: f64) -> f64 {
        tenths(BOTTOM - position.clamp(0.0, 1.0) * (BOTTOM - TOP))
    }

    fn pixel(&self, point: &Point) -> Option<Pixel> {
        let (x, y) = self.x.position_inside(point.x).zip(self.y.position_inside(point.y))?;
        Some((self.across(x), self.up(y)))
    }

    fn svg(&self, class: &str) -> Markup {
        let Plot { title, x, y, lines } = self.plot;
        let pixels = |line: &Line| line.dots.iter().map(|dot| self.pixel(&dot.0)).collect();
        let places: Vec<Vec<_>> = lines.iter().map(pixels).collect();
        let middle = (TOP + BOTTOM) / 2.0;
        html! {
            svg class=(class) viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label=(title)
                tabindex="0" data-places=(serde_json::json!(places)) {
                (self.axes())
                text.title x=(self.across(0.5)) y=(HEIGHT - 6.0) { (x.label) }
                text.title transform={ "translate(13 " (middle) ")rotate(-90)" } { (y.label) }
                (self.references())
                @for (line, places) in lines.iter().zip(&places) { (self.line(line, places)) }
                circle.cursor r="7" {}
            }
        }
    }

    fn axes(&self) -> Markup {
        let labelled = || self.x.ticks.iter().filter(|(_, text)| !text.is_empty());
        let widest = labelled().map(|(_, text)| text.chars().count()).max().unwrap_or(1) as f64;
        let room = (RIGHT - self.left) / labelled().count().max(1) as f64;
        // Labels that would touch go on two rows, and then only some are shown.
        let stride = ((widest * CHARACTER + 6.0) / room).ceil().max(1.0) as usize;
        html! {
            @for (position, text) in &self.y.ticks {
                @let y = self.up(*position);
                path.rule.minor[text.is_empty()] d={ "M" (self.left) " " (y) "H" (RIGHT) } {}
                @if !text.is_empty() { text.end x=(self.left - 7.0) y=(y + 4.0) { (text) } }
            }
            path.axis d={ "M" (self.left) " " (BOTTOM) "H" (RIGHT) } {}
            @for (index, (position, text)) in labelled().step_by(stride.div_ceil(2)).enumerate() {
                @let x = self.across(*position);
                @let drop = if stride > 1 { 14.0 + 11.0 * (index % 2) as f64 } else { 18.0 };
                path.axis d={ "M" (x) " " (BOTTOM) "v4" } {}
                @let half = text.chars().count() as f64 * CHARACTER / 2.0 + 2.0;
                text x=(x.min(WIDTH - half)) y=(BOTTOM + drop) { (text) }
            }
        }
    }

    /// The labels of upright lines stand above the frame, and give way to each other.
    fn references(&self) -> Markup {
        let class = |line: &Reference| line.colour.map_or("neutral".into(), colour_class);
        let (mut taken, mut levels) = (Vec::<(f64, f64)>::new(), Vec::<f64>::new());
        let mut has_room = |x: f64, text: &str| {
            let half = text.chars().count() as f64 * CHARACTER / 2.0;
            let x = x.min(WIDTH - half);
            let is_free = taken.iter().all(|&(other, reach)| (x - other).abs() > half + reach);
            is_free.then(|| taken.push((x, half))).map(|()| x)
        };
        let mut is_clear = |y: f64| {
            levels.iter().all(|it| (it - y).abs() > 13.0).then(|| levels.push(y)).is_some()
        };
        html! {
            @for line in &self.plot.x.references {
                @if let Some(x) = self.x.position_inside(line.value).map(|it| self.across(it)) {
                    g.reference.(class(line)) data-colour=[line.colour] {
                        path d={ "M" (x) " " (TOP - 3.0) "V" (BOTTOM) } {}
                        @if let Some(x) = has_room(x, &line.label) {
                            text x=(x) y=(TOP - 8.0) { (line.label) }
                        }
                    }
                }
            }
            @for line in &self.plot.y.references {
                @if let Some(y) = self.y.position_inside(line.value).map(|it| self.up(it)) {
                    g.reference.(class(line)) data-colour=[line.colour] {
                        path d={ "M" (self.left) " " (y) "H" (RIGHT) } {}
                        @if is_clear(y) { text.start x=(self.left + 4.0) y=(y - 5.0) { (line.label) } }
                    }
                }
            }
        }
    }

    fn line(&self, line: &Line, places: &[Option<Pixel>]) -> Markup {
        let visible: Vec<_> = places.iter().flatten().copied().collect();
        let has_markers = matches!(line.shape, Shape::Curve | Shape::Markers) || visible.len() == 1;
        html! {
            g.series.(colour_class(line.colour)) data-colour=(line.colour) {
                @match line.shape {
                    Shape::Bins(width) => path.bins d=(self.bins(line, width)) {},
                    Shape::Markers => {},
                    _ => path.line d=(polyline(&visible)) {},
                }
                path.errors d=(self.error_bars(line)) {}
                @if has_markers && !matches!(line.shape, Shape::Bins(_)) {
                    (markers(line.colour, &visible))
                }
            }
        }
    }

    fn bins(&self, line: &Line, width: f64) -> String {
        let edge = |x: f64| self.across(self.x.position(x).unwrap_or(0.0).clamp(0.0, 1.0));
        let mut path = format!("M{} {BOTTOM}", edge(line.dots[0].0.x - width / 2.0));
        for Dot(point, _) in &line.dots {
            let y = self.up(self.y.position(point.y).unwrap_or(0.0));
            write!(path, "V{y}H{}", edge(point.x + width / 2.0)).expect("memory takes any write");
        }
        format!("{path}V{BOTTOM}")
    }

    fn error_bars(&self, line: &Line) -> String {
        let bar = |Dot(point, _): &Dot| {
            let ((x, _), error) = self.pixel(point).zip(point.error)?;
            let end = |y: f64| self.up(self.y.position(y).unwrap_or(0.0));
            let (low, high) = (end(point.y - error), end(point.y + error));
            (low - high > 4.0).then(|| format!("M{x} {low}m-3 0h6m-3 0V{high}m-3 0h6"))
        };
        line.dots.iter().filter_map(bar).collect()
    }
}

fn polyline(places: &[Pixel]) -> String {
    let steps = places.iter().enumerate();
    steps.map(|(at, (x, y))| format!("{}{x} {y}", if at == 0 { 'M' } else { 'L' })).collect()
}

fn tenths(pixels: f64) -> f64 {
    (pixels * 10.0).round() / 10.0
}

/// The names and values of a tip, without those that are missing.
pub fn tip<const N: usize>(rows: [(&str, Option<String>); N]) -> Vec<(String, String)> {
    rows.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}
