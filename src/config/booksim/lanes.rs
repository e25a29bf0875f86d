//! BookSim's subnets and VC ranges, as message classes.

use super::import::Import;
use crate::units::VcMask;

/// Overlapping ranges count as one if each has this share of it, as BookSim's defaults do.
const LEAST_SHARE_OF_RANGE: f64 = 0.75;

/// The VCs of one subnet that a type of packet may use.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lane {
    subnet: u32,
    begin: u32,
    /// One past the last.
    end: u32,
    /// The key to name if the lane cannot be translated.
    key: String,
}

fn subnets(import: &mut Import<'_>) -> u32 {
    import.whole("subnets", 1..=VcMask::CAPACITY)
}

fn vcs(import: &mut Import<'_>) -> u32 {
    import.whole("num_vcs", 1..=VcMask::CAPACITY)
}

impl Lane {
    /// A packet that is neither request nor reply takes any subnet and any VC.
    pub fn all(import: &mut Import<'_>) -> Vec<Self> {
        let vcs = vcs(import);
        let lane = |subnet| Self { subnet, begin: 0, end: vcs, key: "num_vcs".to_owned() };
        (0..subnets(import)).map(lane).collect()
    }

    /// The lane of a type such as `read_request`.
    pub fn of_type(import: &mut Import<'_>, name: &str) -> Self {
        let (vcs, last_subnet) = (vcs(import), subnets(import) - 1);
        let subnet = import.whole(&format!("{name}_subnet"), 0..=last_subnet);
        let key = format!("{name}_end_vc");
        // Its routing functions alone pay no heed to the ranges.
        if import.text("topology") == "dragonflynew" {
            return Self { subnet, begin: 0, end: vcs, key };
        }
        let half = if name.ends_with("reply") { vcs / 2..vcs } else { 0..vcs / 2 };
        let begin = import.whole_if_set(&format!("{name}_begin_vc")).unwrap_or(half.start);
        let end = import.whole_if_set(&key).map_or(half.end, |last| last.saturating_add(1));
        if begin >= end || end > vcs {
            let cause = format!("the range from VC {begin} is empty or past the last VC");
            import.refuse(&key, format!("{cause}; keep it within 0 to {}", vcs - 1));
            return Self { subnet, begin: 0, end: vcs, key };
        }
        Self { subnet, begin, end, key }
    }

    fn width(&self) -> u32 {
        self.end - self.begin
    }

    fn holds(&self, other: &Self) -> bool {
        self.subnet == other.subnet && (self.begin..self.end).contains(&other.begin)
    }
}

/// The lanes that do not overlap, each of which is a message class.
pub struct MessageClasses(Vec<Lane>);

impl MessageClasses {
    /// Translates the lanes that the traffic uses, of which there is at least one.
    pub fn translate(import: &mut Import<'_>, mut lanes: Vec<Lane>) -> Self {
        lanes.sort();
        let mut classes: Vec<Lane> = Vec::new();
        for lane in &lanes {
            match classes.last_mut().filter(|class| class.holds(lane)) {
                Some(class) => class.end = class.end.max(lane.end),
                None => classes.push(lane.clone()),
            }
        }
        let (count, width) = (classes.len() as u32, classes[0].width());
        let are_separate = classes.iter().any(|class| class.subnet != classes[0].subnet);
        if are_separate && classes.windows(2).any(|pair| pair[0].subnet == pair[1].subnet) {
            let cause = "dividing packets by subnet and also by VC range is not modelled";
            import.refuse("subnets", format!("{cause}; give those of a subnet the same range"));
        }
        for class in classes.iter().filter(|class| class.width() != width) {
            let cause = "VC ranges of different sizes are not modelled";
            import.refuse(&class.key, format!("{cause}; give each {width} VCs"));
        }
        import.put("num_vcs", "router.vcs", count * width);
        super::routing::share_middle_vcs(import, width);
        if count > 1 {
            import.put("subnets", "router.classes", count);
            import.put("subnets", "router.separate_networks", are_separate);
        }
        if count > 1 && !are_separate {
            import.put("use_read_write", "endpoint.restart_vcs", true);
        }
        let classes = Self(classes);
        classes.account_for_overlaps(import, &lanes);
        classes
    }

    fn account_for_overlaps(&self, import: &mut Import<'_>, lanes: &[Lane]) {
        for lane in lanes {
            let class = &self.0[self.of(lane) as usize];
            let range = format!("VCs {} to {}", class.begin, class.end - 1);
            if f64::from(lane.width()) < LEAST_SHARE_OF_RANGE * f64::from(class.width()) {
                let cause = "VC ranges that partly overlap are not modelled";
                import.refuse(&lane.key, format!("{cause}; give it {range}, or VCs of its own"));
            } else if lane.width() < class.width() {
                import.note(&lane.key, format!("this range overlaps another, so both use {range}"));
            }
        }
    }

    /// The message class of a lane.
    pub fn of(&self, lane: &Lane) -> u32 {
        self.0.iter().position(|class| class.holds(lane)).expect("every lane was merged") as u32
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}
