//! An SVG of the first sample: a raster for each spiking output, traces for each other one, and
//! bars for one that is taken after the last step.

use super::blocks::{Block, Extent};
use crate::error::Result;
use crate::runtime::Port;
use itertools::Itertools;
use mlir_bridge::Destination;
use std::fmt::Write;
use svg::node::element::{Group, Line, Path, Rectangle, Text};
use svg::{Document, Node};

const WIDTH: f64 = 880.0;
const HEIGHT: f64 = 200.0;
const LEFT: f64 = 70.0;
const RIGHT: f64 = 110.0;
const ABOVE: f64 = 36.0;
const BELOW: f64 = 44.0;

/// Steps and neurons are merged down to this many, so the file's size is bounded.
const COLUMNS: usize = 880;
const ROWS: usize = 200;

/// One for each trace: Paul Tol's muted colours, which colour-blind readers can tell apart, and black.
const COLOURS: [&str; 10] = [
    "#332288", "#cc6677", "#117733", "#88ccee", "#882255", "#44aa99", "#999933", "#aa4499",
    "#ddcc77", "#000000",
];

/// Gathers the picture as the blocks go by.
pub struct Plot {
    steps: usize,
    /// The ways to draw each output, the best first. What seemed to be spikes may turn out not to be.
    panels: Vec<Vec<Panel>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Raster,
    Traces,
    Bars,
}

struct Panel {
    port: Port,
    style: Style,
    /// The least and the greatest value in each column of each row or trace. Bars are one row.
    cells: Vec<Vec<(f32, f32)>>,
    total: f64,
    has_fractions: bool,
}

impl Plot {
    /// An empty picture.
    pub fn new(ports: &[Port], extent: Extent) -> Self {
        let panels = |port: &Port| {
            let styles: &[_] = match (port.is_once, port.is_spiking) {
                (true, _) => &[Style::Bars],
                (false, true) => &[Style::Raster, Style::Traces],
                (false, false) => &[Style::Traces],
            };
            styles.iter().map(|&style| Panel::new(port, style, extent.steps)).collect()
        };
        Self { steps: extent.steps, panels: ports.iter().map(panels).collect() }
    }

    /// Takes in a block of each output.
    pub fn add(&mut self, block: &Block, outputs: &[Vec<f32>]) {
        if block.samples.start > 0 {
            return;
        }
        for (panels, values) in self.panels.iter_mut().zip(outputs) {
            panels.iter_mut().for_each(|panel| panel.add(block, self.steps, values));
        }
    }

    /// Writes the picture.
    pub fn finish(self, destination: &Destination) -> Result<()> {
        Ok(destination.write(|writer| writeln!(writer, "{}", self.to_svg("first sample")))?)
    }

    /// The picture as text. `caption` says which sample it shows.
    pub fn to_svg(&self, caption: &str) -> String {
        let pitch = ABOVE + HEIGHT + BELOW;
        let (width, height) = (LEFT + WIDTH + RIGHT, pitch * self.panels.len() as f64);
        let mut document = Document::new()
            .set("viewBox", (0, 0, width, height))
            .set("width", width)
            .set("height", height);
        document = document.set("font-family", "sans-serif").set("font-size", 12);
        document.append(
            Rectangle::new().set("width", width).set("height", height).set("fill", "white"),
        );
        let suits = |panel: &&Panel| panel.style != Style::Raster || !panel.has_fractions;
        let panels = self.panels.iter().filter_map(|ways| ways.iter().find(suits));
        for (index, panel) in panels.enumerate() {
            document.append(
                panel.draw(self.steps, caption).set(
                    "transform",
                    format!("translate({LEFT} {})", ABOVE + pitch * index as f64),
                ),
            );
        }
        document.to_string()
    }
}

