//! Writes a block's label and arguments.

use super::body::Parent;
use super::edit::Edit;
use super::merge::{Unchanged, merge};
use super::node::{Node, Reading};
use super::operation::Frame;
use super::patch::Patches;
use super::writer::Writer;
use crate::Tree;
use crate::bind::{BlockId, Item};

impl Writer<'_, '_> {
    pub fn write_label(&mut self, block: BlockId, stays: bool) {
        let Edit { source, ir, matching, .. } = self.edit;
        let old =
            matching.blocks.origin(block).and_then(|old| Some((old, source.layout.label(old)?)));
        let old = old.filter(|(old, _)| stays || self.own_comments(Item::Label(*old)).is_empty());

        if let Some((old, tokens)) = old.clone()
            && !self.options.rebuild
            && self.is_label_intact(old, block)
        {
            return self.copy_tokens(tokens);
        }
        let usable = self.usable(old.iter().flat_map(|(_, tokens)| tokens.clone()));
        let arguments = ir.blocks[block].arguments.clone().map(|value| {
            let (name, upstream) = (self.name(value).base, self.upstream(false));
            let r#type = upstream
                .aliases()
                .respell_all(upstream.printer.r#type(ir.values[value].r#type), &usable);
            [&name, &b": "[..], &r#type].concat()
        });
        let arguments = arguments.collect::<Vec<_>>().join(&b", "[..]);
        let list =
            if arguments.is_empty() { arguments } else { [b"(", &arguments[..], b")"].concat() };
        let tree = Tree::parse([&self.names.labels[block], &list[..], b":"].concat());
        let mut nodes =
            Node::read(&tree, 0..tree.end(), &|token| tree.leading(token).into(), &mut |_| {
                Reading::Keep
            });
        if let Some((_, tokens)) = old {
            nodes = merge(
                self.old_nodes(tokens, None, &Patches::default()),
                nodes,
                &Unchanged::default(),
            );
        }
        self.write_nodes(&nodes, &mut Frame::new(Parent::FILE, Vec::new(), &|_| false));
    }
}
