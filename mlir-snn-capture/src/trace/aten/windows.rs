//! Convolutions and pools. One axis of the window may run over cells, as time does.

use super::Rule;
use crate::graph::{Binary, Constant, Op, Pool, Slide, Window};
use crate::record::Call;
use crate::refusal::Reason;
use crate::trace::shuffle::{Source, shuffle};
use crate::trace::signal::{Digit, size_of_kind, whole};
use crate::trace::views::reshape;
use crate::trace::{Outcome, Signal, Trace};
use itertools::Itertools;

pub fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "convolution" | "_convolution" => convolution,
        "max_pool2d_with_indices" => |t, call| fixed_pool(t, call, Pool::Max, 2),
        "max_pool3d_with_indices" => |t, call| fixed_pool(t, call, Pool::Max, 3),
        "avg_pool2d" => |t, call| fixed_pool(t, call, Pool::Mean, 2),
        "avg_pool3d" => |t, call| fixed_pool(t, call, Pool::Mean, 3),
        "adaptive_max_pool2d" => |t, call| adaptive_pool(t, call, Pool::Max, 2),
        "adaptive_max_pool3d" => |t, call| adaptive_pool(t, call, Pool::Max, 3),
        "_adaptive_avg_pool2d" => |t, call| adaptive_pool(t, call, Pool::Mean, 2),
        "_adaptive_avg_pool3d" => |t, call| adaptive_pool(t, call, Pool::Mean, 3),
        _ => return None,
    })
}

/// How a kernel slides along the last axes of `x`, by the call's settings.
fn slides(call: &Call, x: &Signal, kernel: &[usize], default_stride: &[usize]) -> Vec<Slide> {
    let count = kernel.len();
    let stride = call.per_axis("stride", count).unwrap_or(default_stride.to_vec());
    let padding = call.per_axis("padding", count).unwrap_or(vec![0; count]);
    let dilation = call.per_axis("dilation", count).unwrap_or(vec![1; count]);
    let slide = |axis: usize| Slide {
        length: x.size(x.rank() - count + axis),
        kernel: kernel[axis],
        stride: stride[axis],
        dilation: dilation[axis],
        padding: padding[axis],
        padding_end: padding[axis],
    };
    (0..count).map(slide).collect()
}

/// Turns an axis into cells, one for each window, and appends an inner axis for the window's taps.
fn unfold(t: &mut Trace, x: &Signal, axis: usize, slide: Slide, fill: f32) -> Outcome {
    let mut parts = vec![x.turned([axis], true)];
    for (position, size) in [(0, slide.padding), (1, slide.padding_end)].into_iter().rev() {
        let mut shape = x.shape();
        shape[axis] = size;
        if size > 0 {
            parts.insert(position, t.number(fill.into()).broadcast(&shape));
        }
    }
    let mut padded = t.concat(&parts, axis)?.turned([axis], true).settled(&mut t.graph)?;
    let along = padded.axes[axis].pop().unwrap_or(Digit::repeating(1, true));
    let digit = |size, factor, is_outer| {
        (size > 1).then_some(Digit { is_outer, ..along.scaled(size, factor) })
    };
    padded.axes[axis].extend(digit(slide.outputs(), slide.stride, true));
    padded.axes.push(digit(slide.kernel, slide.dilation, false).into_iter().collect());
    Ok(padded)
}

fn convolution(t: &mut Trace, call: &Call) -> Outcome<Vec<Signal>> {
    let [mut x, mut weights] = t.operands(call)?;
    if !weights.is_constant() {
        return Err(Reason::unsupported("a convolution with weights that are not constants"));
    }
    let groups = call.integers("groups")[0] as usize;
    let kernel = weights.shape().split_off(2);
    let mut slides = slides(call, &x, &kernel, &vec![1; kernel.len()]);
    if call.flag("transposed") == Some(true) {
        x = spread_out(t, &x, &mut slides, &call.results[0].shape()[2..])?;
        weights = turned_around(t, &weights, groups)?;
    }
    x = x.turned([0], true).turned([1], false);

    // Along an axis of cells, the taps become more channels. So do those of a third axis.
    let mut within = Vec::new();
    for (index, &slide) in slides.iter().enumerate() {
        let axis = index + 2;
        if slide == Slide::still(1) {
            continue;
        }
        if !x.is_outer(axis) && within.len() < 2 {
            x = x.turned([axis], false);
            within.push((axis, slide));
            continue;
        }
        // Taps go first where they can, as the rows of a delay line do. Groups must stay together.
        let place = if groups == 1 { 0 } else { usize::MAX };
        let merge = |signal: &mut Signal, taps: Vec<Digit>| {
            let at = place.min(signal.axes[1].len());
            signal.axes[1].splice(at..at, taps);
        };
        x = unfold(t, &x, axis, slide, 0.0)?;
        let taps = x.axes.pop().unwrap_or_default();
        merge(&mut x, taps);
        let taps = std::mem::take(&mut weights.axes[axis]);
        merge(&mut weights, taps);
    }

    let (channels, mut cuts) = (x.size(1), x.cuts());
    cuts[1] = whole(weights.size(0), false);
    within.iter().for_each(|(axis, slide)| cuts[*axis] = whole(slide.outputs(), false));
    let axes = within.into_iter().map(|(_, slide)| slide).collect_vec();
    let op = match (axes.is_empty(), groups) {
        (true, 1) => Op::Linear { inputs: channels },
        (true, _) => {
            Op::Convolution { window: Window { channels, axes: vec![Slide::still(1)] }, groups }
        }
        (false, _) => Op::Convolution { window: Window { channels, axes }, groups },
    };
    let weights = t.parameter(&weights)?;
    let mut y = t.each_cell(&[x], &cuts, |graph, nodes, shape| {
        graph.add(op.clone(), &[nodes[0], weights], shape)
    })?;
    if let Some(bias) = t.optional(call, "bias")? {
        let bias = kernel.iter().fold(bias, |bias, _| bias.unsqueezed(1));
        y = t.binary(Binary::Add, &y, &bias)?;
    }
    Ok(vec![y])
}