impl Panel {
    fn new(port: &Port, style: Style, steps: usize) -> Self {
        let (rows, columns) = match style {
            Style::Raster => (port.size().min(ROWS), steps),
            Style::Traces => (port.size().min(COLOURS.len()), steps),
            Style::Bars => (1, port.size()),
        };
        let cells = vec![vec![(f32::INFINITY, f32::NEG_INFINITY); columns.min(COLUMNS)]; rows];
        Self { port: port.clone(), style, cells, total: 0.0, has_fractions: false }
    }

    /// Takes in the first sample of a block, in a run of `steps` steps.
    fn add(&mut self, block: &Block, steps: usize, values: &[f32]) {
        let (size, rows) = (self.port.size(), self.cells.len());
        if self.style == Style::Bars {
            if block.steps.end == steps {
                self.set_bars(&values[..size]);
            }
            return;
        }
        for (step, frame) in block.steps.clone().zip(values.chunks(size)) {
            let column = step * self.cells[0].len() / steps;
            let mut note = |row: usize, value: f32| {
                let (least, greatest) = &mut self.cells[row][column];
                (*least, *greatest) = (least.min(value), greatest.max(value));
            };
            if self.style == Style::Traces {
                (0..rows).for_each(|row| note(row, frame[row * size / rows]));
                continue;
            }
            for (neuron, &value) in frame.iter().enumerate() {
                note(neuron * rows / size, value.abs());
                self.total += f64::from(value.abs());
                self.has_fractions |= value.fract() != 0.0;
            }
        }
    }

    fn set_bars(&mut self, values: &[f32]) {
        let bars = &mut self.cells[0];
        let count = bars.len();
        for (index, &value) in values.iter().enumerate() {
            let (least, greatest) = &mut bars[index * count / values.len()];
            (*least, *greatest) = (least.min(value).min(0.0), greatest.max(value).max(0.0));
        }
    }

    fn draw(&self, steps: usize, caption: &str) -> Group {
        let (mut group, size) = (Group::new(), self.port.size());
        let is_raster = self.style == Style::Raster;
        let (across, count) = if self.port.is_once { ("neuron", size) } else { ("step", steps) };
        let (subtitle, unit, range) = if self.port.is_once {
            let range = self.range();
            group.append(self.bars(range));
            (format!("after {steps} steps"), "value", range)
        } else if is_raster {
            group.append(self.raster());
            (
                format!("{} spikes from {size} neurons", self.total as f32),
                "neuron",
                (-0.5, size as f64 - 0.5),
            )
        } else {
            let range = self.range();
            self.traces(&mut group, range);
            (format!("{} of {size} neurons", self.cells.len()), "value", range)
        };
        group.append(
            Rectangle::new()
                .set("width", WIDTH)
                .set("height", HEIGHT)
                .set("fill", "none")
                .set("stroke", "#888"),
        );
        group.append(
            text(&self.port.name, 0.0, -10.0, "start")
                .set("font-weight", "bold")
                .set("font-size", 14),
        );
        group.append(
            text(&format!("{caption}: {subtitle}"), WIDTH, -10.0, "end").set("fill", "#555"),
        );
        group.append(text(across, WIDTH / 2.0, HEIGHT + 34.0, "middle"));
        group.append(text(unit, -HEIGHT / 2.0, -54.0, "middle").set("transform", "rotate(-90)"));
        let tick = |x1, y1, x2, y2| {
            Line::new()
                .set("x1", x1)
                .set("y1", y1)
                .set("x2", x2)
                .set("y2", y2)
                .set("stroke", "#888")
        };
        for (value, along) in ticks((-0.5, count as f64 - 0.5), true) {
            group.append(tick(along * WIDTH, HEIGHT, along * WIDTH, HEIGHT + 4.0));
            group.append(text(&value, along * WIDTH, HEIGHT + 17.0, "middle"));
        }
        for (value, along) in ticks(range, is_raster) {
            let y = (1.0 - along) * HEIGHT;
            group.append(tick(-4.0, y, 0.0, y));
            group.append(text(&value, -7.0, y + 4.0, "end"));
        }
        group
    }

    fn x(&self, column: usize) -> f64 {
        (column as f64 + 0.5) * WIDTH / self.cells[0].len() as f64
    }

