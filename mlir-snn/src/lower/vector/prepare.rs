//! Rewrites a network into the form that is planned: no views, and one layout on each edge.

use super::Machine;
use super::layout::Layout;
use crate::network::{Narrowing, Network, Node, NodeId, Op, Rescale};
use mlir_bridge::{Constant, Element, Shaped};

/// Whether the op works from its input's events, and so takes that input in any layout.
pub fn takes_events(op: &Op) -> bool {
    matches!(op, Op::Linear(_) | Op::Conv(..) | Op::Pool { .. })
}

/// Drops views, and folds each shift into the factors that follow it.
pub fn simplified(network: &Network, machine: Machine) -> Network {
    let simplified = network.rebuild(|new, _, mut node| {
        match (&mut node.op, node.inputs.first().map(|&input| new[input].clone())) {
            (Op::Alias, _) => return Some(node.inputs[0]),
            // Without vectors, flash is dearer than a shift, and the factors stay bytes.
            (
                Op::Scale(factors, Narrowing { shift: None, limit: None }),
                Some(Node { op: Op::Rescale(rescale), inputs, shaped, .. }),
            ) if rescale.d_scale > rescale.w_scale && machine.lanes > 1 => {
                let shift = rescale.d_scale - rescale.w_scale;
                let shifted = factors.numbers().map(|factor| factor.to_i64() << shift);
                *factors =
                    Constant::from_numbers(Shaped::new(Element::I32, &node.shaped.shape), shifted);
                let unshifted = Rescale {
                    w_scale: 0,
                    d_scale: 0,
                    limit: rescale.limit.map(|limit| limit >> shift),
                };
                node.inputs[0] = new.add(Node::new(Op::Rescale(unshifted), &inputs, shaped));
            }
            _ => {}
        }
        Some(new.add(node))
    });
    simplified.pruned([])
}

/// Gives each node a layout, and adds an `Alias` wherever a value is needed in another.
///
/// Every dense synapse gets one too. That leaves it one elementwise user, whatever else needs its
/// value, so that it can always be computed apart.
pub fn with_layouts(network: &Network, lanes: usize) -> (Network, Vec<Layout>) {
    let plain = |id: NodeId| Layout::plain(network[id].shaped.count(), lanes);
    let mut wanted: Vec<_> = network.ids().map(plain).collect();
    // The second round carries the layouts of later nodes back along recurrent edges.
    for id in network.ids().chain(network.ids()) {
        wanted[id.0] = match &network[id].op {
            Op::Conv(_, window) | Op::Pool { window, .. } => Layout::channels_last(window, lanes),
            Op::Linear(_) => plain(id),
            _ => network[id]
                .sources()
                .map(|source| wanted[source.0])
                .find(|layout| layout.image.is_some())
                .unwrap_or(plain(id)),
        };
    }

    let mut layouts = Vec::new();
    let alias = |new: &mut Network, layouts: &mut Vec<Layout>, id: NodeId, layout| {
        layouts.push(layout);
        new.add(Node::new(Op::Alias, &[id], new[id].shaped.clone()))
    };
    let mut new = network.rebuild(|new, id, mut node| {
        if !takes_events(&node.op) {
            for input in &mut node.inputs {
                if layouts[input.0] != wanted[id.0] {
                    *input = alias(new, &mut layouts, *input, wanted[id.0]);
                }
            }
        }
        let is_linear = matches!(node.op, Op::Linear(_));
        layouts.push(wanted[id.0]);
        let added = new.add(node);
        Some(if is_linear { alias(new, &mut layouts, added, wanted[id.0]) } else { added })
    });
    for id in new.ids() {
        let Op::Previous { source, .. } = new[id].op else { continue };
        // A state is read in its own stage, so it may be written in any later one.
        if source <= id || layouts[source.0] != layouts[id.0] {
            let layout = layouts[id.0];
            let copy = alias(&mut new, &mut layouts, source, layout);
            if let Op::Previous { source, .. } = &mut new[id].op {
                *source = copy;
            }
        }
    }
    for index in 0..new.outputs.len() {
        let source = new.outputs[index].source;
        if layouts[source.0].image.is_some() {
            let layout = Layout::plain(layouts[source.0].count, lanes);
            new.outputs[index].source = alias(&mut new, &mut layouts, source, layout);
        }
    }
    (new, layouts)
}
