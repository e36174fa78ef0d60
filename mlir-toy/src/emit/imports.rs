//! Finds and parses the modules that a program imports.

use crate::diagnostics::Diagnostic;
use crate::sources::SourceFile;
use crate::syntax::{self, ast};
use std::collections::{HashMap, HashSet};

/// One parsed file.
pub struct Unit {
    pub syntax: ast::File,
    /// The index of each module that it imports.
    pub imports: HashMap<String, usize>,
    /// The names of the functions that it defines.
    pub defined: HashSet<String>,
    /// What its functions' symbols start with, so that those of two modules cannot clash.
    pub prefix: String,
}

/// Each file once, the root first, however the imports repeat or circle.
pub fn load(root: SourceFile) -> (Vec<SourceFile>, Vec<Unit>, Vec<Diagnostic>) {
    let mut indices = HashMap::from([(root.path.clone(), 0)]);
    let (mut files, mut units, mut errors) = (vec![root], Vec::new(), Vec::new());
    let mut uses = Vec::new();
    while let Some(file) = files.get(units.len()) {
        let (syntax, found) = syntax::parse(file, units.len());
        errors.extend(found);
        let (importer, mut imports) = (file.path.clone(), HashMap::new());
        for item in &syntax.items {
            let ast::Item::Import(name) = item else { continue };
            let path = importer.with_file_name(format!("{}.toy", name.text));
            if !indices.contains_key(&path) {
                match std::fs::read(&path) {
                    Ok(bytes) => files.push(SourceFile::new(&path, &bytes)),
                    Err(why) => {
                        errors.push(Diagnostic::new(
                            name.span,
                            format!("cannot read {}: {why}", path.display()),
                        ));
                        continue;
                    }
                }
            }
            let index = *indices.entry(path).or_insert(files.len() - 1);
            imports.insert(name.text.clone(), index);
            uses.push((name.span, index));
        }
        let stem = importer.file_stem().filter(|_| !units.is_empty());
        let defined = syntax.definitions().map(|function| function.name.text.clone()).collect();
        units.push(Unit {
            syntax,
            imports,
            defined,
            prefix: stem.map(|stem| format!("{}.", stem.display())).unwrap_or_default(),
        });
    }
    for (span, index) in uses.into_iter().filter(|&(_, index)| !units[index].syntax.is_module) {
        errors.push(
            Diagnostic::new(span, format!("{} is not a module", files[index].name))
                .help("a module starts with `MODULE;`"),
        );
    }
    (files, units, errors)
}
