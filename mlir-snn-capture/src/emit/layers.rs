//! Synapses, pools and products of two signals.

use super::{Emitter, floats, signed};
use crate::graph::{Id, Pool, Slide, Window};
use melior::ir::{Value, ValueLike};
use mlir_bridge::dialect::linalg;
use mlir_snn::dialect::arithmetic::Arithmetic;
use mlir_snn::dialect::{self as snn, forms};

/// A window's settings as the ops take them: the stride, both paddings and the dilation.
fn settings(window: &Window) -> [Vec<i64>; 4] {
    let fields: [fn(&Slide) -> usize; 4] =
        [|a| a.stride, |a| a.padding, |a| a.padding_end, |a| a.dilation];
    fields.map(|field| signed(window.each(field)))
}

/// The setting, unless all its numbers are the default.
fn unless(setting: &[i64], default: i64) -> Option<&[i64]> {
    setting.iter().any(|&number| number != default).then_some(setting)
}

impl<'c: 'a, 'a> Emitter<'_, 'c, 'a> {
    fn count(&self, id: Id, position: usize) -> usize {
        self.network[self.network[id].operands[position]].count()
    }

    fn bias(&mut self, id: Id, outputs: usize) -> Option<Value<'c, 'a>> {
        self.network[id].operands.get(2).map(|&bias| self.value(bias, &[outputs]))
    }

    pub(super) fn linear(&mut self, id: Id, inputs: usize) -> Value<'c, 'a> {
        let (rows, outputs) = (self.count(id, 0) / inputs, self.count(id, 1) / inputs);
        let shape = |columns| if rows == 1 { vec![columns] } else { vec![rows, columns] };
        let (x, weights) =
            (self.operand(id, 0, &shape(inputs)), self.operand(id, 1, &[outputs, inputs]));
        let (b, bias) = (self.builder(id), self.bias(id, outputs));
        b.value(snn::linear(x, weights, forms::empty(b, &floats(&shape(outputs)))).bias(bias))
    }

    pub(super) fn convolution(&mut self, id: Id, window: &Window, groups: usize) -> Value<'c, 'a> {
        let inputs = window.channels / groups;
        let outputs = self.count(id, 1) / (inputs * window.taps());
        let x = self.operand(id, 0, &window.input_shape());
        let weights =
            self.operand(id, 1, &[vec![outputs, inputs], window.each(|axis| axis.kernel)].concat());
        let (b, bias) = (self.builder(id), self.bias(id, outputs));
        let y = forms::empty(b, &floats(&window.output_shape(outputs)));
        let [stride, padding, _, dilation] = &settings(window);
        let (stride, padding, dilation) =
            (unless(stride, 1), unless(padding, 0), unless(dilation, 1));
        let groups = (groups > 1).then_some(groups as i64);
        if window.axes.len() == 2 {
            return b.value(
                snn::conv2d(x, weights, y)
                    .bias(bias)
                    .stride(stride)
                    .padding(padding)
                    .dilation(dilation)
                    .groups(groups),
            );
        }
        let [stride, padding, dilation] =
            [stride, padding, dilation].map(|setting| setting.map(|all| all[0]));
        b.value(
            snn::conv1d(x, weights, y)
                .bias(bias)
                .stride(stride)
                .padding(padding)
                .dilation(dilation)
                .groups(groups),
        )
    }

    pub(super) fn pool(&mut self, id: Id, kind: Pool, window: &Window) -> Value<'c, 'a> {
        let mut window = window.clone();
        match (kind, &window.axes[..]) {
            (Pool::Max, [first, _]) if *first == Slide::still(1) => _ = window.axes.remove(0),
            (Pool::Sum | Pool::Mean, [_]) => window.axes.insert(0, Slide::still(1)),
            _ => {}
        }
        let (b, x) = (self.builder(id), self.operand(id, 0, &window.input_shape()));
        let y = forms::empty(b, &floats(&window.output_shape(window.channels)));
        let kernel = &signed(window.each(|axis| axis.kernel));
        let [stride, padding, end, dilation] = &settings(&window);
        let (stride, end) =
            ((stride != kernel).then_some(&stride[..]), (end != padding).then_some(&end[..]));
        let (padding, dilation) = (unless(padding, 0), unless(dilation, 1));
        match (kind, window.axes.len()) {
            (Pool::Sum, _) => b.value(snn::sumpool2d(x, y, kernel).stride(stride).padding(padding)),
            (Pool::Mean, _) => {
                b.value(snn::avgpool2d(x, y, kernel).stride(stride).padding(padding))
            }
            (Pool::Max, 1) => b.value(
                snn::maxpool1d(x, y, kernel)
                    .stride(stride)
                    .padding(padding)
                    .padding_end(end)
                    .dilation(dilation),
            ),
            (Pool::Max, _) => b.value(
                snn::maxpool2d(x, y, kernel)
                    .stride(stride)
                    .padding(padding)
                    .padding_end(end)
                    .dilation(dilation),
            ),
        }
    }

    pub(super) fn matmul(&mut self, id: Id, batch: usize, depth: usize) -> Value<'c, 'a> {
        let [rows, columns] = [0, 1].map(|position| self.count(id, position) / (batch * depth));
        let shape = |rows, columns| {
            if batch == 1 { vec![rows, columns] } else { vec![batch, rows, columns] }
        };
        let inputs =
            [self.operand(id, 0, &shape(rows, depth)), self.operand(id, 1, &shape(depth, columns))];
        let b = self.builder(id);
        let zeros = [b.constant(floats(&shape(rows, columns)).tensor(b.context()), 0)];
        let op = match batch {
            1 => b.insert(linalg::matmul(&[zeros[0].r#type()], &inputs, &zeros)),
            _ => b.insert(linalg::batch_matmul(&[zeros[0].r#type()], &inputs, &zeros)),
        };
        forms::with_body(b, op, |b, x| vec![b.add(x[2], b.mul(x[0], x[1]))])[0]
    }
}