    fn raster(&self) -> Path {
        let (row_height, column_width) =
            (HEIGHT / self.cells.len() as f64, WIDTH / self.cells[0].len() as f64);
        let mark = (0.8 * row_height).max(1.0);
        let mut marks = String::from("M0 0");
        for (row, cells) in self.cells.iter().enumerate() {
            let top = HEIGHT - (row as f64 + 0.5) * row_height - mark / 2.0;
            for column in cells.iter().positions(|&(_, greatest)| greatest > 0.0) {
                let _ = write!(marks, "M{:.1} {top:.1}v{mark:.1}", self.x(column));
            }
        }
        Path::new()
            .set("d", marks)
            .set("stroke", "#1a1a1a")
            .set("stroke-width", (0.6 * column_width).clamp(1.0, 4.0))
    }

    fn bars(&self, (low, high): (f64, f64)) -> Path {
        let y = |value: f32| (high - f64::from(value)) / (high - low) * HEIGHT;
        let mut bars = String::from("M0 0");
        for (column, &(least, greatest)) in self.cells[0].iter().enumerate() {
            let _ = write!(bars, "M{:.1} {:.1}V{:.1}", self.x(column), y(least), y(greatest));
        }
        let width = (0.8 * WIDTH / self.cells[0].len() as f64).max(1.0);
        Path::new().set("d", bars).set("stroke", COLOURS[0]).set("stroke-width", width)
    }

    fn range(&self) -> (f64, f64) {
        let values = self
            .cells
            .iter()
            .flatten()
            .flat_map(|&(least, greatest)| [least, greatest])
            .filter(|value| value.is_finite());
        let (least, greatest) = values.map(f64::from).minmax().into_option().unwrap_or_default();
        let margin =
            if greatest > least { 0.05 * (greatest - least) } else { 1f64.max(least.abs()) };
        (least - margin, greatest + margin)
    }

    fn traces(&self, group: &mut Group, (low, high): (f64, f64)) {
        for (row, (cells, colour)) in self.cells.iter().zip(COLOURS).enumerate() {
            let points = cells
                .iter()
                .enumerate()
                .flat_map(|(column, &(least, greatest))| [(column, least), (column, greatest)]);
            let points = points.dedup().filter(|(_, value)| value.is_finite());
            let point = |(column, value): (usize, f32)| {
                format!(
                    "{:.1} {:.1}",
                    self.x(column),
                    (high - f64::from(value)) / (high - low) * HEIGHT
                )
            };
            let line = Path::new().set("d", format!("M{}", points.map(point).join("L")));
            group.append(line.set("fill", "none").set("stroke", colour).set("stroke-width", 1.2));
            let label = format!("neuron {}", row * self.port.size() / self.cells.len());
            group.append(
                text(&label, WIDTH + 10.0, 12.0 + 16.0 * row as f64, "start").set("fill", colour),
            );
        }
    }
}

/// XML cannot hold control characters, even escaped.
fn text(content: &str, x: f64, y: f64, anchor: &str) -> Text {
    Text::new(content.replace(char::is_control, "\u{fffd}"))
        .set("x", x)
        .set("y", y)
        .set("text-anchor", anchor)
}

/// Round values within a range, each with how far along it lies, from 0 to 1.
fn ticks((low, high): (f64, f64), whole: bool) -> impl Iterator<Item = (String, f64)> {
    let rough = ((high - low) / 7.0).max(if whole { 1.0 } else { 0.0 });
    let power = 10f64.powf(rough.log10().floor());
    let gap =
        [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= rough).unwrap_or(10.0) * power;
    ((low / gap).ceil() as i64..=(high / gap).floor() as i64).map(move |index| {
        let value = index as f64 * gap;
        let label = if (1e-4..1e6).contains(&gap) || index == 0 {
            format!("{}", value as f32)
        } else {
            format!("{:e}", value as f32)
        };
        (label, (value - low) / (high - low))
    })
}
