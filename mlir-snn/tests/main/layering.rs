//! Modules import downward only: no module leads back to itself by way of its siblings.
//!
//! A module's imports are those of all its files. A folder's `mod.rs` and the files beside it are
//! one module's inside, and may name each other. Code that only tests compile is left out.

use itertools::Itertools;
use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

/// The names from the crate's root down, such as `["nir", "plan"]`.
type ModulePath = Vec<String>;

/// Each module's code, without its comments.
type Sources = BTreeMap<ModulePath, String>;

fn read(folder: &Path, file: &Path, module: &[String], sources: &mut Sources) {
    let text = std::fs::read_to_string(file).unwrap();
    let code = text.lines().filter(|line| !line.trim_start().starts_with("//")).join("\n");
    let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
    for (above, line) in [""].into_iter().chain(code.lines()).tuple_windows() {
        if let [.., "mod", name] = line.split(' ').collect_vec()[..]
            && let Some(name) = name.strip_suffix(';').filter(|_| above != "#[cfg(test)]")
        {
            let inner = folder.join(name);
            let file =
                if inner.is_dir() { inner.join("mod.rs") } else { inner.with_extension("rs") };
            read(&inner, &file, &[module, &[name.into()]].concat(), sources);
        }
    }
    sources.insert(module.into(), code.into());
}

/// Takes a path or a tree such as `a::{b, c::d}` from the start of the text, and gives its paths.
fn take_paths(text: &mut &str) -> Vec<ModulePath> {
    *text = text.trim_start();
    if !text.starts_with('{') {
        let end = text.find(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let (name, rest) = text.split_at(end.unwrap_or(text.len()));
        *text = rest.trim_start_matches("::");
        let tails = if rest.starts_with("::") { take_paths(text) } else { vec![Vec::new()] };
        return tails.into_iter().map(|tail| [vec![name.into()], tail].concat()).collect();
    }
    let mut paths = Vec::new();
    while !text.starts_with('}') {
        *text = &text[1..];
        paths.extend(take_paths(text));
        *text = &text[text.find([',', '}']).unwrap()..];
    }
    *text = &text[1..];
    paths
}

/// The module that defines what a path names, following any `use` that passes it on.
fn resolve(sources: &Sources, from: &[String], path: &[String]) -> ModulePath {
    let Some((name, rest)) = path.split_first() else { return from.into() };
    let child = [from, std::slice::from_ref(name)].concat();
    match &**name {
        "crate" => resolve(sources, &[], rest),
        "super" => resolve(sources, &from[..from.len() - 1], rest),
        _ if sources.contains_key(&child) => resolve(sources, &child, rest),
        _ => {
            let uses = sources[from].split("use ").skip(1);
            let mut passed_on = uses.flat_map(|mut text| take_paths(&mut text));
            let found = passed_on.find(|path| path.len() > 1 && path.last() == Some(name));
            found.map_or(from.into(), |path| resolve(sources, from, &path))
        }
    }
}

/// The sets of sibling modules that import each other.
fn circles(sources: &Sources) -> Vec<Vec<String>> {
    let mut graph = DiGraph::<_, ()>::new();
    let nodes: HashMap<_, _> =
        sources.keys().map(|module| (&module[..], graph.add_node(module.join("::")))).collect();
    for (module, code) in sources {
        let starts = code.match_indices("crate::").chain(code.match_indices("super::"));
        let starts = starts.map(|(start, _)| start).filter(|&start| !code[..start].ends_with("::"));
        for path in starts.flat_map(|start| take_paths(&mut &code[start..])) {
            let target = resolve(sources, module, &path);
            if let Some(fork) = module.iter().zip(&target).position(|(one, other)| one != other) {
                graph.update_edge(nodes[&module[..=fork]], nodes[&target[..=fork]], ());
            }
        }
    }
    let sets = tarjan_scc(&graph).into_iter().filter(|set| set.len() > 1);
    sets.map(|set| set.into_iter().map(|node| graph[node].clone()).sorted().collect()).collect()
}

#[test]
fn no_modules_import_each_other() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = Sources::new();
    read(&folder, &folder.join("lib.rs"), &[], &mut sources);
    assert!(sources.contains_key(&["nir", "plan"].map(String::from)[..]));
    assert_eq!(circles(&sources), [[""; 0]; 0]);
}

#[test]
fn a_circle_is_found_through_lists_and_names_that_are_passed_on() {
    let sources = [
        ("", "pub use top::Top;"),
        ("top", "use crate::{low::{self, one::One as First}};"),
        ("low", "pub use one::One;"),
        ("low one", "use super::two::Two;"),
        ("low two", "use super::One; fn make() -> crate::Top {}"),
    ];
    let source =
        |(path, code): (&str, &str)| (path.split_whitespace().map_into().collect(), code.into());
    let found = circles(&sources.into_iter().map(source).collect());
    assert_eq!(
        found.into_iter().sorted().collect_vec(),
        [["low", "top"], ["low::one", "low::two"]]
    );
}