/// The input of a transposed convolution, with zeros between and around its elements, and the slides
/// of the plain convolution that then gives `outputs`.
fn spread_out(t: &mut Trace, x: &Signal, slides: &mut [Slide], outputs: &[usize]) -> Outcome {
    let mut shape = x.shape()[..2].to_vec();
    let mut indices = (0..shape[0] * shape[1]).map(Some).collect_vec();
    for (slide, outputs) in slides.iter_mut().zip(outputs) {
        let (old, length) = (*slide, outputs + slide.span() - 1);
        let source = move |index: usize| {
            let shifted = (index + old.padding).checked_sub(old.span() - 1)?;
            Some(shifted / old.stride)
                .filter(|&at| shifted.is_multiple_of(old.stride) && at < old.length)
        };
        let row = |outer: Option<usize>| {
            (0..length).map(move |index| Some(outer? * old.length + source(index)?))
        };
        indices = indices.into_iter().flat_map(row).collect();
        shape.push(length);
        *slide = Slide { kernel: old.kernel, dilation: old.dilation, ..Slide::still(length) };
    }
    let source = |index: Option<usize>| {
        index.map_or(Source::Number(0.0), |index| Source::Element { operand: 0, index })
    };
    shuffle(
        &mut t.graph,
        std::slice::from_ref(x),
        &indices.into_iter().map(source).collect_vec(),
        &shape,
    )
}

/// The weights of a transposed convolution, as those of a plain one.
fn turned_around(t: &mut Trace, weights: &Signal, groups: usize) -> Outcome {
    let mut shape = weights.shape();
    let (inputs, outputs, taps) = (shape[0] / groups, shape[1], shape[2..].iter().product());
    let grouped = reshape(&mut t.graph, weights, &[groups, inputs, outputs, taps])?;
    let node = t.parameter(&grouped.swapped(1, 2))?;
    let mut values = t.graph[node]
        .op
        .constant()
        .map(|all| all.to_vec(t.graph[node].count()))
        .unwrap_or_default();
    values.chunks_mut(taps).for_each(<[_]>::reverse);
    shape.splice(..2, [groups * outputs, inputs]);
    Ok(Signal::constant(&mut t.graph, Constant::new(values), &shape))
}

fn fixed_pool(t: &mut Trace, call: &Call, kind: Pool, count: usize) -> Outcome<Vec<Signal>> {
    let [x] = t.operands(call)?;
    let kernel = call.per_axis("kernel_size", count).unwrap_or_default();
    let mut slides = slides(call, &x, &kernel, &kernel);
    let outputs = call.results[0].shape().split_off(x.rank() - count);
    for (slide, outputs) in slides.iter_mut().zip(&outputs) {
        // With `ceil_mode`, the last window may reach further.
        let reach = (outputs - 1) * slide.stride + slide.span();
        slide.padding_end = slide.padding.max(reach.saturating_sub(slide.padding + slide.length));
    }
    if kind == Pool::Max {
        return Ok(vec![pool(t, &x, kind, &slides)?]);
    }

    let counts_padding = call.flag("count_include_pad") != Some(false);
    let counted = |slide: &Slide, output: usize| {
        let is_counted = |&tap: &usize| match counts_padding {
            true => output * slide.stride + tap < slide.length + 2 * slide.padding,
            false => slide.source(output, tap).is_some(),
        };
        (0..slide.kernel).filter(is_counted).count() as f32
    };
    let per_axis = slides
        .iter()
        .map(|slide| (0..slide.outputs()).map(|output| counted(slide, output)).collect_vec());
    let divisors = match call.number("divisor_override") {
        Some(divisor) => Constant::splat(divisor as f32),
        None => Constant::new(
            per_axis.multi_cartesian_product().map(|counts| counts.iter().product()).collect(),
        ),
    };
    if divisors.uniform() == Some(kernel.iter().product::<usize>() as f32) {
        return Ok(vec![pool(t, &x, Pool::Mean, &slides)?]);
    }
    let sums = pool(t, &x, Pool::Sum, &slides)?;
    let divisors = Signal::constant(&mut t.graph, divisors, &outputs);
    Ok(vec![t.binary(Binary::Div, &sums, &divisors)?])
}

