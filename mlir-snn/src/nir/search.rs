//! The options that `identify` may try on a graph: where to start, and what to change next.

use super::choices::ResetMode;
use super::frameworks::Framework;
use super::graph::Graph;
use super::layer::Layer;
use super::options::{ImportOptions, NodeSetting, Setting};
use super::origin;
use itertools::{Itertools, iproduct};

/// The steps to try where neither the user nor the file gives one, after the framework's default.
const STEPS: [f64; 7] = [1e-3, 1e-4, 1e-6, 1.0, 1e-2, 1e-5, 1e-7];

/// The voltage floors to try, beside minus each threshold. The first is no floor.
const FLOORS: [f64; 5] = [f64::NEG_INFINITY, -1.0, 0.0, -0.5, -2.0];

/// The limits on spikes to try, beside the most that the recording has.
const SPIKE_LIMITS: [u32; 4] = [1, 2, 3, 4];

pub(crate) struct Candidates<'g> {
    graph: &'g Graph,
    known: ImportOptions,
    layers: Vec<Layer>,
    /// The framework that the user named, or else that the file suggests.
    pub favourite: Option<Framework>,
}

impl<'g> Candidates<'g> {
    /// Every candidate keeps what `known` sets.
    pub fn new(graph: &'g Graph, known: &ImportOptions) -> Self {
        let layers = graph.layers(Framework::Nir, &mut Vec::new());
        let favourite = known.framework.or_else(|| origin::likely_framework(&layers));
        Self { graph, known: known.clone(), layers, favourite }
    }

    /// The frameworks that may have written the file, the favourite first.
    pub fn frameworks(&self) -> Vec<Framework> {
        if let Some(only) = self.known.framework {
            return vec![only];
        }
        // `nir` comes last: it can run any file, but an exporter's own rules are the better answer.
        let all = Framework::all().sorted_by_key(|&framework| framework == Framework::Nir);
        let allowed = all.filter(|&framework| origin::steps(&self.layers, framework).is_ok());
        self.favourite.into_iter().chain(allowed).unique().collect()
    }

    /// A framework's rules at each step, with each reset on all layers. Defaults come first.
    pub fn starts(&self, framework: Framework) -> Vec<ImportOptions> {
        let steps = match self.known.dt {
            Some(only) => vec![Some(only)],
            None => [None].into_iter().chain(STEPS.map(Some)).collect(),
        };
        let resets = ResetMode::ALL.into_iter().filter(|&mode| mode != framework.default_reset());
        let resets = [None].into_iter().chain(resets.map(Setting::Reset).map(Some));
        let start = |(dt, delay, reset): (_, Option<Setting>, Option<Setting>)| {
            let plain = ImportOptions { framework: Some(framework), dt, ..self.known.clone() };
            reset.into_iter().chain(delay).try_fold(plain, |options, setting| {
                self.with(&options, NodeSetting { node: None, setting })
            })
        };
        iproduct!(steps, [None, Some(Setting::NoResetDelay)], resets).filter_map(start).collect()
    }

    /// The options that differ from these in one setting: first on all layers, then on each.
    pub fn neighbours(&self, options: &ImportOptions, most_recorded: f32) -> Vec<ImportOptions> {
        let Some(framework) = options.framework else { return Vec::new() };
        let nodes = [None].into_iter().chain(self.neuron_names().map(Some));
        let changed = iproduct!(nodes, self.settings(framework, most_recorded))
            .filter_map(|(node, setting)| self.with(options, NodeSetting { node, setting }));
        // A layer leaves a limit on all layers only once that has been spelled out for each.
        let spelled_out =
            self.general_settings(options).map(|general| self.spelled_out(options, general));
        let fewer =
            spelled_out.chain([options.clone()]).flat_map(|options| self.simplifications(&options));
        fewer.chain(changed).collect()
    }

    /// These options, less one of the settings that the search has added.
    pub fn simplifications(&self, options: &ImportOptions) -> Vec<ImportOptions> {
        let without = |index| {
            let mut fewer = options.clone();
            fewer.settings.remove(index);
            fewer
        };
        (self.known.settings.len()..options.settings.len()).map(without).collect()
    }

