//! Works out which of the user's settings hold for each layer of neurons.

use super::choices::Chosen;
use super::frameworks::Framework;
use super::layer::Layer;
use super::neuron_fields::NeuronFields;
use super::options::{NodeSetting, Setting};
use itertools::Itertools;

/// The floor that Sinabs' `from_model` gives to the neurons that it makes.
const CONVERTED_FLOOR: f64 = -1.0;

/// The user's settings, checked against a graph.
pub struct Settings {
    /// The more specific ones come later, and override the others.
    list: Vec<NodeSetting>,
    framework: Framework,
    any_layer_fires: bool,
    /// The file has the names that Sinabs' `from_model` gives.
    is_converted: bool,
}

impl Settings {
    pub fn new(
        mut list: Vec<NodeSetting>,
        layers: &[Layer],
        framework: Framework,
    ) -> Result<Self, String> {
        list.sort_by_key(|setting| setting.node.as_ref().map(String::len));
        let is_from_model = |layer: &Layer| {
            layer.name.starts_with("spiking_model.") || layer.name == "spike_output"
        };
        let settings = Self {
            list,
            framework,
            any_layer_fires: layers.iter().filter_map(Layer::neurons).any(NeuronFields::fires),
            is_converted: framework == Framework::Sinabs && layers.iter().any(is_from_model),
        };
        for (one, other) in settings.list.iter().tuple_combinations() {
            if one.node == other.node && one.setting.flag() == other.setting.flag() && one != other
            {
                return Err(format!("{one} contradicts {other}"));
            }
        }
        settings.list.iter().try_for_each(|setting| settings.check(setting, layers))?;
        Ok(settings)
    }

    pub fn of(&self, name: &str, fields: &NeuronFields) -> Chosen {
        let mut chosen = Chosen {
            v_min: (self.is_converted && fields.leak.is_none()).then_some(CONVERTED_FLOOR),
            ..Chosen::default()
        };
        for given in self.list.iter().filter(|given| self.applies(given, name, fields)) {
            match given.setting {
                Setting::Reset(mode) => chosen.reset = Some(mode),
                Setting::NoResetDelay => chosen.no_reset_delay = true,
                Setting::VMin(floor) => chosen.v_min = floor.is_finite().then_some(floor),
                Setting::VReset(voltage) => chosen.v_reset = Some(voltage),
                Setting::MaxSpikes(most) => chosen.max_spikes = Some(most),
                Setting::NormInput(is_on) => chosen.norm_input = Some(is_on),
            }
        }
        chosen
    }

    fn applies(&self, given: &NodeSetting, name: &str, fields: &NeuronFields) -> bool {
        let suits = match given.setting {
            Setting::Reset(_) | Setting::MaxSpikes(_) => fields.fires(),
            Setting::NoResetDelay => self.framework == Framework::SnnTorch && fields.fires(),
            // A readout seldom shares the floor of the spiking layers before it.
            Setting::VMin(_) => fields.fires() || given.node.is_some() || !self.any_layer_fires,
            Setting::VReset(_) => self.framework == Framework::Norse && fields.fires(),
            Setting::NormInput(_) => self.framework == Framework::Sinabs && fields.leak.is_some(),
        };
        suits && given.covers(name)
    }

    /// Refuses a value that is out of range, and a setting that would silently do nothing.
    fn check(&self, given: &NodeSetting, layers: &[Layer]) -> Result<(), String> {
        let flag = given.setting.flag();
        match given.setting {
            Setting::VMin(f64::NEG_INFINITY) => {}
            Setting::VMin(voltage) | Setting::VReset(voltage) if !(voltage as f32).is_finite() => {
                return Err(format!("{flag} must be a finite number"));
            }
            Setting::MaxSpikes(0) => return Err(format!("{flag} must be 1 or more")),
            _ => {}
        }
        let neurons = || layers.iter().filter_map(|layer| Some((&layer.name, layer.neurons()?)));
        if neurons().any(|(name, fields)| self.applies(given, name, fields)) {
            return Ok(());
        }
        if given.node.is_some() && !neurons().any(|(name, _)| given.covers(name)) {
            let names = neurons().take(40).map(|(name, _)| format!("'{name}'")).join(", ");
            return Err(format!("{given} names no neurons; the network has {names}"));
        }
        let takers = match given.setting {
            Setting::VReset(_) => "Norse's neurons that fire",
            Setting::NormInput(_) => "Sinabs' LIF and ExpLeak",
            // One command line may serve many networks, of which some have no use for these.
            _ if given.node.is_none() => return Ok(()),
            Setting::NoResetDelay => "snnTorch's neurons",
            _ => "neurons that fire",
        };
        Err(format!("{given} applies to nothing here: it is for {takers}"))
    }
}