/// Pools the last axes of `x`.
fn pool(t: &mut Trace, x: &Signal, kind: Pool, slides: &[Slide]) -> Outcome {
    let (mut x, first) = (x.clone(), x.rank() - slides.len());
    let mut within = Vec::new();
    for (index, &slide) in slides.iter().enumerate() {
        let axis = first + index;
        let is_even = kind == Pool::Max || slide.padding == slide.padding_end;
        if index + 2 >= slides.len() && !x.is_outer(axis) && is_even {
            x = x.turned([axis], false);
            within.push((axis, slide));
        } else if slide != Slide::still(slide.length) {
            let taps = unfold(
                t,
                &x,
                axis,
                slide,
                if kind == Pool::Max { f32::NEG_INFINITY } else { 0.0 },
            )?;
            let last = [x.rank()];
            let pooled = match kind {
                Pool::Max => t.fold(Binary::Max, &taps, &last)?,
                Pool::Sum => t.fold(Binary::Add, &taps, &last)?,
                Pool::Mean => t.mean(&taps, &last)?,
            };
            x = pooled.permuted(0..x.rank());
        } else if index + 2 >= slides.len() {
            x = x.turned([axis], true);
        }
    }
    if within.iter().all(|(_, slide)| *slide == Slide::still(slide.length)) {
        return Ok(x);
    }
    let mut cuts = x.cuts();
    let channels = cuts[..within[0].0].iter().map(|cut| size_of_kind(cut, false)).product();
    within.iter().for_each(|(axis, slide)| cuts[*axis] = whole(slide.outputs(), false));
    let op = Op::Pool(
        kind,
        Window { channels, axes: within.into_iter().map(|(_, slide)| slide).collect() },
    );
    t.each_cell(&[x], &cuts, |graph, nodes, shape| graph.add(op.clone(), nodes, shape))
}

fn adaptive_pool(t: &mut Trace, call: &Call, kind: Pool, count: usize) -> Outcome<Vec<Signal>> {
    let [mut x] = t.operands(call)?;
    let mut slides = Vec::new();
    for (axis, outputs) in call.results[0].shape().into_iter().enumerate().skip(x.rank() - count) {
        let length = x.size(axis);
        if length.is_multiple_of(outputs) {
            slides.push(Slide {
                kernel: length / outputs,
                stride: length / outputs,
                ..Slide::still(length)
            });
        } else {
            x = uneven_pool(t, &x, kind, axis, outputs)?;
            slides.push(Slide::still(outputs));
        }
    }
    Ok(vec![pool(t, &x, kind, &slides)?])
}

/// Pools one axis with windows of different sizes. Each is filled up to the size of the largest.
fn uneven_pool(t: &mut Trace, x: &Signal, kind: Pool, axis: usize, outputs: usize) -> Outcome {
    let (last, length) = (x.rank() - 1, x.size(axis));
    let x = x.swapped(axis, last);
    let windows = (0..outputs)
        .map(|at| at * length / outputs..((at + 1) * length).div_ceil(outputs))
        .collect_vec();
    let taps = windows.iter().map(|window| window.len()).max().unwrap_or(1);
    let fill = Source::Number(if kind == Pool::Max { f32::NEG_INFINITY } else { 0.0 });
    let shape = [&x.shape()[..last], &[outputs, taps]].concat();
    let sources = itertools::iproduct!(0..shape[..last].iter().product(), &windows, 0..taps).map(
        |(row, window, tap)| {
            let index = row * length + window.start + tap;
            if tap < window.len() { Source::Element { operand: 0, index } } else { fill }
        },
    );
    let spread = shuffle(&mut t.graph, &[x], &sources.collect_vec(), &shape)?;
    let op = if kind == Pool::Max { Binary::Max } else { Binary::Add };
    let mut pooled = t.fold(op, &spread, &[last + 1])?.permuted(0..=last);
    if kind == Pool::Mean {
        let sizes = Constant::new(windows.iter().map(|window| window.len() as f32).collect());
        let sizes = Signal::constant(&mut t.graph, sizes, &[outputs]);
        pooled = t.binary(Binary::Div, &pooled, &sizes)?;
    }
    Ok(pooled.swapped(axis, last))
}
