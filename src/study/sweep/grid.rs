//! What a sweep is asked to cross: by arguments, or by a `[sweep]` table.

use toml::Value;

use crate::settings::{Origin, SWEEP_PREFIX, Settings, parse_value, split_list};
use crate::study::run::SEED;
use crate::{Error, Result};

/// The most combinations of varied settings.
const MOST_VARIANTS: usize = 4096;
pub(crate) const MOST_SEEDS: usize = 1024;

/// A setting and its values.
pub(super) struct Variation {
    pub name: String,
    /// Each value, and its text for labels.
    values: Vec<(Value, String)>,
    pub origin: Origin,
}

/// The settings to vary, the seeds and the loads, before any network is built.
pub(super) struct Grid {
    /// The settings of all variants, without the `[sweep]` table.
    pub base: Settings,
    pub variations: Vec<Variation>,
    /// Empty if there is just `run.seed`.
    pub seeds: Vec<u64>,
    /// With the place that gave them.
    pub loads: Option<(Vec<f64>, String)>,
    pub notes: Vec<String>,
}

impl Variation {
    fn from_argument(text: &str) -> Self {
        let (name, list) = text.split_once('=').unwrap_or((text, ""));
        let values = split_list(list).into_iter().map(|it| (parse_value(it), it.to_owned()));
        Self {
            name: name.trim().to_lowercase().replace('-', "_"),
            values: values.collect(),
            origin: Origin::Argument(format!("--vary {text}")),
        }
    }

    fn from_table(name: &str, list: Value, origin: Origin) -> Self {
        let labelled = |value: Value| {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            (value, text)
        };
        Self { name: name.to_owned(), values: items(list).map(labelled).collect(), origin }
    }

    fn is_in_file(&self) -> bool {
        !matches!(self.origin, Origin::Argument(_))
    }

    fn refusal(&self, cause: impl std::fmt::Display, remedy: &str) -> Error {
        Error::new(cause, remedy).at(&self.origin)
    }

    fn check(&self) -> Result<()> {
        let values = &self.values;
        if values.is_empty() {
            let remedy = match self.is_in_file() {
                true => "write KEY = [A, B, ..], such as router.vcs = [2, 4]",
                false => "write KEY=A,B,.., such as router.vcs=2,4",
            };
            Err(self.refusal("no values are listed", remedy))
        } else if values.len() > MOST_VARIANTS {
            let cause = format!("more than {MOST_VARIANTS} values are listed");
            Err(self.refusal(cause, "split the sweep"))
        } else if (1..values.len()).any(|at| values[..at].iter().any(|it| it.0 == values[at].0)) {
            Err(self.refusal("a value is listed twice", "list each once"))
        } else {
            Ok(())
        }
    }
}

impl Grid {
    /// `vary` and `loads` override the table in `settings`.
    pub fn new(settings: &Settings, vary: &[String], loads: Option<&[f64]>) -> Result<Self> {
        let mut base = settings.clone();
        let table = base.take_sweep_table();
        let mut grid = Self {
            base,
            variations: Vec::new(),
            seeds: Vec::new(),
            loads: None,
            notes: Vec::new(),
        };
        let mut seeds = None;
        for (name, value, origin) in table {
            let name = name.trim_start_matches(SWEEP_PREFIX);
            match name.strip_prefix("vary.").unwrap_or(name) {
                "seeds" => seeds = Some((value, origin)),
                "loads" => grid.loads = Some((read_loads(value, &origin)?, origin.to_string())),
                name if name.contains('.') => {
                    grid.add(Variation::from_table(name, value, origin))?
                }
                name => {
                    let remedy = "it takes `loads`, `seeds`, and lists such as router.vcs = [2, 4]";
                    let cause = format!("there is no `{name}` under [sweep]");
                    return Err(Error::new(cause, remedy).at(origin));
                }
            }
        }
        vary.iter().try_for_each(|text| grid.add(Variation::from_argument(text)))?;
        if let Some(loads) = loads {
            grid.loads = Some((loads.to_vec(), "--loads".to_owned()));
        }
        if let Some((value, origin)) = seeds {
            grid.set_seeds(value, origin)?;
        }
        let mut variants = 1;
        for variation in &grid.variations {
            variants *= variation.values.len();
            if variants > MOST_VARIANTS {
                let cause = format!("the values make more than {MOST_VARIANTS} combinations");
                return Err(variation.refusal(cause, "split the sweep"));
            }
        }
        Ok(grid)
    }

