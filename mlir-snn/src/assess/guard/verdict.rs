//! Decides, from recorded values, whether saturation has changed an output.
//!
//! The twin rounds differently, so now and then it moves a spike by itself. A difference is
//! therefore blamed on saturation only in an element that saturation has reached, and only until
//! that element's states agree with the twin's again.

/// Values are recorded as `f32`s, so they are compared to within this share of their size.
const PRECISION: f32 = 1.0 / (1 << 20) as f32;

/// What was recorded. Each `usize` here and in [`Pair`] is the index of a recorded value.
#[derive(Default)]
pub struct Layout {
    pub sites: Vec<Site>,
    pub layers: Vec<Layer>,
    pub outputs: Vec<Pair>,
    /// The outputs that are taken only after the last step.
    pub last_outputs: Vec<Pair>,
}

/// A value that can saturate.
pub struct Site {
    pub value: usize,
    /// The magnitude from which it may have saturated.
    pub level: f32,
    /// Such as "the voltage of node 'a' saturates at 12288".
    pub description: String,
}

/// Where the effect of saturation shows: a layer of spikes, or an output.
pub struct Layer {
    pub output: Pair,
    pub states: Vec<Pair>,
    /// The sites, by their index, whose elements each reach the same element here in the same step.
    pub direct: Vec<usize>,
    /// The sites whose effect may come later, or reach any element.
    pub indirect: Vec<usize>,
}

/// A value of the network, and the same value of its twin.
pub struct Pair {
    pub fixed: usize,
    pub twin: usize,
    /// The most that rounding can part them by. It is 0 for spikes.
    pub tolerance: f32,
}

/// Saturation, by its site and the step where it began.
#[derive(Clone, Copy)]
pub struct Change {
    pub site: usize,
    pub since: usize,
}

/// What saturation has reached in one sample.
#[derive(Clone)]
pub struct Sample {
    layers: Vec<Suspects>,
    /// The first saturation that changed what some layer gave.
    culprit: Option<Change>,
}

#[derive(Clone)]
struct Suspects {
    elements: Vec<Option<Change>>,
    all: Option<Change>,
}

impl Site {
    fn is_reached_by(&self, value: f32) -> bool {
        value.abs() >= self.level
    }
}

impl Pair {
    fn differs(&self, frames: &[&[f32]], element: usize) -> bool {
        let (fixed, twin) = (frames[self.fixed][element], frames[self.twin][element]);
        !twin.is_finite() || (fixed - twin).abs() > self.tolerance + PRECISION * fixed.abs()
    }
}

impl Sample {
    pub fn new(layout: &Layout, sizes: &[usize]) -> Self {
        let innocent =
            |layer: &Layer| Suspects { elements: vec![None; sizes[layer.output.fixed]], all: None };
        Self { layers: layout.layers.iter().map(innocent).collect(), culprit: None }
    }

    /// Takes one step's frame of each recorded value. Returns the saturation that has changed an
    /// output in this step, if one has.
    pub fn step(
        &mut self,
        layout: &Layout,
        frames: &[&[f32]],
        step: usize,
        steps: usize,
    ) -> Option<Change> {
        for (layer, suspects) in layout.layers.iter().zip(&mut self.layers) {
            self.culprit = self.culprit.or_else(|| suspects.step(layout, layer, frames, step));
        }
        let differs =
            |pair: &Pair| (0..frames[pair.fixed].len()).any(|index| pair.differs(frames, index));
        let last = layout.last_outputs.iter().filter(|_| step + 1 == steps);
        self.culprit.filter(|_| layout.outputs.iter().chain(last).any(differs))
    }
}

impl Suspects {
    fn step(
        &mut self,
        Layout { sites, .. }: &Layout,
        layer: &Layer,
        frames: &[&[f32]],
        step: usize,
    ) -> Option<Change> {
        let saturated = |&site: &usize| {
            let is_reached = |&value| sites[site].is_reached_by(value);
            frames[sites[site].value].iter().any(is_reached).then_some(Change { site, since: step })
        };
        self.all = self.all.or_else(|| layer.indirect.iter().find_map(saturated));
        for (element, suspect) in self.elements.iter_mut().enumerate() {
            let is_saturated =
                |&&site: &&usize| sites[site].is_reached_by(frames[sites[site].value][element]);
            let now = layer.direct.iter().find(is_saturated);
            *suspect = suspect.or(now.map(|&site| Change { site, since: step }));
            let Some(change) = suspect.or(self.all) else { continue };
            if layer.output.differs(frames, element) {
                return Some(change);
            }
            if !layer.states.iter().any(|state| state.differs(frames, element)) {
                *suspect = None;
            }
        }
        None
    }
}
