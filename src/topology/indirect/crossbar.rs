//! The crossbar.

use super::{attach_nodes, single_size};
use crate::topology::cube::SIZE;
use crate::topology::{Builder, ClosedForm, Family, Shape};

pub(super) const FAMILY: Family = Family {
    names: &["crossbar"],
    summary: "One router, with `topology.size` nodes.",
    keys: &[],
    build: |settings| {
        let ports = single_size(settings, "a crossbar", "give the number of its nodes")?;
        let mut builder = Builder::for_settings(settings, (1, ports.into(), 0.0), |_| ports.into())
            .map_err(|error| error.about(SIZE))?;
        attach_nodes(&mut builder, 1, 0..ports)?;
        Ok(builder.finish(Crossbar { ports }))
    },
};

/// The shape of a single router, with node n on port n.
#[derive(Debug, Clone)]
pub struct Crossbar {
    ports: u32,
}

impl Shape for Crossbar {
    fn describe(&self) -> String {
        format!("{}-port crossbar", self.ports)
    }

    fn default_routing(&self) -> &'static str {
        "minimal"
    }

    fn closed_form(&self) -> ClosedForm {
        ClosedForm { diameter: Some(0), mean_distance: Some(0.0), bisection_links: None }
    }
}