    fn add(&mut self, variation: Variation) -> Result<()> {
        variation.check()?;
        if !self.outranks_fixed_value(&variation.name, &variation.origin)? {
            return Ok(());
        }
        match self.variations.iter_mut().find(|other| other.name == variation.name) {
            Some(other) if other.is_in_file() && !variation.is_in_file() => *other = variation,
            Some(_) => {
                let remedy = "list all its values in one --vary, or on one line";
                return Err(variation.refusal("this setting is varied twice", remedy));
            }
            None => self.variations.push(variation),
        }
        Ok(())
    }

    /// Whether a list for a setting stands. An argument that fixes the setting overrides a file's
    /// list, and contradicts another argument's.
    fn outranks_fixed_value(&mut self, name: &str, list: &Origin) -> Result<bool> {
        match (self.base.clone().set(name, 0.into(), list.clone()), list) {
            (Some(fixed @ Origin::Argument(_)), Origin::Argument(_)) => {
                let cause = format!("{fixed} gives this setting too");
                Err(Error::new(cause, "remove one of the two").at(list))
            }
            (Some(fixed @ Origin::Argument(_)), _) => {
                self.notes.push(format!("{list}: the list is not used: {fixed} overrides it"));
                Ok(false)
            }
            _ => Ok(true),
        }
    }

    /// From a list, or from a count that starts at `run.seed`.
    fn set_seeds(&mut self, value: Value, origin: Origin) -> Result<()> {
        let refuse = |cause: &str, remedy: &str| Error::new(cause, remedy).at(&origin);
        let forms = format!("give a count from 1 to {MOST_SEEDS}, or a list such as [1, 2, 3]");
        // The second is a BookSim file's name for it.
        if self.variations.iter().any(|it| [SEED.info.name, "seed"].contains(&&*it.name)) {
            let remedy = "keep the seeds for one pooled curve, or vary run.seed for one curve each";
            return Err(refuse("run.seed is varied too", remedy));
        }
        let is_count = !value.is_array() && value.as_str().is_none_or(|it| !it.contains(','));
        let whole = |value: Value| value.as_integer().and_then(|it| u64::try_from(it).ok());
        let numbers: Option<Vec<u64>> = items(value).map(whole).collect();
        let numbers = numbers.ok_or_else(|| refuse("seeds are whole numbers from 0", &forms))?;
        let count = match numbers[..] {
            [count] if is_count => count,
            _ => numbers.len() as u64,
        };
        if !(1..=MOST_SEEDS as u64).contains(&count) {
            return Err(refuse(&format!("a sweep cannot have {count} seeds"), &forms));
        }
        if is_count {
            let first = self.base.clone().get(&SEED).map_err(|it| self.base.locate(it))?;
            self.seeds = (first..first + count).collect();
        } else if (1..numbers.len()).any(|at| numbers[..at].contains(&numbers[at])) {
            return Err(refuse("a seed is listed twice", "list each once"));
        } else if self.outranks_fixed_value(SEED.info.name, &origin)? {
            self.base.set(SEED.info.name, Value::Integer(numbers[0] as i64), origin);
            self.seeds = numbers;
        }
        Ok(())
    }

    /// No run has a lower load.
    pub fn least_load(&self) -> f64 {
        let listed = self.loads.iter().flat_map(|(loads, _)| loads).copied();
        listed.reduce(f64::min).unwrap_or(0.0)
    }

    /// How many combinations there are.
    pub fn variants(&self) -> usize {
        self.variations.iter().map(|variation| variation.values.len()).product()
    }

    /// The settings of one combination, and its values as text. The last setting changes fastest.
    pub fn variant(&self, number: usize) -> (Settings, Vec<String>) {
        let (mut settings, mut texts, mut span) = (self.base.clone(), Vec::new(), self.variants());
        for variation @ Variation { name, values, origin } in &self.variations {
            span /= values.len();
            let (value, text) = &values[number / span % values.len()];
            let origin = match variation.is_in_file() {
                true => origin.clone(),
                false => Origin::Argument(format!("--vary {name}={text}")),
            };
            settings.vary(name, value.clone(), origin);
            texts.push(text.clone());
        }
        (settings, texts)
    }
}

/// The items of a list, which may be written as text with commas, or as its only item.
fn items(list: Value) -> impl Iterator<Item = Value> {
    let items = match list {
        Value::Array(items) => items,
        Value::String(text) => split_list(&text).into_iter().map(parse_value).collect(),
        item => vec![item],
    };
    items.into_iter()
}

fn read_loads(list: Value, origin: &Origin) -> Result<Vec<f64>> {
    let number = |load: Value| {
        let remedy = "list loads with commas between them, such as [0.1, 0.2, 0.3]";
        let refusal = Error::new(format!("{load} is not a number"), remedy).at(origin);
        load.try_into().map_err(|_| refusal)
    };
    items(list).map(number).collect()
}
