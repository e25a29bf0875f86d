//! What the butterfly, omega and Beneš networks share: stages of routers, joined by one-way links.

use super::{Digits, Field, STAGES, part_of_layer, port};
use crate::Result;
use crate::settings::Settings;
use crate::topology::{Builder, ClosedForm, NODES_PER_ROUTER, Shape, Topology};
use crate::units::RouterId;

/// How a stage's outputs lead to the next stage's rows, whose numbers are written in base `radix`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Exchange {
    /// The port replaces the digit in this place.
    Replace(u32),
    /// The digits move up one place, and the port becomes the lowest: a perfect shuffle.
    Shuffle,
}

/// A family's plan of a multistage network.
#[derive(Debug, Clone)]
pub(super) struct Plan {
    pub description: String,
    pub radix: u32,
    /// Digits in a row's number.
    pub digits: u32,
    /// One for each stage but the last. The last `digits` of them must set the digits from the
    /// highest down; at most as many come before those.
    pub exchanges: Vec<Exchange>,
}

/// The shape of a butterfly, omega or Beneš network. Routers are numbered stage by stage.
#[derive(Debug, Clone)]
pub struct Multistage {
    plan: Plan,
    rows: Digits,
    stage_of: Vec<u8>,
}

impl Multistage {
    /// Builds a network in which each node enters the first stage and leaves the last.
    pub(super) fn build(settings: &mut Settings, plan: Plan) -> Result<Topology> {
        let radix = plan.radix;
        let nodes_per_row = settings.get_or(&NODES_PER_ROUTER, radix)?;
        let (rows, last) = (u64::from(radix).saturating_pow(plan.digits), plan.exchanges.len());
        let ports_of = |router| {
            let is_end = [0, last as u64].contains(&(u64::from(router) / rows));
            radix.max(if is_end { nodes_per_row } else { 0 }).into()
        };
        let [nodes, routers] =
            [nodes_per_row.into(), last as u64 + 1].map(|each| rows.saturating_mul(each));
        let mut builder = Builder::for_settings(settings, (routers, nodes, 0.0), ports_of)
            .map_err(|error| error.about(STAGES))?;
        let rows = rows as u32;
        for (first, exchange) in (0..).step_by(rows as usize).zip(&plan.exchanges) {
            for (row, output) in (0..rows).flat_map(|row| (0..radix).map(move |port| (row, port))) {
                let (next_row, input) = exchange.follow(row, output, radix, rows);
                builder.one_way(port(first + row, output), port(first + rows + next_row, input));
            }
        }
        // A shuffle comes before the first stage too.
        let shuffles = plan.exchanges.contains(&Exchange::Shuffle);
        for node in 0..nodes as u32 {
            let (row, seat) = (node / nodes_per_row, node % nodes_per_row);
            let entry = if shuffles { port(node % rows, node / rows) } else { port(row, seat) };
            builder.attach(entry, port(last as u32 * rows + row, seat))?;
        }
        Ok(builder.finish(Self {
            rows: Digits::new(&vec![radix; plan.digits as usize]),
            stage_of: (0..routers as u32).map(|router| (router / rows) as u8).collect(),
            plan,
        }))
    }

    /// The stages at the start in which every output leads to every destination.
    #[inline]
    pub(crate) fn free_stages(&self) -> usize {
        self.plan.exchanges.len() - self.plan.digits as usize
    }

    /// The paths between any two nodes.
    pub(crate) fn paths(&self) -> u32 {
        self.plan.radix.pow(self.free_stages() as u32)
    }

    /// The digits of the rows' numbers.
    #[inline]
    pub(crate) fn rows(&self) -> &Digits {
        &self.rows
    }

    /// A router's stage.
    #[inline]
    pub(crate) fn stage_of(&self, router: RouterId) -> usize {
        self.stage_of[router as usize].into()
    }

    /// The digits of a router's row.
    pub(crate) fn row_of(&self, router: RouterId) -> u32 {
        self.rows.packed(router % self.rows.count())
    }

    /// The digit of the last row that is the only port towards it, unless the stage is free or last.
    pub(crate) fn tag_field(&self, stage: usize) -> Option<Field> {
        let place = self.plan.exchanges.len().checked_sub(stage + 1)?;
        (stage >= self.free_stages()).then(|| self.rows.field(place))
    }
}

impl Exchange {
    /// The row and the input port that an output leads to.
    fn follow(self, row: u32, output: u32, radix: u32, rows: u32) -> (u32, u32) {
        match self {
            Self::Replace(place) => {
                let weight = radix.pow(place);
                let old = row / weight % radix;
                (row - old * weight + output * weight, old)
            }
            Self::Shuffle => ((row * radix + output) % rows, row * radix / rows),
        }
    }
}

impl Shape for Multistage {
    fn describe(&self) -> String {
        self.plan.description.clone()
    }

    fn default_routing(&self) -> &'static str {
        "destination-tag"
    }

    /// A part has the same stretch of every stage, once the shuffles before it are undone.
    fn parts(&self, count: u32) -> Option<Vec<u32>> {
        let (rows, radix) = (self.rows.count(), self.plan.radix);
        let (mut turned, mut parts) = (1, Vec::new());
        for exchange in self.plan.exchanges.iter().map(Some).chain([None]) {
            let upright = |row| row % turned * (rows / turned) + row / turned;
            parts.extend((0..rows).map(|row| part_of_layer(upright(row), rows, count)));
            turned *= if exchange == Some(&Exchange::Shuffle) { radix } else { 1 };
        }
        Some(parts)
    }

    fn closed_form(&self) -> ClosedForm {
        let Plan { radix, exchanges, .. } = &self.plan;
        // Splitting the rows by one digit cuts half the links of each exchange that replaces it.
        let cut_exchanges = exchanges.iter().filter(|&&each| each == Exchange::Replace(0)).count();
        let cut_links = cut_exchanges as u64 * u64::from(self.rows.count() * (radix / 2));
        ClosedForm {
            diameter: Some(exchanges.len() as u32),
            mean_distance: Some(exchanges.len() as f64),
            bisection_links: (cut_links > 0 && radix.is_multiple_of(2)).then_some(cut_links),
        }
    }

    fn router_label(&self, router: RouterId) -> String {
        format!("S{}:{}", self.stage_of(router), router % self.rows.count())
    }
}
