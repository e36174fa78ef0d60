//! Reads a NIR file's nodes and edges, and inlines nested graphs.

use crate::error::Problem;
use crate::hdf5::{self, damaged};
use crate::limits;
use hdf5_pure::{Dataset, Group};
use itertools::Itertools;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

/// The type that the ports of a nested graph get.
pub const IDENTITY: &str = "Identity";

#[derive(Default)]
pub struct Contents {
    pub nodes: BTreeMap<String, RawNode>,
    pub edges: Vec<(String, String)>,
    /// A `nir` package before 1.0 wrote it.
    pub is_early_file: bool,
    pub problems: Vec<Problem>,
    groups_seen: usize,
}

/// A node whose fields have not been read yet.
pub struct RawNode {
    pub kind: String,
    pub fields: HashMap<String, Dataset>,
}

/// The full names of a graph's Input and Output nodes.
#[derive(Default)]
struct Ports {
    inputs: Vec<String>,
    outputs: Vec<String>,
}

pub fn read(path: &Path) -> Result<Contents, String> {
    let file = hdf5::open(path)?;
    let groups = file.root().groups().map_err(damaged)?;
    if !groups.iter().any(|name| name == "node") {
        return Err("the HDF5 file holds no NIR graph: it has no group 'node'".into());
    }
    let root = file.group("node").map_err(damaged)?;
    if let Some(node) = raw_node(&root)?.filter(|node| node.kind != "NIRGraph") {
        return Err(format!("the file holds a single {} node, not a graph", node.kind));
    }
    let version = file.dataset("version").ok().and_then(|version| text(&version).ok());
    let is_early_file = version.is_some_and(|version| version.starts_with("0."));
    let mut contents = Contents { is_early_file, ..Contents::default() };
    let ports = contents.graph(&root, "", 0)?;
    for (found, kind) in [(ports.inputs, "Input"), (ports.outputs, "Output")] {
        if found.is_empty() {
            contents.problems.push(Problem::general(format!("the graph has no {kind} node")));
        }
    }
    Ok(contents)
}

impl Contents {
    fn graph(&mut self, graph: &Group, prefix: &str, depth: usize) -> Result<Ports, String> {
        let title = prefix
            .strip_suffix('.')
            .map_or("the graph".into(), |name| format!("the graph '{name}'"));
        let incomplete = |what, error| {
            format!("{title} has no readable {what}, so the file may be half written ({error})")
        };
        let members = graph.group("nodes").map_err(|error| incomplete("nodes", error))?;
        let edges = graph.dataset("edges").map_err(|error| incomplete("edges", error))?;

        let (mut ports, mut nested) = (Ports::default(), HashMap::new());
        let mut pending = vec![(members, prefix.to_string(), depth)];
        while let Some((members, start, depth)) = pending.pop() {
            if depth > limits::NESTING {
                return Err(format!(
                    "graphs are nested more than {} deep, the limit",
                    limits::NESTING
                ));
            }
            for (name, group) in members.iter_groups().map_err(damaged)? {
                self.groups_seen += 1;
                if self.groups_seen > limits::NODES {
                    return Err(format!(
                        "the graph has more than {} nodes, the limit",
                        limits::NODES
                    ));
                }
                let name = format!("{start}{name}");
                match raw_node(&group).map_err(|why| format!("node '{name}': {why}"))? {
                    Some(node) if node.kind == "NIRGraph" => {
                        nested.insert(
                            name.clone(),
                            self.graph(&group, &format!("{name}."), depth + 1)?,
                        );
                    }
                    Some(node) => self.add(name, node, !prefix.is_empty(), &mut ports),
                    // HDF5 stores a name with a slash in it as groups within groups.
                    None if !group.groups().map_err(damaged)?.is_empty() => {
                        pending.push((group, name + "/", depth + 1))
                    }
                    None => {
                        return Err(format!(
                            "node '{name}' has no type, so the file may be half written"
                        ));
                    }
                }
            }
        }
        self.add_edges(&edges, prefix, &nested)
            .map_err(|why| format!("the edges of {title}: {why}"))?;
        Ok(ports)
    }

    fn add(&mut self, name: String, mut node: RawNode, is_nested: bool, ports: &mut Ports) {
        let list = match &*node.kind {
            "Input" => Some(&mut ports.inputs),
            "Output" => Some(&mut ports.outputs),
            _ => None,
        };
        if let Some(list) = list {
            list.push(name.clone());
            if is_nested {
                node.kind = IDENTITY.into();
            }
        }
        if self.nodes.insert(name.clone(), node).is_some() {
            self.problems.push(Problem::at(&name, "has the same name as a node of a nested graph"));
        }
    }

    fn add_edges(
        &mut self,
        edges: &Dataset,
        prefix: &str,
        nested: &HashMap<String, Ports>,
    ) -> Result<(), String> {
        let (shape, count) = hdf5::shape(edges).map_err(damaged)?;
        if count == 0 {
            return Ok(());
        }
        if count / 2 + self.edges.len() > limits::EDGES {
            return Err(format!("there are more than {}, the limit", limits::EDGES));
        }
        if !matches!(shape[..], [_, 2]) || !hdf5::is_text(edges) {
            return Err("they are not pairs of names".into());
        }
        for (source, target) in edges.read_string().map_err(damaged)?.into_iter().tuples() {
            let mut end = |name: String, side: fn(&Ports) -> &[String], kind| {
                let name = format!("{prefix}{name}");
                match nested.get(&name).map(side) {
                    None => Some(name),
                    Some([only]) => Some(only.clone()),
                    Some(all) => {
                        let why = format!(
                            "is a graph with {} {kind} nodes, so an edge must name one of them",
                            all.len()
                        );
                        self.problems.push(Problem::at(&name, why));
                        None
                    }
                }
            };
            let ends = end(source, |ports| &ports.outputs, "Output").zip(end(
                target,
                |ports| &ports.inputs,
                "Input",
            ));
            self.edges.extend(ends);
        }
        Ok(())
    }
}

/// `None` if the group has no type.
fn raw_node(group: &Group) -> Result<Option<RawNode>, String> {
    let fields: HashMap<_, _> = group.iter_datasets().map_err(damaged)?.collect();
    let kind = fields.get("type").map(text).transpose().map_err(|why| format!("its type {why}"))?;
    Ok(kind.map(|kind| RawNode { kind, fields }))
}

pub fn text(dataset: &Dataset) -> Result<String, String> {
    if !hdf5::is_text(dataset) || hdf5::shape(dataset).map_err(damaged)?.1 != 1 {
        return Err("is not a string".into());
    }
    dataset.read_string().map_err(damaged)?.pop().ok_or("is empty".into())
}