    /// The same dynamics in as few settings as can be found. For example, a reset on all layers
    /// that two of three override becomes a reset on the third.
    pub fn shortened(&self, options: &ImportOptions) -> ImportOptions {
        let wanted = self.dynamics(options);
        let pruned = |mut options: ImportOptions| {
            let is_same = |fewer: &ImportOptions| self.dynamics(fewer) == wanted;
            while let Some(fewer) = self.simplifications(&options).into_iter().find(is_same) {
                options = fewer;
            }
            options
        };
        let mut best = pruned(options.clone());
        for added in &options.settings[self.known.settings.len()..] {
            let other = match added.node {
                None => Some(self.spelled_out(&best, added.setting)),
                Some(_) => self.with(&best, NodeSetting { node: None, ..*added }),
            };
            let other = other.filter(|other| self.dynamics(other) == wanted).map(pruned);
            best = other.filter(|other| other.settings.len() < best.settings.len()).unwrap_or(best);
        }
        best
    }

    /// The settings on all layers that the search has added.
    fn general_settings(&self, options: &ImportOptions) -> impl Iterator<Item = Setting> {
        let added = options.settings[self.known.settings.len()..].iter();
        added.filter(|added| added.node.is_none()).map(|added| added.setting)
    }

    /// The same dynamics, with a setting on all layers replaced by one on each that it holds for.
    fn spelled_out(&self, options: &ImportOptions, setting: Setting) -> ImportOptions {
        let wanted = self.dynamics(options);
        let mut named = self.neuron_names().fold(options.clone(), |options, name| {
            let more = self.with(&options, NodeSetting { node: Some(name), setting });
            more.filter(|more| self.dynamics(more) == wanted).unwrap_or(options)
        });
        named.settings.retain(|other| *other != NodeSetting { node: None, setting });
        named
    }

    fn dynamics(&self, options: &ImportOptions) -> Option<u64> {
        self.graph.import(options).plan.map(|plan| plan.fingerprint())
    }

    fn neuron_names(&self) -> impl Iterator<Item = String> + Clone {
        self.layers.iter().filter(|layer| layer.neurons().is_some()).map(|layer| layer.name.clone())
    }

    /// The values that this framework's neurons may have been given.
    fn settings(&self, framework: Framework, most_recorded: f32) -> Vec<Setting> {
        let mut settings = Vec::from(ResetMode::ALL.map(Setting::Reset));
        if framework == Framework::SnnTorch {
            settings.push(Setting::NoResetDelay);
        }
        if framework.counts_spikes() {
            let recorded = Some(most_recorded as u32).filter(|_| most_recorded.fract() == 0.0);
            settings.extend(SPIKE_LIMITS.into_iter().chain(recorded).map(Setting::MaxSpikes));
        }
        if framework == Framework::Sinabs {
            settings.extend([false, true].map(Setting::NormInput));
        }
        if matches!(framework, Framework::Sinabs | Framework::Nir) {
            let firing = self.layers.iter().filter_map(|layer| layer.neurons()?.firing.as_ref());
            let thresholds = firing.map(|(threshold, _)| threshold.values[0] as f32);
            // Through text, so that the flag reads -0.2 and not -0.20000000298023224.
            let below = thresholds.filter_map(|threshold| (-threshold).to_string().parse().ok());
            settings.extend(FLOORS.into_iter().chain(below).map(Setting::VMin));
        }
        settings
    }

    /// The options with this setting in place of those that it overrides. `None` if the user has
    /// settled it.
    fn with(&self, options: &ImportOptions, new: NodeSetting) -> Option<ImportOptions> {
        let is_alike = |other: &NodeSetting| other.setting.flag() == new.setting.flag();
        let settles = |known: &NodeSetting| {
            new.node.as_ref().map_or(known.node.is_none(), |name| known.covers(name))
        };
        if self.known.all_settings().iter().any(|known| is_alike(known) && settles(known)) {
            return None;
        }
        let mut changed = options.clone();
        let mut added = changed.settings.split_off(self.known.settings.len());
        added.retain(|old| !(is_alike(old) && (new.node.is_none() || new.node == old.node)));
        changed.settings.extend(added.into_iter().chain([new]));
        Some(changed)
    }
}
